"""The self-supervised Retinex enhancer of Zhang et al. (2020), as used by Garg et al. (2021).

A dark picture is the product of reflectance and illumination, and the reflectance is the enhanced
picture. Training needs no bright pictures: brightness comes from histogram equalisation.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from tapetum.core.batch import Batch
from tapetum.core.classes import Category
from tapetum.core.ranks import per
from tapetum.models.enhancer.equalisation import equalised_maximum
from tapetum.models.enhancer.network import Decomposer
from tapetum.models.enhancer.settings import EnhancerSettings
from tapetum.models.metering import exposed
from tapetum.models.model import Model

EDGE_SHARPNESS = 10  # how quickly an edge in the reflectance frees the illumination to change
NOISE = 0.3  # the most that denoising takes from a pixel


class Enhancer(Model):
    settings: EnhancerSettings
    has_fixed_shapes = True

    def __init__(self, settings: EnhancerSettings, classes: Sequence[Category] = ()) -> None:
        super().__init__(settings, classes)
        self.network = Decomposer(settings.width)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        return self.enhance(batch)[1]

    def enhance(self, batch: Batch) -> tuple[Tensor, dict[str, Tensor]]:
        """The enhanced pictures, and their losses."""
        if self.settings.exposure:
            noisy, clean = self.expose(batch.images, batch.histograms)
            return clean, self.denoising_losses(noisy, clean, batch.valid)
        reflectance, illumination = self.decompose(batch.images)
        return reflectance, self.losses(batch, reflectance, illumination)

    def predict(self, images: Tensor, histograms: Tensor | None = None) -> Tensor:
        """Enhance (B, 3, H, W) pictures in [0, 1], or tiles of scenes with these histograms."""
        if self.settings.exposure:
            return self.expose(images, histograms)[1]
        return self.decompose(images)[0]

    def expose(self, images: Tensor, histograms: Tensor | None) -> tuple[Tensor, Tensor]:
        """Our own variant: the pictures lifted by one curve, and then less their noise."""
        assert self.settings.exposure
        noisy = exposed(images, histograms, self.settings.exposure)
        noise = self.network(noisy - 0.5)[:, :3].float()
        return noisy, (noisy - NOISE * noise.tanh()).clamp(0, 1)

    def denoising_losses(self, noisy: Tensor, clean: Tensor, valid: Tensor) -> dict[str, Tensor]:
        """Total variation against squared error, as in Rudin, Osher and Fatemi (1992)."""
        down, across = (_mean(clean.diff(dim=axis).abs(), _pairs(valid, axis)) for axis in (2, 3))
        return {
            "reconstruction": self.settings.reconstruction_weight
            * _mean((clean - noisy).square(), valid),
            "reflectance": self.settings.reflectance_weight * (down + across),
        }

    def decompose(self, images: Tensor) -> tuple[Tensor, Tensor]:
        """Return (B, 3, H, W) reflectance and (B, 1, H, W) illumination, float32 in [0, 1]."""
        logits = self.network(images).contiguous().float()
        reflectance, illumination = logits.sigmoid().split([3, 1], 1)
        return reflectance, illumination

    def losses(self, batch: Batch, reflectance: Tensor, illumination: Tensor) -> dict[str, Tensor]:
        """The four weighted terms for a decomposition of `batch.images`, over real pixels only."""
        valid = batch.valid
        reconstruction = _mean((reflectance * illumination - batch.images).abs(), valid)
        brightest = reflectance.amax(1, keepdim=True)
        equalisation = _mean((brightest - equalised_maximum(batch)).abs(), valid)

        red, green, blue = reflectance.split(1, 1)
        grey = 0.2989 * red + 0.587 * green + 0.114 * blue
        unevenness = noise = grey.new_zeros(())
        for axis in (2, 3):
            pairs = _pairs(valid, axis)
            edges = grey.diff(dim=axis).abs()
            steps = illumination.diff(dim=axis).abs()
            unevenness = unevenness + _mean(steps * torch.exp(-EDGE_SHARPNESS * edges), pairs)
            noise = noise + _mean(edges, pairs)

        return {
            "reconstruction": self.settings.reconstruction_weight * reconstruction,
            "equalisation": self.settings.equalisation_weight * equalisation,
            "illumination": self.settings.illumination_weight * unevenness,
            "reflectance": self.settings.reflectance_weight * noise,
        }


def _pairs(valid: Tensor, axis: int) -> Tensor:
    """Padding comes last, so a pair of neighbours is real if its second pixel is."""
    return valid.narrow(axis, 1, valid.shape[axis] - 1)


def _mean(values: Tensor, valid: Tensor) -> Tensor:
    """Average (B, C, H, W) values where a (B, 1, H, W) mask is true; 0 if it is nowhere true."""
    return per((values * valid).sum(), values.shape[1] * valid.sum())
