"""What the figures say of each of the paper's claims, by rules that do not know the outcome."""

from typing import Literal, NamedTuple

from scalewright.attribution.studies.tallies import ALPHA, Summary
from scalewright.reporting.wording import decimal, percent

Verdict = Literal["holds", "holds in part", "inconclusive", "does not hold", "not tested"]

# The paper found 95 % of its buildings significant.
_MOST = 0.8
# Attributions that correlate more than this with a random network's say little of the weights.
_ALIKE = 0.5
# Fewer buildings than this cannot speak against a claim.
_FEWEST = 5


class Conclusion(NamedTuple):
    claim: str
    verdict: Verdict
    text: str


def conclusions(found: Summary) -> dict[str, Conclusion]:
    claims = {
        "boundaries": ("A building’s boundary weighs more than its interior.", _boundaries),
        "unchanged": ("The exceptions are the unchanged buildings.", _unchanged),
        "scores": ("Boundary IoU is the stricter score.", _scores),
        "holes": ("It is stricter with holes too.", _holes),
        "gaps": ("The network attends to the gaps between buildings that merge.", _gaps),
        "control": ("The weight on boundaries is something that it has learnt.", _control),
    }
    return {key: Conclusion(claim, *judge(found)) for key, (claim, judge) in claims.items()}


def p_value(p: float) -> str:
    return "p\xa0<\xa00.001" if p < 0.001 else f"p\xa0=\xa0{p:.3f}"


def _boundaries(found: Summary) -> tuple[Verdict, str]:
    it, alone = (found["boundaries"][name] for name in ("trained", "unmerged"))
    if not it["tested"]:
        return "not tested", "No building has an interior. Give a smaller d."
    counts = f"{it['significant']:,} of {it['tested']:,} buildings"
    if 0 < alone["tested"] < it["tested"]:
        counts += f", and in {alone['significant']:,} of the {alone['tested']:,} that do not merge"
    return _verdict(it["effect_over_half"], it["significant"] >= _MOST * it["tested"]), (
        f"The boundary weighs significantly more in {counts}; the paper found 95 of 100. In the "
        f"median building, a boundary pixel outweighs an interior one {it['median_effect']:.0%} of "
        "the time."
    )


def _unchanged(found: Summary) -> tuple[Verdict, str]:
    it = found["not_significant"]
    if not it["buildings"] or not it["others"]:
        return "not tested", f"{'Every' if it['buildings'] else 'No'} building is an exception."
    is_all = it["unchanged"] == it["buildings"]
    verdict: Verdict = "inconclusive" if is_all else "does not hold"
    if it["p"] < ALPHA:
        verdict = "holds" if is_all else "holds in part"
    return verdict, (
        f"The target leaves {it['unchanged']:,} of the {it['buildings']:,} exceptions unchanged, "
        f"and {it['others_unchanged']:,} of the {it['others']:,} others ({p_value(it['p'])}). "
        "In the paper all five were unchanged."
    )


def _scores(found: Summary, key: str = "scores") -> tuple[Verdict, str]:
    it, lower = found[key], found[key]["lower"]
    return _verdict(lower, lower["above"] >= _MOST * (lower["above"] + lower["below"])), (
        f"Mean IoU is {it['iou']:.3f} and mean Boundary IoU {it['boundary_iou']:.3f}. The latter "
        f"is lower for {lower['above']:,} of {it['buildings']:,} buildings, by over 0.1 for "
        f"{it['lower_by_a_tenth']:,}, and higher for {lower['below']:,}."
    )


def _holes(found: Summary) -> tuple[Verdict, str]:
    if not found["holes"]:
        return "not tested", "No building has a hole in reach, on either map."
    return _scores(found, "holes")


def _gaps(found: Summary) -> tuple[Verdict, str]:
    gaps = found["gaps"]
    if not gaps:
        return "not tested", "The target merges no buildings across a gap that the network sees."
    merged, kept, p = gaps["merged"], gaps["kept"], gaps["p_merged_over_kept"]
    trained, over_control = merged["trained"], merged["ratio_over_control"]["p"]
    if trained["median_ratio"] is None:
        return "not tested", "The network gives open ground no attribution to compare with."
    text = (
        f"Merged gaps are {percent(merged['pixel_share'])} of the pixels in reach, and get "
        f"{percent(trained['attribution_share'])} of their attribution: "
        f"{decimal(trained['median_ratio'])} times as much for a pixel as open ground "
        f"({p_value(trained['ratio_over_one']['p'])}). That is {_more(over_control)} than with "
        f"random weights ({decimal(merged['control']['median_ratio'])} times)"
    )
    if p is not None:
        ratio = decimal(kept["trained"]["median_ratio"])
        text += f", and {_more(p)} than in gaps that stay open ({ratio} times)"
    is_special = over_control < ALPHA and p is not None and p < ALPHA
    return _verdict(trained["ratio_over_one"], is_special), f"{text}."


def _control(found: Summary) -> tuple[Verdict, str]:
    trained, random = (found["boundaries"][it] for it in ("trained", "control"))
    alike, over = found["control"]["absolute_correlation"], found["control"]["effect_over_control"]
    if not random["tested"] or alike is None:
        return "not tested", "No building has attributions to compare."
    weaker = max(over, trained["effect_over_half"], key=lambda it: it["p"])
    is_own = alike < _ALIKE and random["significant"] <= trained["significant"] / 2
    return _verdict(weaker, is_own), (
        f"With random weights, {random['significant']:,} of {random['tested']:,} buildings are "
        f"significant. The trained network favours the boundary more than they do in "
        f"{over['above']:,} ({p_value(over['p'])}). The two networks’ absolute attributions "
        f"correlate at {decimal(alike)}."
    )


def _verdict(signs: Summary, is_clear: bool) -> Verdict:
    """By a sign test over the buildings, and by whether the claim's other conditions are met."""
    if signs["p"] < ALPHA:
        return "holds" if is_clear else "holds in part"
    is_against = signs["below"] >= max(signs["above"], _FEWEST)
    return "does not hold" if is_against else "inconclusive"


def _more(p: float) -> str:
    return "significantly more" if p < ALPHA else "not significantly more"
