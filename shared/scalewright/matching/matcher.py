"""Matching two maps, from their rows to links between them and each source's operators."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from scalewright.matching.applied import operators_of_sources
from scalewright.matching.coverage import unmapped
from scalewright.matching.keys import Keyed, keyed_links
from scalewright.matching.linking import completed
from scalewright.matching.originals import originals
from scalewright.matching.plausibility import check_direction, check_overlap, doubts
from scalewright.matching.scene import Links, Scene
from scalewright.matching.shapes import Mask, marked


@dataclass(frozen=True)
class Matching:
    """The arrays have a value for each row of the source."""

    links: pd.DataFrame  # the row of a `source`, and of a `target` that stands for it
    operators: dict[str, Mask]  # for each of `LABELS`
    origins: NDArray[np.str_]  # key, geometry or engine
    is_unknown: Mask  # outside the area that the target covers
    notes: tuple[str, ...] = ()


def match(
    scene: Scene,
    ids: pd.Series,
    target: pd.DataFrame,
    *,
    key: str | None,
    use_keys: bool,
) -> Matching:
    """`ids` are the source's own, which a key of the target may name."""
    sources, count = scene.sources, len(ids)
    keyed = keyed_links(scene, ids, target, key) if use_keys else Keyed()
    first = originals(scene, keyed.links)
    check_overlap(first)
    check_direction(scene, first)
    is_unmapped = unmapped(scene, marked(first.sources, len(sources)))
    links, is_typified = completed(scene, first)

    rows = _between_rows(scene, links)
    is_shown = marked(rows["source"].to_numpy(), count)
    is_unknown = sources.rows_where(is_unmapped, count) & ~is_shown
    is_keyed = sources.rows_where(marked(keyed.links.sources, len(sources)), count)
    applied = operators_of_sources(scene, links, is_typified)
    operators = {name: sources.rows_where(it, count) for name, it in applied.items()}
    return Matching(
        rows,
        operators | {"elimination": ~is_shown},
        np.where(is_keyed, "key", "geometry"),
        is_unknown,
        (*keyed.notes, *doubts(scene, links), *_left_over(scene, rows, count, len(target))),
    )


def _between_rows(scene: Scene, links: Links) -> pd.DataFrame:
    table = pd.DataFrame(links._asdict())
    for side, shapes in (("source", scene.sources), ("target", scene.targets)):
        table = table.merge(shapes.owners.set_axis([f"{side}s", side], axis=1))
    return table[["source", "target"]].drop_duplicates(ignore_index=True)


def _left_over(scene: Scene, rows: pd.DataFrame, sources: int, targets: int) -> Iterator[str]:
    if shapeless := sources - len(np.unique(scene.sources.owners["row"])):
        yield f"{shapeless:,} sources have no usable polygon, and count as eliminated."
    if unmatched := targets - rows["target"].nunique():
        yield f"{unmatched:,} of the {targets:,} targets stand for no source, and were left out."
