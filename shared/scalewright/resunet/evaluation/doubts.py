"""What in a pair of maps should make a reader doubt a score."""

from collections.abc import Iterator

from scalewright.result import Result
from scalewright.resunet.pairs import Pair


def doubts(pair: Pair) -> Iterator[str]:
    if isinstance(pair.target, Result):
        yield "The target is engine-made, so scores say how well the model imitates the engine."
