"""The features of boxes: the pyramid's, plus the semantic embedding's if there is one."""

from typing import NamedTuple

import torch
from torch import Tensor

from tapetum.models.htc.fpn import STRIDES
from tapetum.models.htc.heads import MASK_SIDE
from tapetum.models.htc.roi_align import BagAlign, KernelAlign


class Rois(NamedTuple):
    boxes: Tensor  # (R, 4)
    pictures: Tensor  # (R,) long

    @classmethod
    def at(cls, boxes: Tensor, rows: Tensor) -> "Rois":
        """The (B, N, 4) boxes at these flat places."""
        return cls(boxes.flatten(0, 1)[rows], rows // boxes.shape[1])


class Regions:
    def __init__(self, pyramid: list[Tensor], embedding: Tensor | None) -> None:
        align = BagAlign if pyramid[0].is_cpu and not torch.compiler.is_exporting() else KernelAlign
        self.pyramid = align(pyramid[:4], STRIDES[:4])
        self.semantic = None if embedding is None else align([embedding], [8])

    def __call__(self, rois: Rois, side: int) -> Tensor:
        """(R, C, side, side)."""
        features = self.pyramid(*rois, side)
        if self.semantic is None:
            return features
        return features + self.semantic(*rois, side, pool=MASK_SIDE // side)
