"""Settings of HTC. The defaults are the paper's, less its enhancer, which a profile names."""

from dataclasses import dataclass
from typing import Literal

from tapetum.core.settings import bounded, non_negative, positive, share
from tapetum.core.viewing import ViewSettings
from tapetum.models.backbone_settings import BackboneSettings
from tapetum.models.enhancer.settings import EnhancerSettings


@dataclass(frozen=True)
class HTCSettings(ViewSettings):
    backbone: BackboneSettings = BackboneSettings(frozen_stages=1, frozen_norm=True)
    width: int = positive(256)  # of the pyramid, the RPN, the semantic branch and the mask heads
    box_width: int = positive(1024)
    mask_depth: int = positive(4)
    residual_masks: bool = True
    # Norms, and logits that start near 0. Narrow heads otherwise lose many units at a high rate.
    normalised: bool = False
    semantic: bool = True
    semantic_depth: int = positive(4)
    semantic_loss: float = non_negative(0.2)

    enhancer: EnhancerSettings | None = None
    enhancer_frozen: bool = False  # a fixed preprocessor, in place of joint training
    enhancer_loss: float = non_negative(1.0)

    anchor_sides: tuple[int, ...] = bounded((8,), min_length=1)  # in strides
    anchors_cross_edges: bool = False

    # For each picture in training
    proposals: int = positive(2000)
    samples: int = positive(512)
    positives: int = positive(128)  # of the samples, at most
    mask_positives: int = positive(128)

    # For each picture in prediction
    test_proposals: int = positive(1000)  # never fewer than three for each detection
    detections: int = positive(100)
    min_score: float = share(0.001)
    masks: Literal["average", "last"] = "average"  # of the three stages

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.positives > self.samples:
            raise ValueError("`positives` cannot exceed `samples`")
        if min(self.anchor_sides) <= 0:
            raise ValueError("`anchor_sides` must be positive")
