"""What a model trains on."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass
class Objects:
    """The true objects of one picture. Each mask is stored at the size of its own box."""

    boxes: Tensor  # (N, 4) float x1, y1, x2, y2: each mask's tight bounds, so whole numbers
    labels: Tensor  # (N,) long
    pixels: Tensor  # (sum of box areas,) bool: the masks row by row, one after another


@dataclass
class Batch:
    """Pictures, zero-padded at the right and bottom to one size, with what is known of them."""

    images: Tensor  # (B, 3, H, W) float32 RGB in [0, 1]
    sizes: list[tuple[int, int]]  # each picture's height and width before padding
    labels: Tensor | None = None  # (B, H, W) long: each pixel's class, or IGNORE
    objects: list[Objects] | None = None
    night: Tensor | None = None  # (B, 3, H, W): unrelated dark photos
    histograms: Tensor | None = None  # (B, 256): levels of the largest channel before cropping

    @property
    def valid(self) -> Tensor:
        """(B, 1, H, W) bool: true on real pixels, false on padding."""
        valid = torch.zeros_like(self.images[:, :1], dtype=torch.bool)
        for mask, (height, width) in zip(valid, self.sizes, strict=True):
            mask[:, :height, :width] = True
        return valid
