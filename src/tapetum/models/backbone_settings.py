"""Settings of a timm backbone."""

from dataclasses import dataclass, field
from typing import Any

from tapetum.core.settings import Settings, bounded


@dataclass(frozen=True)
class BackboneSettings(Settings):
    name: str = "resnet50.a1_in1k"  # any timm model with features at strides 4, 8, 16 and 32
    pretrained: bool = True  # start training from timm's weights
    options: dict[str, Any] = field(default_factory=dict)  # for timm, such as `drop_path_rate`
    frozen_stages: int = bounded(0, ge=0, le=4)  # the stem is frozen along with the first
    frozen_norm: bool = False  # batch norms keep their stored statistics
    standardise: bool = False  # the features, as a few of ConvNeXt's channels drown the rest
