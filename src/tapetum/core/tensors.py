"""Between 8-bit pictures and tensors, and what keeps a GPU from waiting for the host."""

from functools import cache
from typing import Any

import torch
from torch import Tensor


def to_tensor(pixels: Any, device: torch.device | str = "cpu") -> Tensor:
    """An (H, W, 3) uint8 array as (3, H, W) float32 in [0, 1]."""
    return torch.tensor(pixels, device=device).permute(2, 0, 1).contiguous() / 255


def to_pixels(image: Tensor) -> Any:
    """The inverse of `to_tensor`, with rounding."""
    return (image * 255).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()


def histogram(pixels: Any) -> Tensor:
    """(256,): how often each level is the largest channel's, in an (H, W, 3) uint8 array."""
    red, green, blue = torch.tensor(pixels).unbind(2)
    return red.maximum(green).maximum(blue).flatten().bincount(minlength=256)


@cache
@torch.inference_mode(False)
def constant(values: tuple[Any, ...], device: torch.device) -> Tensor:
    """Numbers that are copied to a device just once, as each copy makes the host wait."""
    return torch.tensor(values, device=device)


def rows_to_compute(is_needed: Tensor) -> Tensor:
    """Places in the flattened mask: on a CPU the needed ones, and on a GPU or in export all.

    There, counting them would make the host wait, and give each step other shapes. So whatever
    is computed from these rows must still be masked.
    """
    if is_needed.is_cpu and not torch.compiler.is_exporting():
        return is_needed.flatten().nonzero()[:, 0]
    return torch.arange(is_needed.numel(), device=is_needed.device)
