"""The facts of an explanation, in a cartographer's words."""

from collections.abc import Iterator, Mapping
from typing import Any

from scalewright.attribution.integrating import TOLERANCE

Facts = Mapping[str, Any]

TARGETS = {
    "building": "the whole predicted building",
    "footprint": "its footprint, where the network draws nothing",
    "region": "the region, as far as the network may draw this building",
    "pixel": "one pixel",
}
_BASELINES = {0.0: "empty ground", 0.5: "half-built ground"}
_ZONES = {
    "boundary": "on its boundary",
    "interior": "in its interior",
    "neighbours": "on its neighbours",
    "gaps": "in the gaps beside it",
    "open_ground": "on open ground",
}
_MOST_NAMED = 3
# A smaller share is not worth a mention.
_LEAST_SHARE = 0.01


def sentences(name: str, facts: Facts) -> Iterator[str]:
    target = facts["target"]
    yield _change(name, facts["change"], target["kind"] == "footprint")
    if facts["joined"]:
        yield f"Its drawing joins that of {_listed([_joint(it) for it in facts['joined']])}."
    yield (
        f"The target is {TARGETS[target['kind']]}: {_area(target['area_m2'])}, drawn with a mean "
        f"probability of {target['probability']:.0%}."
    )
    yield from (" ".join(_causes(it)) for it in facts["baselines"])


def _change(name: str, change: Facts, is_empty: bool) -> str:
    if not change["is_redrawn"]:
        reason = "draws nothing" if is_empty else "draws no new outline"
        return f"For {name} the network {reason}, so the engine starts from the footprint."
    corners, courtyards = change["corners"], change["courtyards"]
    yards = f" Its courtyards go from {courtyards[0]} to {courtyards[1]}."
    return (
        f"The network redraws {name} ({_area(change['area_m2'][0])}, {corners[0]} corners) with "
        f"{corners[1]} corners, adding {_area(change['added_m2'])} and removing "
        f"{_area(change['removed_m2'])}.{yards * (courtyards[0] != courtyards[1])}"
    )


def _joint(neighbour: Facts) -> str:
    gap = neighbour["gap_m"]
    return f"{neighbour['id']} ({'adjoining' if gap < 0.05 else f'{gap:.1f} m away'})"


def _causes(found: Facts) -> Iterator[str]:
    shares = sorted(
        ((found["zones"][it]["share"], words) for it, words in _ZONES.items()), reverse=True
    )
    places = [f"{share:.0%} {words}" for share, words in shares if share > _LEAST_SHARE]
    yield (
        f"Against {_BASELINES[found['baseline']]} (baseline {found['baseline']:g}), the drawn area "
        f"goes from {_area(found['baseline_value_m2'])} to {_area(found['value_m2'])}."
    )
    if places:
        yield f"The attribution lies {_listed(places)}."
    if ratio := found["boundary_to_interior"]:
        yield f"A pixel of its boundary counts {ratio:.1f} times as much as one of its interior."
    for it in found["neighbours"][:_MOST_NAMED]:
        if it["share"] > _LEAST_SHARE:
            effect = f"{'adds' if it['m2'] > 0 else 'takes away'} {_area(abs(it['m2']))}"
            yield f"Neighbour {it['id']} has {it['share']:.0%}, and {effect}."
    error = f"The completeness error is {found['error']:.1%} after {found['steps']} steps"
    warning = f": it could not be brought under {TOLERANCE:.0%}, so take these shares as rough"
    yield f"{error}{'' if found['is_complete'] else warning}."


def _area(m2: float) -> str:
    return f"{round(m2, 3):.2g} m²" if m2 < 1 else f"{m2:,.{int(m2 < 1000)}f} m²"


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
