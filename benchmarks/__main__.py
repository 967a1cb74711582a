"""Runs the benchmarks named, or all of them, and prints each as a Markdown table."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import (
    agency_style,
    detector,
    explanations,
    extraction,
    faithfulness,
    inference,
    matching,
    million,
    national,
    operators_platform,
    proximity,
    quality,
    reference,
    rest,
    shape_study,
    shapes,
    shapes_platform,
    speed,
    styles,
    village_styles,
    villages_platform,
)

BENCHMARKS = {
    "quality": quality.towns,
    "simplification": quality.simplification,
    "agency": quality.agency_map,
    "speed": speed.against_peer,
    "small": speed.small_inputs,
    "million": million.tiled_towns,
    "queue": national.through_the_queue,
    "memory": national.worker_memory,
    "request": rest.small_requests,
    "matching": matching.matching,
    "paper": inference.against_the_paper,
    "ablation": inference.without_roads,
    "unseen": inference.on_all_buildings,
    "ign": agency_style.ign,
    "styles": styles.closing_the_loop,
    "inference": inference.speed,
    "predictions": operators_platform.predictions,
    "shapes": shapes.accuracy,
    "merged-shapes": shapes.merged_and_holed,
    "legible-shapes": shapes.legibility,
    "boundary": shapes.boundary_term,
    "shape-speed": shapes.speed,
    "gradients": explanations.integrated_gradients,
    "explain": explanations.explain_command,
    "study": shape_study.stuttgart,
    "merged-study": shape_study.rodez,
    "faithfulness": faithfulness.removals,
    "shape-jobs": shapes_platform.shape_jobs,
    "explanation-jobs": shapes_platform.explanation_jobs,
    "detector": detector.accuracy,
    "extraction": extraction.speed,
    "raster-memory": extraction.memory,
    "village-styles": village_styles.accuracy,
    "village-marks": village_styles.marks,
    "selection": village_styles.speed,
    "proximity": proximity.many_villages,
    "village-jobs": villages_platform.village_service,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := set(names) - set(BENCHMARKS):
        parser.error(f"no benchmark {', '.join(unknown)}; there are {', '.join(BENCHMARKS)}")
    if not (reference.FOLDER / "tools").is_dir():
        parser.error(f"no reference data in {reference.FOLDER}; set SCALEWRIGHT_REFERENCE")
    for name in names:
        print(f"\n## {name}\n")
        with TemporaryDirectory() as scratch:
            for number, row in enumerate(BENCHMARKS[name](Path(scratch))):
                if number == 0:
                    print("|", " | ".join(row), "|\n" + "|---" * len(row) + "|")
                cells = ("–" if value is None else str(value) for value in row.values())
                print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
