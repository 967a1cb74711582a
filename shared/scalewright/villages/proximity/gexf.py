"""A network as GEXF 1.2, which every version of Gephi opens."""

import io
from collections.abc import Iterator, Sequence
from xml.sax.saxutils import quoteattr

import numpy as np
import pandas as pd

from scalewright import __version__
from scalewright.villages.proximity.similarity import Matrix, Rows

_NAMESPACE = "http://www.gexf.net/1.2draft"
_TYPES = {"i": "integer", "f": "double"}
# XML cannot hold these even as references, so Unicode's pictures of them stand in.
_STAND_INS = {code: 0x2400 + code for code in range(32) if chr(code) not in "\t\n\r"}
_STAND_INS |= dict.fromkeys([*range(0xD800, 0xE000), 0xFFFE, 0xFFFF], 0xFFFD)
_NODE_SIZE = 4


def gexf_of(
    nodes: pd.DataFrame, layout: Matrix, colours: Sequence[str], pairs: Rows, weights: Matrix
) -> bytes:
    """The nodes' index holds their names, and the columns their attributes."""
    content = io.BytesIO()
    content.writelines(f"{it}\n".encode() for it in _lines(nodes, layout, colours, pairs, weights))
    return content.getvalue()


def _lines(
    nodes: pd.DataFrame, layout: Matrix, colours: Sequence[str], pairs: Rows, weights: Matrix
) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield f'<gexf xmlns="{_NAMESPACE}" xmlns:viz="{_NAMESPACE}/viz" version="1.2">'
    yield f"<meta><creator>Scalewright {__version__}</creator></meta>"
    yield '<graph defaultedgetype="undirected" mode="static">\n<attributes class="node">'
    for number, (title, kind) in enumerate(nodes.dtypes.items()):
        declared = _TYPES.get(kind.kind, "string")
        yield f'<attribute id="{number}" title={_quoted(title)} type="{declared}"/>'
    yield f'</attributes>\n<nodes count="{len(nodes)}">'
    names = _distinct([_quoted(it) for it in nodes.index])
    # Room for each node at its size, however many there are.
    places = layout * 5 * _NODE_SIZE * np.sqrt(len(nodes))
    rows = nodes.itertuples(index=False, name=None)
    for name, row, (x, y), colour in zip(names, rows, places, colours, strict=True):
        values = "".join(
            f'<attvalue for="{number}" value={_quoted(it)}/>'
            for number, it in enumerate(row)
            if not pd.isna(it)
        )
        red, green, blue = bytes.fromhex(colour.removeprefix("#"))
        yield (
            f"<node id={name} label={name}><attvalues>{values}</attvalues>"
            f'<viz:color r="{red}" g="{green}" b="{blue}"/>'
            f'<viz:position x="{x:.2f}" y="{y:.2f}" z="0"/><viz:size value="{_NODE_SIZE}"/></node>'
        )
    yield f'</nodes>\n<edges count="{len(pairs)}">'
    for number, (one, other, weight) in enumerate(zip(*pairs.T, weights, strict=True)):
        ends = f"source={names[one]} target={names[other]}"
        yield f'<edge id="{number}" {ends} weight="{weight:.4f}"/>'
    yield "</edges>\n</graph>\n</gexf>"


def _quoted(value: object) -> str:
    return quoteattr(str(value).translate(_STAND_INS))


def _distinct(quoted: list[str]) -> list[str]:
    """A stand-in can make two names the same."""
    taken: dict[str, None] = {}
    for name in quoted:
        unused = name
        while unused in taken:
            unused = f"{unused[:-1]}_{unused[-1]}"
        taken[unused] = None
    return list(taken)
