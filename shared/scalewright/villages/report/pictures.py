"""The page's photographs, as data URLs."""

import io
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from PIL import Image

from scalewright.reporting.plots import data_url
from scalewright.villages.report.findings import Findings
from scalewright.villages.styles.selection import Progress

if TYPE_CHECKING:
    from scalewright.villages.imagery.opening import Imagery

_VILLAGE_SIDE = 320
_BUILDING_SIDE = 96
_FIGURE_SIDE = 1_400
_BUILDINGS = 6
# Each of these runs the network over a few villages.
_MOST_FIGURES = 4
_MOST_CLUSTERS = 12


class Pictures:
    """Of villages by id, and of channels by number. Without imagery there are none.

    `viewing` goes to `channel_figure`.
    """

    def __init__(
        self, found: Findings, imagery: "Imagery | None", tell: Progress, **viewing: Any
    ) -> None:
        self.villages: dict[str, str] = {}
        self.exciting: dict[int, list[str]] = {}
        self.figures: dict[int, str] = {}
        if imagery is None:
            return
        from scalewright.villages import activations

        features, names = found.features, found.model.card.names

        def village(village_id: str) -> None:
            rgb = activations.village_picture(imagery, features, village_id, _VILLAGE_SIDE)
            self.villages[village_id] = _jpeg_url(Image.fromarray(rgb), _VILLAGE_SIDE)

        def exciting(channel: int) -> None:
            buildings = activations.exciting_pictures(imagery, features, channel, _BUILDINGS)
            images = map(Image.fromarray, buildings)
            self.exciting[channel] = [_jpeg_url(it, _BUILDING_SIDE) for it in images]

        def figure(channel: int) -> None:
            content = activations.channel_figure(
                imagery, features, channel, name=names.get(channel), **viewing
            )
            self.figures[channel] = _jpeg_url(Image.open(io.BytesIO(content)), _FIGURE_SIDE)

        ids = [it["village_id"] for rows in found.examples.values() for it in rows]
        ids += [it for cluster in found.clusters[:_MOST_CLUSTERS] for it in cluster["typical"]]
        channels = [it["channel"] for it in found.channels]
        tasks: list[Callable[[], Any]] = [
            *(partial(village, it) for it in dict.fromkeys(ids)),
            *(partial(exciting, it) for it in channels),
            *(partial(figure, it) for it in channels[:_MOST_FIGURES] if len(found.near.members)),
        ]
        for done, task in enumerate(tasks, 1):
            task()
            tell("picturing", done, len(tasks))


def _jpeg_url(image: Image.Image, longest_side: int) -> str:
    image.thumbnail((longest_side, longest_side))
    content = io.BytesIO()
    image.convert("RGB").save(content, "JPEG", quality=80)
    return data_url(content.getvalue(), "image/jpeg")
