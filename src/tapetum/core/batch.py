"""What a model trains on."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor
from torch.nn import functional as F

from tapetum.core.camera import darken_randomly


@dataclass
class _Tensors:
    def map(self, change: Callable[[Tensor], Any]) -> Self:
        def changed(value: Any) -> Any:
            return value.map(change) if isinstance(value, _Tensors) else change(value)

        return replace(self, **{k: changed(v) for k, v in vars(self).items() if v is not None})

    def tensors(self) -> list[Tensor]:
        found: list[Tensor] = []
        self.map(found.append)
        return found


@dataclass
class Objects(_Tensors):
    """The true objects of a batch. There is at least one row, and an empty box is padding."""

    boxes: Tensor  # (T, 4) float x1, y1, x2, y2: each mask's tight bounds, so whole numbers
    labels: Tensor  # (T,) long
    pictures: Tensor  # (T,) long: the picture that each is in
    pixels: Tensor  # (sum of box areas,) bool: each mask within its box, row by row, in turn

    def padded(self, rows: int, pixels: int) -> "Objects":
        more = rows - len(self.boxes)
        return Objects(
            F.pad(self.boxes, (0, 0, 0, more)),
            F.pad(self.labels, (0, more)),
            F.pad(self.pictures, (0, more)),
            F.pad(self.pixels, (0, pixels - len(self.pixels))),
        )


@dataclass
class Batch(_Tensors):
    """Pictures, zero-padded at the right and bottom to one size, with what is known of them."""

    images: Tensor  # (B, 3, H, W) float32 RGB in [0, 1]
    sizes: Tensor  # (B, 2) long: each picture's height and width before padding
    labels: Tensor | None = None  # (B, H, W) long: each pixel's class, or IGNORE
    objects: Objects | None = None
    night: Tensor | None = None  # (B, 3, H, W): unrelated dark photos
    histograms: Tensor | None = None  # (B, 256): levels of the largest channel before cropping

    @property
    def valid(self) -> Tensor:
        """(B, 1, H, W) bool: true on real pixels, false on padding."""
        rows, columns = (
            torch.arange(side, device=self.sizes.device) < self.sizes[:, axis, None]
            for axis, side in enumerate(self.images.shape[2:])
        )
        return rows[:, None, :, None] & columns[:, None, None, :]


@dataclass
class RawBatch:
    """A batch as it leaves the loader: 8-bit, with the darkening left to the device."""

    contents: Batch  # `images` and `night` are (B, H, W, 3), and they and `labels` are uint8
    shots: dict[int, tuple[float, int]]  # the stops and the seed of each picture to be darkened

    def pin_memory(self) -> "RawBatch":
        return RawBatch(self.contents.map(Tensor.pin_memory), self.shots)

    def to(self, device: torch.device | str) -> Batch:
        batch = self.contents.map(lambda tensor: tensor.to(device, non_blocking=True))
        batch.images = _scaled(batch.images)
        batch.night = None if batch.night is None else _scaled(batch.night)
        batch.labels = None if batch.labels is None else batch.labels.long()
        for picture, (stops, seed) in self.shots.items():
            height, width = self.contents.sizes[picture].tolist()
            image = batch.images[picture, :, :height, :width]
            image[:] = darken_randomly(image, stops, torch.Generator().manual_seed(seed))
        return batch


def _scaled(pixels: Tensor) -> Tensor:
    return pixels.permute(0, 3, 1, 2).contiguous() / 255
