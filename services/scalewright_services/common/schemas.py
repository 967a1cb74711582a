"""JSON Schema as pydantic writes it, in the older dialect of OpenAPI 3.0 and OGC API."""

from typing import Any

_NULL = {"type": "null"}
_LITERAL_MEMBERS = ("default", "example", "enum")
_UNKNOWN_TO_3_0 = ("propertyNames", "contentMediaType", "discriminator")


def in_3_0(schema: Any, definitions: dict[str, Any] | None = None) -> Any:
    """With `definitions`, each reference is replaced by what it refers to."""
    if isinstance(schema, list):
        return [in_3_0(member, definitions) for member in schema]
    if not isinstance(schema, dict):
        return schema
    schema = {name: value for name, value in schema.items() if name not in _UNKNOWN_TO_3_0}
    if definitions and "$ref" in schema:
        return in_3_0(definitions[schema.pop("$ref").rpartition("/")[2]] | schema, definitions)
    if _NULL in schema.get("anyOf", ()):
        others = [member for member in schema.pop("anyOf") if member != _NULL]
        if len(others) == 1 and "type" in others[0]:
            return in_3_0(others[0] | schema | {"nullable": True}, definitions)
        # In 3.0, nullable has no effect without a type beside it.
        schema["anyOf"] = [*others, {"type": "object", "nullable": True, "enum": [None]}]
    if "prefixItems" in schema:  # a tuple, whose members are all of one type here
        schema["items"] = schema.pop("prefixItems")[0]
    if "const" in schema:
        schema["enum"] = [schema.pop("const")]
    if "examples" in schema:
        schema["example"] = schema.pop("examples")[0]
    if "enum" in schema and schema.get("nullable") and None not in schema["enum"]:
        schema["enum"] = [*schema["enum"], None]
    for bound in ("minimum", "maximum"):
        if not isinstance(schema.get(exclusive := f"exclusive{bound.title()}", False), bool):
            schema[bound], schema[exclusive] = schema[exclusive], True
    if "$ref" in schema and len(schema) > 1:
        schema["allOf"] = [{"$ref": schema.pop("$ref")}]
    if schema.get("default", ...) is None:
        del schema["default"]
    return {name: _member(name, value, definitions) for name, value in schema.items()}


def _member(name: str, value: Any, definitions: dict[str, Any] | None) -> Any:
    if name == "properties":
        return {field: in_3_0(schema, definitions) for field, schema in value.items()}
    return value if name in _LITERAL_MEMBERS else in_3_0(value, definitions)
