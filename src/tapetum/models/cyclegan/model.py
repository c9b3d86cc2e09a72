"""CycleGAN (Zhu et al., 2017), which learns to darken pictures from unrelated dark photos."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.func import functional_call
from torch.nn import functional as F

from tapetum.core.batch import Batch
from tapetum.core.classes import Category
from tapetum.models.cyclegan.discriminator import PatchGAN
from tapetum.models.cyclegan.generator import STRIDE, GainGenerator, Generator
from tapetum.models.cyclegan.pool import Pool
from tapetum.models.cyclegan.settings import CycleGANSettings
from tapetum.models.model import Model


class CycleGAN(Model):
    settings: CycleGANSettings

    def __init__(self, settings: CycleGANSettings, classes: Sequence[Category] = ()) -> None:
        super().__init__(settings, classes)
        self.darken = _generator(settings)
        self.brighten = _generator(settings)
        width, norm = settings.discriminator_width, settings.discriminator_norm
        self.dark_discriminator = PatchGAN(width, norm)
        self.bright_discriminator = PatchGAN(width, norm)
        self.dark_pool = Pool(settings.pool_size)
        self.bright_pool = Pool(settings.pool_size)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """The losses of both players, on bright `batch.images` and dark `batch.night`.

        Each term reaches one player's weights only, so a single backward pass and one Adam make
        the paper's two updates.
        """
        if batch.night is None:
            raise ValueError("CycleGAN trains on batches that hold night pictures")
        if self.training and isinstance(self.darken, GainGenerator):
            assert isinstance(self.brighten, GainGenerator)
            self.darken.meter(batch.images, batch.night)
            self.brighten.meter(batch.night, batch.images)
        bright, dark = _signed(batch.images), _signed(batch.night)

        fake_dark = self.darken(bright)
        fake_bright, cycled_bright = self.brighten(torch.cat([dark, fake_dark])).chunk(2)
        cycled_dark = self.darken(fake_bright)

        cycle = F.l1_loss(cycled_bright, bright) + F.l1_loss(cycled_dark, dark)
        losses = {
            "dark_generator": _generator_loss(self.dark_discriminator, fake_dark),
            "bright_generator": _generator_loss(self.bright_discriminator, fake_bright),
            "cycle": self.settings.cycle_weight * cycle,
            "dark_discriminator": _discriminator_loss(
                self.dark_discriminator, dark, self.dark_pool.exchange(fake_dark)
            ),
            "bright_discriminator": _discriminator_loss(
                self.bright_discriminator, bright, self.bright_pool.exchange(fake_bright)
            ),
        }
        if self.settings.identity_weight:
            identity = F.l1_loss(self.darken(dark), dark) + F.l1_loss(self.brighten(bright), bright)
            losses["identity"] = self.settings.identity_weight * identity
        return losses

    def predict(self, images: Tensor) -> Tensor:
        """Darken (B, 3, H, W) pictures in [0, 1]."""
        height, width = images.shape[2:]
        # Reflection needs something to reflect, here and in the bottleneck: two pixels a side.
        smallest = 2 * STRIDE
        right, bottom = (max(-side % STRIDE, smallest - side) for side in (width, height))
        mode = "reflect" if min(height, width) >= smallest else "replicate"
        dark = self.darken(_signed(F.pad(images, (0, right, 0, bottom), mode=mode)))
        return (dark[:, :, :height, :width] + 1) / 2

    def memory(self) -> dict[str, list[Tensor]]:
        return {"dark_pool": self.dark_pool.fakes, "bright_pool": self.bright_pool.fakes}


def _generator(settings: CycleGANSettings) -> Generator | GainGenerator:
    if settings.max_correction is None:
        return Generator(settings.generator_width, settings.blocks)
    return GainGenerator(settings.generator_width, settings.blocks, settings.max_correction)


def _signed(images: Tensor) -> Tensor:
    """Take pictures from [0, 1] to [-1, 1], in the layout that convolves fastest."""
    return (2 * images - 1).contiguous(memory_format=torch.channels_last)


def _generator_loss(discriminator: nn.Module, fakes: Tensor) -> Tensor:
    """Least squares towards "real", through a discriminator whose weights get no gradient."""
    frozen = {name: weights.detach() for name, weights in discriminator.named_parameters()}
    return (functional_call(discriminator, frozen, fakes).float() - 1).square().mean()


def _discriminator_loss(discriminator: nn.Module, reals: Tensor, fakes: Tensor) -> Tensor:
    on_reals, on_fakes = discriminator(torch.cat([reals, fakes])).float().chunk(2)
    return ((on_reals - 1).square().mean() + on_fakes.square().mean()) / 2
