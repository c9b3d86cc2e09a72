"""Settings of NightFormer. The defaults are the paper's model."""

from dataclasses import dataclass
from typing import Literal

from tapetum.core.settings import bounded, non_negative, positive
from tapetum.core.viewing import ViewSettings
from tapetum.models.backbone_settings import BackboneSettings

LEVELS = (5, 4, 3, 2)
"""The decoder's levels, from coarse to fine. Level `l` has stride `2**l`."""


@dataclass(frozen=True)
class NightFormerSettings(ViewSettings):
    backbone: BackboneSettings = BackboneSettings("resnet101.a1_in1k")

    texture: Literal["fourier", "sobel", "canny", "none"] = "fourier"
    texture_encoder: BackboneSettings = BackboneSettings("resnet18.a1_in1k")
    fusion_levels: tuple[int, ...] = LEVELS  # those with amplification and self-attention
    width: int = bounded(256, gt=0, multiple_of=8)  # C
    heads: int = positive(8)

    matching: Literal["reliable", "plain"] = "reliable"
    prototypes: int = positive(32)  # N, at least the number of classes
    reliable_points: int = positive(40)  # K
    layers: int = positive(3)
    feedforward_width: int = positive(1024)

    class_loss: float = positive(2.0)  # these three weigh the matcher's costs too
    mask_loss: float = non_negative(5.0)
    dice_loss: float = non_negative(5.0)
    pixel_loss: float = non_negative(0.0)  # above 0, adds a per-pixel head, which also predicts
    no_object_weight: float = positive(0.1)
    loss_points: int = non_negative(12544)  # for each mask; 0 takes every pixel at stride 4

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.heads > 0 and self.width % self.heads:
            raise ValueError(f"`width` ({self.width}) must be a multiple of `heads` ({self.heads})")
        choices = [list(LEVELS[:count]) for count in range(len(LEVELS), 0, -1)]
        if sorted(self.fusion_levels, reverse=True) not in choices:
            raise ValueError(f"`fusion_levels` must be one of {', '.join(map(str, choices))}")
        if not (self.mask_loss or self.dice_loss):
            raise ValueError("`mask_loss` or `dice_loss` must be above 0, or no mask is learnt")
