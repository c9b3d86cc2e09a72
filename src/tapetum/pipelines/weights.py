"""The pretrained weights that stages need, fetched early and where there is a network."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from tapetum.core.files import value_digest
from tapetum.models.backbone_settings import BackboneSettings
from tapetum.pipelines.stage import Stage


def load_weights(stages: Collection[Stage]) -> None:
    load_backbones(backbones_of(stage.settings for stage in stages).values())
    for name in {stage.settings["teacher"]["name"] for stage in stages if stage.node == "label"}:
        from tapetum.models.teacher import pretrained_encoder

        pretrained_encoder(name)


def backbones_of(settings: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The distinct backbones that stages with these settings train, by their digests."""
    networks = [each["network"] for each in settings if "network" in each]
    backbones = [each["backbone"] for each in networks if "backbone" in each]
    backbones += [n["texture_encoder"] for n in networks if n.get("texture", "none") != "none"]
    return {value_digest(backbone): backbone for backbone in backbones}


def load_backbones(backbones: Iterable[Mapping[str, Any]]) -> None:
    """Only building a backbone shows that it is wrong, or that its weights cannot be had."""
    for settings in backbones:
        from tapetum.models.backbone import Backbone, load_pretrained

        load_pretrained(Backbone(BackboneSettings.from_dict(settings)))
