"""What the generators and discriminators share."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class InstanceNorm(nn.Module):
    """Equal to `nn.InstanceNorm2d`, but keeps the channels-last layout and so is faster."""

    def forward(self, features: Tensor) -> Tensor:
        # A float32 weight keeps the statistics in float32, without which flat pictures go wrong.
        ones = torch.ones(features.shape[1], device=features.device)
        alone = [F.batch_norm(each, None, None, ones, training=True) for each in features.split(1)]
        return torch.cat(alone) if len(alone) > 1 else alone[0]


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
