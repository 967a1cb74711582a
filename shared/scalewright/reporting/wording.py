"""Numbers and lists, as a report writes them."""

from collections.abc import Iterable


def decimal(value: float, digits: int = 2, sign: str = "") -> str:
    sign = sign if round(value, digits) else ""
    return f"{value:{sign}z,.{digits}f}".replace("-", "\N{MINUS SIGN}")


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    text = f"{share:.1%}"
    return {"0.0%": "<0.1%", "100.0%": ">99.9%"}.get(text, text) if 0 < share < 1 else text


def listed(words: Iterable[str]) -> str:
    *others, last = list(words) or ["nothing"]
    return f"{', '.join(others)} and {last}" if others else last
