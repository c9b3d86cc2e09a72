"""Between 8-bit pictures and the tensors that models take."""

from typing import Any

import torch
from torch import Tensor


def to_tensor(pixels: Any) -> Tensor:
    """An (H, W, 3) uint8 array as (3, H, W) float32 in [0, 1]."""
    return torch.tensor(pixels).permute(2, 0, 1).contiguous() / 255


def to_pixels(image: Tensor) -> Any:
    """The inverse of `to_tensor`, with rounding."""
    return (image * 255).round().byte().permute(1, 2, 0).contiguous().cpu().numpy()
