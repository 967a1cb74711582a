"""Where a backbone's weights are: in a folder of the user's, or on the model hub."""

import os
import re
from os import PathLike
from pathlib import Path

from scalewright.errors import InputError, SetUpError
from scalewright.extras import needing_models
from scalewright.villages.parameters import BACKBONE_NAME, DEFAULT_BACKBONE

FOLDER_SETTING = "SCALEWRIGHT_BACKBONES"
WEIGHTS = "model.safetensors"
_FILES = ["config.json", WEIGHTS]
_DAY = 86_400


def fetch_backbone(name: str = DEFAULT_BACKBONE, folder: str | PathLike[str] | None = None) -> Path:
    """Download a backbone into `folder/name`, or else into the hub's cache, and return where."""
    hub, settings = map(needing_models, ("huggingface_hub", "huggingface_hub.constants"))
    # Some sites set this to decades to mean no limit, which overflows the client's sockets.
    settings.HF_HUB_ETAG_TIMEOUT = min(settings.HF_HUB_ETAG_TIMEOUT, _DAY)
    _checked(name)
    place = Path(folder, name) if folder else None
    try:
        for file in _FILES:
            path = hub.hf_hub_download(name, file, local_dir=place)
    except Exception as error:  # the hub's errors share no narrower base
        raise SetUpError(
            f"The backbone {name} could not be downloaded ({type(error).__name__}). Check its "
            "name. With no internet, run `scalewright villages fetch-backbone FOLDER` elsewhere, "
            f"copy the folder here, and name it in {FOLDER_SETTING}."
        ) from error
    return Path(path).parent


def located(name: str) -> Path:
    """The backbone's own folder. Where a folder is set, the hub is never asked."""
    if not (folder := os.environ.get(FOLDER_SETTING)):
        cached = needing_models("huggingface_hub").try_to_load_from_cache(_checked(name), WEIGHTS)
        is_cached = isinstance(cached, str) and _is_whole(Path(cached).parent)
        return Path(cached).parent if is_cached else fetch_backbone(name)
    if not _is_whole(place := Path(folder, _checked(name))):
        raise SetUpError(
            f"{folder} does not hold the backbone {name}. Fetch it: "
            f"scalewright villages fetch-backbone {folder} --backbone {name}"
        )
    return place


def _is_whole(place: Path) -> bool:
    return all((place / it).is_file() for it in _FILES)


def _checked(name: str) -> str:
    if not re.fullmatch(BACKBONE_NAME, name):
        raise InputError(f"{name!r} is no backbone's name. One looks like {DEFAULT_BACKBONE}.")
    return name
