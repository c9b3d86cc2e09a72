"""The 70×70 PatchGAN of Isola et al. (2017)."""

from torch import nn

from tapetum.models.cyclegan.layers import InstanceNorm, initialise


class PatchGAN(nn.Sequential):
    """Maps (B, 3, H, W) pictures in [-1, 1] to (B, 1, H / 8 - 2, W / 8 - 2) scores: 1 is real."""

    def __init__(self, width: int, norm: bool = True) -> None:
        super().__init__(nn.Conv2d(3, width, 4, 2, padding=1), nn.LeakyReLU(0.2, inplace=True))
        for stride in (2, 2, 1):
            self.append(nn.Conv2d(width, 2 * width, 4, stride, padding=1))
            width *= 2
            if norm:
                self.append(InstanceNorm())
            self.append(nn.LeakyReLU(0.2, inplace=True))
        self.append(nn.Conv2d(width, 1, 4, padding=1))
        initialise(self)
