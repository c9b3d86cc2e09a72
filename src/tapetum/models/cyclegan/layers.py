"""What the generators and discriminators share."""

from torch import Tensor, nn


class InstanceNorm(nn.GroupNorm):
    """Equal to `nn.InstanceNorm2d`, but keeps the channels-last layout and so is faster."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, affine=False)

    def forward(self, features: Tensor) -> Tensor:
        # In this layout the variance is E[x²] - E[x]², which on dark, flat pictures rounds to
        # nonsense unless they are centred first.
        return super().forward(centred(features))


def centred(maps: Tensor) -> Tensor:
    """Take from (B, C, H, W) maps the mean of each."""
    return maps - maps.mean((2, 3), keepdim=True)


def initialise(network: nn.Module) -> None:
    """Draw weights from N(0, 0.02²), and zero the biases."""
    for weights in network.parameters():
        if weights.ndim > 1:
            nn.init.normal_(weights, std=0.02)
        else:
            nn.init.zeros_(weights)
