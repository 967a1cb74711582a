"""Attributes as one JSON object to a row, and back to the very same values."""

import base64
import json
from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from scalewright.files.attributes import table_of

_TEXT = pa.large_string()
_COMMA = pa.scalar(",", _TEXT)
_NEEDS_ESCAPES = r'["\\\x00-\x1f]'
# JSON has no infinity, but every parser that does not refuse this number rounds it to that.
_INFINITY = "1e999"


def encoded(attributes: pa.Table) -> pa.Array:
    """Plain attributes as JSON text. Dates and times are in ISO 8601, and bytes in Base64."""
    if not attributes.num_columns:
        return pa.repeat(pa.scalar("{}", _TEXT), len(attributes))
    texts: list[str | pa.Array] = []
    for name, column in zip(attributes.column_names, attributes.columns, strict=True):
        texts.append(f"{',' if texts else '{'}{json.dumps(name)}:")
        texts.append(_json_values(column.combine_chunks()).fill_null("null"))
    return _joined(*texts, "}")


def decoded(properties: Sequence[str], schema: pa.Schema) -> pa.Table:
    """The columns of the schema, which need not be all that there are."""
    if not (properties and schema):
        return table_of(schema.empty_table().columns, schema.names, len(properties))
    as_stored = pa.schema(
        field.with_type(pa.string()) if _is_stored_as_text(field.type) else field
        for field in schema
    )
    text = "\n".join(properties).encode()
    if _INFINITY.encode() in text:
        table = pa.Table.from_pylist(list(map(json.loads, properties)), as_stored)
    else:
        table = pyarrow.json.read_json(
            pa.BufferReader(text),
            pyarrow.json.ReadOptions(use_threads=False, block_size=min(len(text) + 1, 2**30)),
            pyarrow.json.ParseOptions(as_stored, unexpected_field_behavior="ignore"),
        )
    return pa.table(list(map(_restored, table.columns, schema.types, strict=True)), schema.names)


def _json_values(column: pa.Array) -> pa.Array:
    kind = column.type
    if pa.types.is_floating(kind):
        return _mended(column.cast(_TEXT), pc.equal(pc.floor(column), column), _as_fraction)
    if pa.types.is_list(kind):  # of finite numbers
        return _joined("[", pc.binary_join(column.cast(pa.large_list(_TEXT)), _COMMA), "]")
    if not _is_stored_as_text(kind):
        return column.cast(_TEXT)
    if pa.types.is_binary(kind):
        column = pa.array([it and base64.b64encode(it) for it in column.to_pylist()], _TEXT)
    elif pa.types.is_timestamp(kind):
        in_utc = column.cast(pa.timestamp(kind.unit, kind.tz and "UTC"))
        column = pc.replace_substring(in_utc.cast(_TEXT), " ", "T")
    column = column.cast(_TEXT)
    # Looking at all the bytes at once is many times as fast, and mostly finds nothing.
    content = np.frombuffer(column.buffers()[2] or b"", np.uint8)
    if ((content < ord(" ")) | (content == ord('"')) | (content == ord("\\"))).any():
        column = _mended(column, pc.match_substring_regex(column, _NEEDS_ESCAPES), _escaped)
    return _joined('"', column, '"')


def _mended(texts: pa.Array, is_wrong: pa.Array, mend: Callable[[pa.Array], pa.Array]) -> pa.Array:
    is_wrong = is_wrong.fill_null(False)
    if not is_wrong.true_count:
        return texts
    return pc.replace_with_mask(texts, is_wrong, mend(texts.filter(is_wrong)))


def _as_fraction(wholes: pa.Array) -> pa.Array:
    """Without a point, a client that guesses types from the first rows would make them integers."""
    wholes = pc.replace_substring(wholes, "inf", _INFINITY)
    return pc.if_else(pc.match_substring(wholes, "e"), wholes, _joined(wholes, ".0"))


def _escaped(texts: pa.Array) -> pa.Array:
    return pa.array([json.dumps(it, ensure_ascii=False)[1:-1] for it in texts.to_pylist()], _TEXT)


def _restored(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if pa.types.is_binary(kind):
        return pa.chunked_array([[it and base64.b64decode(it) for it in column.to_pylist()]], kind)
    return column.cast(kind)


def _is_stored_as_text(kind: pa.DataType) -> bool:
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind)
    return not (is_number or pa.types.is_list(kind) or kind == pa.bool_())


def _joined(*texts: str | pa.Array) -> pa.Array:
    values = (pa.scalar(text, _TEXT) if isinstance(text, str) else text for text in (*texts, ""))
    return pc.binary_join_element_wise(*values)
