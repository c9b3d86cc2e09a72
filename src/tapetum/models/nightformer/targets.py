"""The true mask of each class, read from the label map at points or at stride 4.

No mask is ever built at full size. A point between pixels, like a cell of 4×4 pixels, is split
among classes; the share that is ignored has no weight.
"""

from functools import cached_property

import torch
from torch import Tensor
from torch.nn import functional as F

from tapetum.core.classes import IGNORE
from tapetum.models.backbone import STRIDES


class Targets:
    def __init__(self, labels: Tensor, classes: int) -> None:
        """`labels` is (B, H, W), with sides that are multiples of 4."""
        self.classes = classes
        self.labels = labels.masked_fill(labels == IGNORE, classes)

    @cached_property
    def cells(self) -> Tensor:
        """(B, classes, H / 4 * W / 4): the share of each cell that each class covers."""
        side = STRIDES[0]
        blocks = self.labels.unflatten(2, (-1, side)).unflatten(1, (-1, side))
        members = blocks.permute(0, 2, 4, 1, 3).flatten(3).flatten(1, 2)  # (B, 16, cells)
        return self._shares(members, torch.full((), side**-2, device=members.device))

    @cached_property
    def present(self) -> Tensor:
        """(B, classes) bool: which classes have a mask in each picture."""
        return self.cells.amax(2) > 0

    def at(self, points: Tensor) -> Tensor:
        """(B, classes, P): each class's share of (B, P, 2) points."""
        pictures = torch.arange(len(points), device=points.device)
        return self._shares(*self._neighbours(pictures, points))

    def masks_at(self, pictures: Tensor, classes: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """Read T masks, each at its own (T, P, 2) points.

        Returns the (T, P) shares that belong to the mask's class, and to any class.
        """
        labels, weights = self._neighbours(pictures, points)
        own, labelled = labels == classes.view(-1, 1, 1), labels != self.classes
        return (weights * own).sum(1), (weights * labelled).sum(1)

    def _neighbours(self, pictures: Tensor, points: Tensor) -> tuple[Tensor, Tensor]:
        """The (T, 4, P) labels around (T, P, 2) points, and their bilinear weights."""
        _, height, width = self.labels.shape
        columns, across = _either_side(points[..., 0], width)
        rows, down = _either_side(points[..., 1], height)
        labels = self.labels[pictures.view(-1, 1, 1, 1), rows[:, :, None], columns[:, None]]
        return labels.flatten(1, 2), (down[:, :, None] * across[:, None]).flatten(1, 2)

    def _shares(self, labels: Tensor, weights: Tensor) -> Tensor:
        """Sum the weights of (B, members, P) labels by class, to (B, classes, P)."""
        shares = weights.new_zeros(len(labels), self.classes + 1, labels.shape[2])
        return shares.scatter_add_(1, labels, weights.expand_as(labels))[:, :-1]


def sample(maps: Tensor, points: Tensor) -> Tensor:
    """Read (B, C, H, W) maps bilinearly at (B, P, 2) points x, y in [0, 1], to (B, C, P)."""
    grid = 2 * points[:, None] - 1
    return F.grid_sample(maps, grid, padding_mode="border", align_corners=False)[:, :, 0]


def _either_side(places: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """The (T, 2, P) pixels on either side of (T, P) places in [0, 1], and their weights."""
    exact = (places * side - 0.5).clamp(0, side - 1)
    fraction = exact.frac()
    pixels = torch.stack((exact.floor(), exact.ceil()), 1).long()
    return pixels, torch.stack((1 - fraction, fraction), 1)
