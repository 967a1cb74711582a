"""Options that come from a capability's declaration, with its help and its defaults."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from pydantic.fields import FieldInfo
from typer import Option

from scalewright.parameters import Parameters


def declared(command: Callable[..., None]) -> Callable[..., None]:
    """Spread each argument that is annotated with a `Parameters` class into its fields' options."""
    arguments = inspect.signature(command).parameters
    groups = {
        name: it.annotation
        for name, it in arguments.items()
        if isinstance(it.annotation, type) and issubclass(it.annotation, Parameters)
    }
    fields = {name: it for group in groups.values() for name, it in group.model_fields.items()}

    @wraps(command)
    def parsing(**given: Any) -> None:
        typed = {name: text for name in fields if (text := given.pop(name)) is not None}
        for name, group in groups.items():
            given[name] = group.parse(**{k: v for k, v in typed.items() if k in group.model_fields})
        command(**given)

    spread: dict[str, inspect.Parameter] = {}
    for name, argument in arguments.items():
        if name in groups:
            spread |= {it: _option(it, fields[it]) for it in groups[name].model_fields}
        else:
            spread[name] = argument.replace(kind=argument.KEYWORD_ONLY)
    parsing.__signature__ = inspect.Signature(list(spread.values()))  # type: ignore[attr-defined]
    parsing.__annotations__ = {name: it.annotation for name, it in spread.items()}
    return parsing


def _option(name: str, field: FieldInfo) -> inspect.Parameter:
    usual = "" if field.default is None else f" By default {field.default}."
    unit = "METRES" if name.endswith("_m") else name.rpartition("_")[2].upper()
    option = Option(f"--{name.replace('_', '-')}", metavar=unit, help=f"{field.description}{usual}")
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=None, annotation=Annotated[str | None, option])
