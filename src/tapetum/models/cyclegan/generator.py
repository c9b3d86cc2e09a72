"""The generators. Both map (B, 3, H, W) pictures in [-1, 1] to others, H and W multiples of 4."""

import torch
from torch import Tensor, nn

from tapetum.core.ranks import average
from tapetum.models.cyclegan.layers import InstanceNorm, centred, initialise

Norm = type[nn.Module]
STRIDE = 4


class ResidualBlock(nn.Module):
    def __init__(self, channels: int, norm: Norm) -> None:
        super().__init__()
        self.branch = nn.Sequential(
            nn.Conv2d(channels, channels, 3, padding=1, padding_mode="reflect"),
            norm(),
            nn.ReLU(inplace=True),
            nn.Conv2d(channels, channels, 3, padding=1, padding_mode="reflect"),
            norm(),
        )

    def forward(self, features: Tensor) -> Tensor:
        return features + self.branch(features)


def resnet(width: int, blocks: int, norm: Norm) -> nn.Sequential:
    """The network of Johnson et al. (2016): down to a quarter of the size, residual blocks, up."""

    def stage(conv: nn.Conv2d | nn.ConvTranspose2d) -> nn.Module:
        return nn.Sequential(conv, norm(), nn.ReLU(inplace=True))

    return nn.Sequential(
        stage(nn.Conv2d(3, width, 7, padding=3, padding_mode="reflect")),
        stage(nn.Conv2d(width, 2 * width, 3, stride=2, padding=1)),
        stage(nn.Conv2d(2 * width, 4 * width, 3, stride=2, padding=1)),
        *(ResidualBlock(4 * width, norm) for _ in range(blocks)),
        stage(nn.ConvTranspose2d(4 * width, 2 * width, 3, stride=2, padding=1, output_padding=1)),
        stage(nn.ConvTranspose2d(2 * width, width, 3, stride=2, padding=1, output_padding=1)),
        nn.Conv2d(width, 3, 7, padding=3, padding_mode="reflect"),
    )


class Generator(nn.Module):
    """The paper's generator, which paints the whole picture anew."""

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.network = resnet(width, blocks, InstanceNorm)
        initialise(self)

    def forward(self, images: Tensor) -> Tensor:
        # The first norm removes the mean anyway. Doing so here keeps dark detail in 16 bits.
        return self.network(centred(images)).float().tanh()


class GainGenerator(nn.Module):
    """Changes a picture's exposure, and learns a bounded correction for each pixel and channel.

    The exposure is the ratio of the two domains' mean levels. Without instance norm the network
    sees true brightness, and treats a whole scene as it treated the crops.
    """

    levels: Tensor  # (2,): the summed mean levels of all source and target batches so far

    def __init__(self, width: int, blocks: int, max_correction: float) -> None:
        super().__init__()
        self.network = resnet(width, blocks, nn.Identity)
        self.max_correction = max_correction
        self.register_buffer("levels", torch.full((2,), 1e-3))
        # Without norms, the paper's small weights would let the signal die out on its way through.
        for name, weights in self.named_parameters():
            if name.endswith("weight"):
                nn.init.kaiming_normal_(weights)
        for weights in self.network[-1].parameters():
            nn.init.zeros_(weights)  # start with no correction

    def meter(self, source: Tensor, target: Tensor) -> None:
        """Count a batch of each domain, in [0, 1], towards the exposure."""
        self.levels += average(torch.stack([source.mean(), target.mean()]))

    def forward(self, images: Tensor) -> Tensor:
        correction = self.max_correction ** self.network(images).float().tanh()
        gain = self.levels[1] / self.levels[0] * correction
        return ((images + 1) * gain - 1).clamp(max=1)
