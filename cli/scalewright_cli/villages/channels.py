"""The `channel` command."""

from pathlib import Path
from typing import Any

from scalewright import villages
from scalewright.cores import usable_cores
from scalewright.errors import InputError, OutputError
from scalewright.files.destination import check_destination, staging
from scalewright_cli.villages.sources import Sources


def show(
    features_file: Path,
    typed: str,
    model_file: Path | None,
    name: str | None,
    sources: Sources,
    village_ids: list[str] | None,
    picture: Path | None,
    overwrite: bool,
) -> dict[str, Any]:
    if name is not None and not model_file:
        raise InputError("A channel's name is kept in a style model. Give its --model.")
    if picture and picture.suffix.lower() not in (".jpg", ".jpeg"):
        raise OutputError(f"The picture is a JPEG, so {picture} must end in .jpg.")
    check_destination(filter(None, [picture]), overwrite=overwrite, inputs=sources.paths())
    features, files = villages.Features.load(features_file), []
    digits, count = typed.upper().removeprefix("M"), features.recipe.channels
    if not digits.isdecimal() or (channel := int(digits)) >= count:
        raise InputError(f"There is no channel {typed!r}. They go from 0 to {count - 1}.")
    if model_file:
        model = villages.StyleModel.load(model_file)
        model.vectors(features)  # which refuses those of other channels
        if name is not None:
            (model := model.named({channel: name})).save(model_file, overwrite=True)
            files.append(str(model_file))
        name = model.card.names.get(channel)
    if picture:
        with sources.imagery as imagery, staging([picture], overwrite=overwrite) as folder:
            figure = villages.channel_figure(
                imagery,
                features,
                channel,
                name=name,
                village_ids=village_ids,
                detector=sources.detector,
                footprints=sources.footprints,
                workers=usable_cores(),
            )
            (folder / picture.name).write_bytes(figure)
        files.append(str(picture))
    exciting = features.exciting[features.exciting["channel"] == channel].drop(columns="channel")
    facts = {"channel": channel, "name": name, "exciting": exciting.to_dict("records")}
    return facts | {"notes": [], "files": files}
