"""Trains the shipped ResU-Net. From the checkout: .venv/bin/python -m benchmarks.shape_shipping"""

import scalewright
from benchmarks import reference, taught
from scalewright import resunet
from scalewright.resunet.model import SHIPPED_FILE

SCALE = 10_000
TOWNS = ("aachen", "liechtenstein")
# Stuttgart's pairs are then over half of what the network sees.
STUTTGART_WEIGHT = 6.0
EPOCHS = 2


def stuttgart_specification() -> scalewright.Specification:
    return scalewright.Specification.load(reference.ROOT / "examples" / "stuttgart.toml")


def stuttgart(split: str, weight: float = 1.0) -> resunet.Pair:
    source, target = reference.pair(f"stuttgart_5k_10k/{split}", "source", "target")
    return resunet.Pair(source, target, specification=stuttgart_specification(), weight=weight)


def engine_made(town: str) -> resunet.Pair:
    """Stuttgart's pairs hold no merged building and no courtyard, so the engine draws some."""
    buildings, rules = reference.town(town)[0], stuttgart_specification()
    merging = rules.aggregation.model_copy(update={"merge_distance": rules.legibility.min_gap})
    result = scalewright.generalise(
        buildings,
        scale=SCALE,
        specification=rules.model_copy(update={"aggregation": merging}),
        operators="simplification, aggregation",
    )
    return resunet.Pair(buildings, result)


def pairs() -> dict[str, resunet.Pair]:
    made = {town: engine_made(town) for town in TOWNS}
    return {"stuttgart": stuttgart("train", STUTTGART_WEIGHT)} | made


def main() -> None:
    """It resumes if it was interrupted, and takes no time if it had finished."""
    checkpoints = taught.models_folder() / "checkpoints"
    model = resunet.train(
        pairs(), scale=SCALE, checkpoints=checkpoints, progress=taught.print_rounds, epochs=EPOCHS
    )
    model.save(SHIPPED_FILE, overwrite=True)


if __name__ == "__main__":
    main()
