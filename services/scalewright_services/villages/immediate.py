"""One village's style, while the caller waits. Nothing is stored."""

import orjson

from scalewright.api import ChannelShare, ClassifiedVillage
from scalewright.extras import needing_models
from scalewright_services.common import named_models
from scalewright_services.common.executing import Outputs
from scalewright_services.common.inline import Frames
from scalewright_services.common.warming import try_the_model
from scalewright_services.villages.declaration import ClassifyRequest

_TOLD = ["village_id", "status", "buildings", "style", "confidence", "second_style", "why"]
_CLASSIFYING = "scalewright.villages.styles.classifying"
LOOKING = "scalewright_services.villages.looking"


def classify(asked: ClassifyRequest, _frames: Frames, project_id: int) -> Outputs:
    used = named_models.resolved(project_id, "styles", asked.model)
    model = named_models.loaded(project_id, "styles", used)
    with named_models.needing_extra():
        features = needing_models(LOOKING).features_for(asked, project_id, used, model.card.recipe)
        found = needing_models(_CLASSIFYING).classify(features, model)
    row = found.villages.iloc[0]
    told = row[_TOLD].dropna().to_dict() | {"notes": features.notes}
    if "style" in told:
        shares = sorted(zip(model.card.channels, found.shap[0], strict=True), key=lambda it: -it[1])
        told["probabilities"] = dict(zip(found.styles, found.probabilities[0], strict=True))
        told["channels"] = [
            ChannelShare(channel=channel, name=model.name_of(channel), shap=shap)
            for channel, shap in shares
        ]
    return {
        "village": orjson.dumps(ClassifiedVillage(**told).model_dump()),
        "model": used.model_dump_json().encode(),
    }


def exercise() -> None:
    try_the_model(lambda: [needing_models(it) for it in (LOOKING, _CLASSIFYING)])
