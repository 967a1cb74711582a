"""Links by a column of the target that holds source ids, as far as geometry bears them out."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from scalewright.columns import find_column, spellings
from scalewright.errors import InputError
from scalewright.geometry.vectors import Floats, Indices
from scalewright.matching.linking import completed
from scalewright.matching.originals import originals
from scalewright.matching.scene import NO_LINKS, Links, Scene

_USUAL_KEY = "source_id"
# No map moves a building further, in millimetres.
FURTHEST_MM = 2.0
# A key is trusted if this share of its links is plausible.
TRUSTED = 0.8


class Keyed(NamedTuple):
    links: Links = NO_LINKS
    column: str | None = None
    notes: tuple[str, ...] = ()


def rows_named(names: pd.Series, ids: pd.Series) -> Indices:
    """For each name the row of that id, or -1 if there is not just one.

    >>> rows_named(pd.Series(["7", "8.0", "9", None]), pd.Series([8, 7, 9, 9])).tolist()
    [1, 0, -1, -1]
    """
    known = _spelt(ids)
    known = known[(known != "") & ~known.duplicated(keep=False)]
    return np.append(known.index, -1)[pd.Index(known).get_indexer(pd.Index(_spelt(names)))]


def keyed_links(scene: Scene, ids: pd.Series, target: pd.DataFrame, key: str | None) -> Keyed:
    """By the key that is named, or else by the first likely column that proves sound."""
    if key:
        return _by_named_key(scene, ids, target, key)
    notes = []
    for name in dict.fromkeys([_USUAL_KEY, str(ids.name)]):
        if (column := find_column(target, name)) is None:
            continue
        links = _links_by(scene, ids, target[column])
        if not len(links.sources):
            continue
        gaps = _gaps(scene, links)
        # Two layers may each number their own rows, so a column like the source's proves less.
        is_key = name == _USUAL_KEY
        is_plausible = gaps <= FURTHEST_MM if is_key else _found_by_geometry(scene, links)
        if is_plausible.mean() >= TRUSTED:
            return _without_far(
                links, gaps > (FURTHEST_MM if is_key else scene.limits.reach), column
            )
        notes.append(
            f"The target's {column!r} was not used as a key, since the buildings that it "
            "would link lie apart. If another column holds source ids, name it with --key."
        )
    return Keyed(notes=tuple(notes))


def _by_named_key(scene: Scene, ids: pd.Series, target: pd.DataFrame, key: str) -> Keyed:
    if (column := find_column(target, key)) is None:
        raise InputError(
            f"The target has no column {key!r}. It has: {', '.join(map(str, target.columns))}."
        )
    links = _links_by(scene, ids, target[column])
    is_far = _gaps(scene, links) > FURTHEST_MM
    if is_far.sum() >= (~is_far).sum():
        cause = "links buildings that lie far apart" if is_far.any() else "holds no source's id"
        raise InputError(
            f"The target's {column!r} {cause}. Check --key, and --id-column for the source, "
            "or match by geometry with --no-keys."
        )
    return _without_far(links, is_far, column)


def _without_far(links: Links, is_far: np.ndarray, column: str) -> Keyed:
    near = Links(links.sources[~is_far], links.targets[~is_far])
    # The parts of one building may well lie far from each other's targets.
    lost = len(np.setdiff1d(links.targets, near.targets))
    note = (
        f"{lost:,} targets lie far from the source that their {column!r} names, "
        "and were matched by geometry."
    )
    return Keyed(near, column, (note,) if lost else ())


def _links_by(scene: Scene, ids: pd.Series, keys: pd.Series) -> Links:
    """Each part of a target with the nearest part of the source that it names."""
    owners = scene.targets.owners
    named = pd.DataFrame({"target": owners["shape"], "row": rows_named(keys, ids)[owners["row"]]})
    both = named.merge(scene.sources.owners, on="row")
    both["gap"] = _gaps(scene, Links(both["shape"].to_numpy(), both["target"].to_numpy()))
    both = both.sort_values(["target", "gap", "shape"]).drop_duplicates(["target", "row"])
    both = both.drop_duplicates(["target", "shape"])
    return Links(both["shape"].to_numpy(), both["target"].to_numpy())


def _gaps(scene: Scene, links: Links) -> Floats:
    """Between the bounds of each link's two shapes, in millimetres."""
    these, those = scene.sources.bounds[links.sources], scene.targets.bounds[links.targets]
    sides = np.stack([those[:, 0] - these[:, 1], these[:, 0] - those[:, 1]])
    steps = sides.real.max(axis=0, initial=0) + 1j * sides.imag.max(axis=0, initial=0)
    return np.abs(scene.sources.on_map(steps, links.sources))


def _found_by_geometry(scene: Scene, links: Links) -> np.ndarray:
    found, count = completed(scene, originals(scene, NO_LINKS))[0], len(scene.targets)
    return np.isin(links.sources * count + links.targets, found.sources * count + found.targets)


def _spelt(values: pd.Series) -> pd.Series:
    codes, distinct = spellings(values)
    whole = pd.Series(distinct, dtype="str").str.replace(r"^(-?\d+)\.0+$", r"\1", regex=True)
    return whole.take(codes).reset_index(drop=True)
