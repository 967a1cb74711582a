"""From the tables of buildings to the study's figures. One that is undefined is None."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import binomtest, fisher_exact, mannwhitneyu

from scalewright.attribution.integrating import TOLERANCE
from scalewright.attribution.studies.control import likeness
from scalewright.attribution.studies.measuring import Tables

Summary = dict[str, Any]

ALPHA = 0.05
# The paper's first table: its marks, the p-values below which they hold, and its counts.
_MARKS, _LIMITS, _IN_PAPER = ("***", "**", "*", "-"), (0.001, 0.01, ALPHA), (89, 4, 2, 5)
_NETWORKS = ("trained", "control")


def tally(tables: Tables) -> Summary:
    samples = tables.samples
    return {
        "boundaries": {
            **{it: _boundaries(samples, it) for it in (*_NETWORKS, "per_cover")},
            "unmerged": _boundaries(samples[~samples["is_merged"]], "trained"),
        },
        "paper": dict(zip(_MARKS, _IN_PAPER, strict=True)),
        "not_significant": _not_significant(samples.dropna(subset="trained_p")),
        "scores": _scores(samples),
        "holes": _scores(tables.holes) if len(tables.holes) else None,
        "gaps": _gaps(tables.merged_gaps, tables.kept_gaps) if len(tables.merged_gaps) else None,
        "control": {
            "signed_correlation": _median(samples["likeness_signed"]),
            "absolute_correlation": _median(samples["likeness_absolute"]),
            "effect_over_control": _signs(samples["trained_effect"] - samples["control_effect"]),
        },
        "completeness": {it: _completeness(tables, it) for it in _NETWORKS},
    }


def _boundaries(samples: pd.DataFrame, name: str) -> Summary:
    p = samples[f"{name}_p"].dropna()
    counts = np.bincount(np.digitize(p, _LIMITS), minlength=len(_MARKS)).tolist()
    return {
        "tested": len(p),
        "marks": dict(zip(_MARKS, counts, strict=True)),
        "significant": sum(counts[:-1]),
        "median_effect": _median(samples[f"{name}_effect"]),
        "median_ratio": _median(samples[f"{name}_ratio"]),
        "effect_over_half": _signs(samples[f"{name}_effect"] - 0.5),
    }


def _not_significant(tested: pd.DataFrame) -> Summary:
    is_weak = tested["trained_p"] >= ALPHA
    weak, others = tested[is_weak], tested[~is_weak]
    counts = [[it["is_unchanged"].sum(), (~it["is_unchanged"]).sum()] for it in (weak, others)]
    return {
        "buildings": len(weak),
        "unchanged": int(counts[0][0]),
        "others": len(others),
        "others_unchanged": int(counts[1][0]),
        "p": float(fisher_exact(counts, alternative="greater").pvalue),
        "median_peak": _median(weak["peak"]),
        "others_median_peak": _median(others["peak"]),
    }


def _scores(table: pd.DataFrame) -> Summary:
    excess = table["iou"] - table["boundary_iou"]
    return {
        "buildings": len(table),
        "iou": float(table["iou"].mean()),
        "boundary_iou": float(table["boundary_iou"].mean()),
        "lower": _signs(excess),
        "lower_by_a_tenth": int((excess > 0.1).sum()),
        "size_correlation": _finite(likeness(excess, table["pixels"])["signed"]),
    }


def _gaps(merged: pd.DataFrame, kept: pd.DataFrame) -> Summary:
    ratios = [it["trained_ratio"].dropna() for it in (merged, kept) if len(it)]
    is_comparable = len(ratios) == 2 and all(map(len, ratios))
    return {
        "merged": _gap_kind(merged),
        "kept": _gap_kind(kept) if len(kept) else None,
        "p_merged_over_kept": (
            _finite(mannwhitneyu(*ratios, alternative="greater").pvalue) if is_comparable else None
        ),
    }


def _gap_kind(table: pd.DataFrame) -> Summary:
    return {
        "buildings": len(table),
        "filled": float(table["filled"].mean()),
        "pixel_share": _median(table["trained_pixel_share"]),
        "ratio_over_control": _signs(table["trained_ratio"] - table["control_ratio"]),
    } | {
        name: {
            "attribution_share": _median(table[f"{name}_attribution_share"]),
            "median_ratio": _median(table[f"{name}_ratio"]),
            "ratio_over_one": _signs(table[f"{name}_ratio"] - 1),
        }
        for name in _NETWORKS
    }


def _completeness(tables: Tables, name: str) -> Summary:
    errors, steps = (
        pd.concat([it[column] for it in tables if column in it])
        for column in (f"{name}_error", f"{name}_steps")
    )
    return {
        "attributions": len(errors),
        "complete": int((errors < TOLERANCE).sum()),
        "median_error": _median(errors),
        "worst_error": _finite(errors.max()),
        "median_steps": _median(steps),
        "most_steps": int(steps.max()),
    }


def _signs(differences: pd.Series) -> Summary:
    """The one-sided sign test. It counts buildings, which unlike pixels are fairly independent."""
    above, below = int((differences > 0).sum()), int((differences < 0).sum())
    p = binomtest(above, above + below, alternative="greater").pvalue if above + below else 1.0
    return {"above": above, "below": below, "p": float(p)}


def _median(values: pd.Series) -> float | None:
    return _finite(values.median()) if values.notna().any() else None


def _finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
