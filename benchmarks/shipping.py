"""Trains the shipped operator model. From the checkout: .venv/bin/python -m benchmarks.shipping"""

from itertools import product

from benchmarks import taught
from scalewright.operators import train
from scalewright.operators.model import SHIPPED_FILE

# The scales between teach it what changes with scale, and keep it from learning towns by heart.
SCALES = (20_000, 22_500, 25_000, 28_000, 35_000, 44_000, 50_000, 55_000)
EPOCHS = 11


def main() -> None:
    labels = {
        f"{town}, 1:{scale:,}": taught.engine_labels(town, scale)
        for town, scale in product(taught.TRAINING_TOWNS, SCALES)
    }
    model = taught.trained(
        "shipped",
        lambda folder: train(
            labels, epochs=EPOCHS, checkpoints=folder, progress=taught.print_rounds
        ),
    )
    model.save(SHIPPED_FILE, overwrite=True)


if __name__ == "__main__":
    main()
