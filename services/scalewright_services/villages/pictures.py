"""The picture from which a person labels a village, or sees what a channel responds to."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Path, Query, Response

from scalewright.extras import needing_models
from scalewright_services.common import limits, named_models
from scalewright_services.common.access import Reader
from scalewright_services.common.executing import Executor
from scalewright_services.common.lanes import Lane
from scalewright_services.common.links import MEDIA_TYPES
from scalewright_services.common.openapi import content_of
from scalewright_services.villages.immediate import LOOKING
from scalewright_services.villages.lookup import Village

# A page asks for many at once, and they should not wait for a network.
_PLAIN = Lane(patience_seconds=10)


def offer(router: APIRouter, executor: Executor) -> None:
    @router.get(
        "/villages/pictures/{job_id}/{village:path}",
        response_class=Response,
        responses={200: content_of(MEDIA_TYPES["jpg"])},
    )
    async def get_village_picture(
        caller: Reader,
        job_id: Annotated[UUID, Path(description="A finished job that made or used features.")],
        village: Village,
        channel: Annotated[int | None, Query(ge=0, description="Overlay its activation.")] = None,
        size: Annotated[
            int, Query(ge=16, le=limits.PICTURE_SIDE, description="The longer side, in pixels.")
        ] = 512,
    ) -> Response:
        """North up."""

        def draw() -> bytes:
            with named_models.needing_extra():
                looking = needing_models(LOOKING)
                return looking.picture(caller.project_id, job_id, village, channel, size)

        executor.warmth.require()
        with executor.places.taken_by(caller.project_id):
            lane = _PLAIN if channel is None else executor.lane_for()
            content = await lane.run(draw, is_bounded=True)
        return Response(content, media_type=MEDIA_TYPES["jpg"])
