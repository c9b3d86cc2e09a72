"""The feature pyramid."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from tapetum.models.htc.layers import conv, xavier

STRIDES = (4, 8, 16, 32, 64)


class FPN(nn.Module):
    """Maps the backbone's C2 to C5 to P2 to P6, each (B, width, H / stride, W / stride)."""

    def __init__(self, channels: Sequence[int], width: int, *, normalised: bool = False) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(conv(inputs, width, 1, xavier) for inputs in channels)
        self.outputs = nn.ModuleList(conv(width, width, 3, xavier) for _ in channels)
        norm = nn.BatchNorm2d if normalised else nn.Identity
        self.norms = nn.ModuleList(norm(width) for _ in channels)

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        levels = [lateral(x) for lateral, x in zip(self.laterals, features, strict=True)]
        for fine in reversed(range(len(levels) - 1)):
            levels[fine] = levels[fine] + F.interpolate(levels[fine + 1], levels[fine].shape[-2:])
        levels = [self.norms[n](self.outputs[n](x)) for n, x in enumerate(levels)]
        return [*levels, levels[-1][..., ::2, ::2]]
