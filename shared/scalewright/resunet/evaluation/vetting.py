"""What in a pair of maps rules out a score, or should make a reader doubt it."""

from scalewright.result import Result
from scalewright.resunet.card import Card
from scalewright.resunet.pairs import Pair


def vet(pair: Pair, card: Card) -> tuple[str, ...]:
    """Refuse a target that is known to be at another scale. Returns any notes for the reader."""
    if not isinstance(pair.target, Result):
        return ()
    card.require_scale(pair.target.scale)
    return ("The target is engine-made, so scores say how well the model imitates the engine.",)
