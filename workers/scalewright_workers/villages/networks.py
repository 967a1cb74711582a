"""Keeping the name of a backbone in a request or a file from making the server download it."""

import os
from pathlib import Path

from scalewright.errors import InputError
from scalewright.extras import needing_models
from scalewright.villages.detector import card, hub


def require_fetched(*backbones: str | None) -> None:
    """Only the shipped detector's own may still be downloaded."""
    for name in filter(None, backbones):
        if not (_is_here(name) or name == card.FORMAT.read(card.SHIPPED_FILE)[0].backbone):
            raise InputError(
                f"The server does not have the backbone {name}, and downloads none on request. "
                "Have its operator run `scalewright villages fetch-backbone` for it."
            )


def _is_here(name: str) -> bool:
    if folder := os.environ.get(hub.FOLDER_SETTING):
        return Path(folder, name, hub.WEIGHTS).is_file()
    cached = needing_models("huggingface_hub").try_to_load_from_cache(name, hub.WEIGHTS)
    return isinstance(cached, str)
