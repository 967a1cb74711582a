"""The `extract`, `fit` and `classify` commands."""

from pathlib import Path
from typing import Any

from scalewright import villages
from scalewright.files import check_destination, check_table_name, write_table
from scalewright.villages.feature_files import check_features_name
from scalewright.villages.parameters import ExtractParameters, FitParameters
from scalewright_cli.progress import showing_progress
from scalewright_cli.stages import by_stage
from scalewright_cli.training_runs import check_model_name
from scalewright_cli.villages.sources import Labelling, Sources


def extract(
    sources: Sources,
    parameters: ExtractParameters,
    model_file: Path | None,
    out: Path,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    check_features_name(out)
    check_destination([out], overwrite=overwrite, inputs=sources.paths())
    recipe = villages.StyleModel.load(model_file).card.recipe if model_file else None
    with showing_progress() as progress:
        report = by_stage(progress, counts_buildings=False)
        features = sources.extracted(parameters, recipe=recipe, workers=workers, progress=report)
    features.save(out, overwrite=overwrite)
    counts = features.villages["buildings"]
    return features.recipe.model_dump() | {
        "villages": len(features),
        "buildings": int(counts.sum()),
        "without_buildings": int(counts.eq(0).sum()),
        "notes": list(features.notes),
        "files": [str(out)],
    }


def fit(
    features_file: Path,
    labelling: Labelling,
    parameters: FitParameters,
    out: Path,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    check_model_name(out)
    check_destination([out], overwrite=overwrite, inputs=[features_file])
    features = villages.Features.load(features_file)
    labels = labelling.of(features.villages)
    with showing_progress() as progress:
        report = by_stage(progress, counts_buildings=False)
        model = villages.fit(features, labels, workers=workers, progress=report, **dict(parameters))
    model.save(out, overwrite=overwrite)
    return model.card.model_dump(mode="json") | {"files": [str(out)]}


def classify(features_file: Path, model_file: Path, out: Path, overwrite: bool) -> dict[str, Any]:
    check_table_name(out)
    check_destination([out], overwrite=overwrite, inputs=[features_file, model_file])
    features, model = villages.Features.load(features_file), villages.StyleModel.load(model_file)
    found = villages.classify(features, model)
    write_table(found.villages, out, layer="villages", overwrite=overwrite)
    return found.summary() | {"notes": [], "files": [str(out)]}
