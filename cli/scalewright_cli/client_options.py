"""Arguments and options that name what a platform stores."""

from typing import Annotated

from typer import Argument, Option

from scalewright.parameters import SHIPPED

WHERE = (
    "It calls the platform that `scalewright up` runs here, or that of SCALEWRIGHT_URL with the "
    "key in SCALEWRIGHT_API_KEY."
)
MODELS = f"{SHIPPED}, NAME for its latest version, or NAME@VERSION."

Buildings = Annotated[str, Argument(help="A data set's name or id.")]
Roads = Annotated[
    str | None, Option(metavar="DATASET", help="By default those imported with the buildings.")
]
Barriers = Annotated[
    list[str] | None,
    Option(metavar="DATASET=WIDTH_MM", help="Railways, rivers or the like. Repeatable."),
]
IdempotencyKey = Annotated[
    str | None, Option(metavar="KEY", help="Submitted again with this key, it is the same job.")
]
