"""The work behind the commands: read, call the library, write, and sum up."""

import json
import time
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

import scalewright
from scalewright import resunet
from scalewright.files import (
    check_crs_fits,
    check_destination,
    is_osm,
    result_paths,
    write_layer,
    write_result,
)
from scalewright.files.formats import output_format
from scalewright.operators.model import OperatorModel
from scalewright.parameters import CheckParameters, GeneraliseParameters
from scalewright.result import Result
from scalewright_cli.inputs import InputFiles, Inputs
from scalewright_cli.progress import mention_compiling, showing_progress

EXAMPLES_PER_FAULT = 3


def generalise(
    files: InputFiles,
    parameters: GeneraliseParameters,
    out: Path,
    picture: Path | None,
    *,
    operator_model: Path | None = None,
    shape_model: str | None = None,
    workers: int,
    overwrite: bool,
) -> dict[str, Any]:
    outputs = result_paths(out)
    if picture:
        from scalewright.picture import check_picture_name

        check_picture_name(picture)
        outputs.append(picture)
    check_destination(outputs, overwrite=overwrite, inputs=files.paths())
    model = OperatorModel.load(operator_model) if operator_model else None
    shaper = resunet.ShapeModel.load(shape_model) if shape_model else None
    if shaper:
        shaper.card.require_scale(parameters.scale)

    with showing_progress() as progress:
        progress.begin("Reading")
        inputs = files.read(parameters.id_column)
        check_crs_fits(out, inputs.buildings.crs)

        mention_compiling("scalewright.generalisation.batch")
        progress.begin("Generalising")
        run = scalewright.generalise
        started = time.perf_counter()
        result = run(
            **inputs._asdict(),
            **dict(parameters),
            operator_model=model,
            shape_model=shaper,
            workers=workers,
            progress=progress.advance,
        )
        seconds = time.perf_counter() - started

        progress.begin("Writing")
        write_result(result, out, overwrite=overwrite)
        if picture:
            progress.begin("Drawing")
            credit = "© OpenStreetMap contributors" if is_osm(files.buildings) else ""
            _draw(inputs, result, picture, credit, overwrite=overwrite)
    summary = result.summary() | {"seconds": round(seconds, 3), "files": list(map(str, outputs))}
    used = shaper or model
    return summary | ({"device": used.device} if used else {})


def check(
    files: InputFiles, parameters: CheckParameters, out: Path | None, *, overwrite: bool
) -> dict[str, Any]:
    if out:
        output_format(out)
        check_destination([out], overwrite=overwrite, inputs=files.paths())

    with showing_progress() as progress:
        progress.begin("Reading")
        inputs = files.read(parameters.id_column)
        mention_compiling("scalewright.printing")
        progress.begin("Checking")
        faults = scalewright.check(**inputs._asdict(), **dict(parameters))
        if out:
            progress.begin("Writing")
            write_layer(faults, out, layer="faults", overwrite=overwrite)
    return {
        "scale": parameters.scale,
        "buildings": len(inputs.buildings),
        "faults": {fault: int(count) for fault, count in faults["fault"].value_counts().items()},
        "examples": _examples(faults),
        "notes": list(faults.attrs["notes"]),
        "files": [str(out)] if out else [],
    }


def _draw(inputs: Inputs, result: Result, path: Path, credit: str, *, overwrite: bool) -> None:
    # Matplotlib takes a third of a second to import.
    from scalewright.picture import before_and_after, save_picture

    figure = before_and_after(
        inputs.buildings, result, roads=inputs.roads, barriers=inputs.barriers, credit=credit
    )
    save_picture(figure, path, overwrite=overwrite)


def _examples(faults: gpd.GeoDataFrame) -> list[dict[str, Any]]:
    first = faults.groupby("fault", observed=True).head(EXAMPLES_PER_FAULT)
    places = first.bounds.round(6 if faults.crs and faults.crs.is_geographic else 1)
    table = pd.DataFrame(first[["fault", "building_id", "other_id"]])
    return json.loads(table.assign(x=places["minx"], y=places["miny"]).to_json(orient="records"))
