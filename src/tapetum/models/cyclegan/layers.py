"""What the generators and discriminators share."""

from torch import nn


def instance_norm(channels: int) -> nn.Module:
    """Equal to `nn.InstanceNorm2d`, but keeps the channels-last layout and so is faster."""
    return nn.GroupNorm(channels, channels, affine=False)


def initialise(network: nn.Module) -> None:
    """Draw weights from N(0, 0.02²), and zero the biases."""
    for weights in network.parameters():
        if weights.ndim > 1:
            nn.init.normal_(weights, std=0.02)
        else:
            nn.init.zeros_(weights)
