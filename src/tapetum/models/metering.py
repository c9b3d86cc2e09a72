"""Lift dark pictures along one curve, whose highlights roll off to white."""

import torch
from torch import Tensor

LEVEL = 0.35  # the mean at which a backbone is shown dark pictures
ROUNDS = 2  # the first gain falls short where there are lamps

DIM, MOOD, BRIGHTEST = 0.07, 0.16, 0.6  # see `exposed`


def metered(images: Tensor) -> Tensor:
    """Lift (B, 3, H, W) pictures to a mean near `LEVEL`. Black, as in padding, does not count."""
    values = images.detach().flatten(1)
    counts = (images.amax(1, keepdim=True) > 0).expand_as(images).flatten(1)
    return _lifted(images, _gain(values, counts, LEVEL))


def exposed(images: Tensor, histograms: Tensor | None, exposure: float) -> Tensor:
    """Lift pictures for the eye, by their largest channel, or by its (B, 256) histograms.

    A picture of mean `DIM` is taken to `exposure`, and darker scenes stay a little darker.
    """
    if histograms is None:
        values = images.detach().amax(1).flatten(1)
    else:
        values = (torch.arange(256, device=images.device) / 255).expand_as(histograms)
    counts = (values > 0) * (1 if histograms is None else histograms)
    level = (exposure * (_mean(values, counts) / DIM) ** MOOD).clamp(max=max(exposure, BRIGHTEST))
    return _lifted(images, _gain(values, counts, level, 2 * ROUNDS))


def _lifted(values: Tensor, gain: Tensor) -> Tensor:
    """`gain` is (B, 1)."""
    gain = gain.view(-1, *[1] * (values.ndim - 1))
    return gain * values / (1 + (gain - 1) * values)


def _gain(values: Tensor, counts: Tensor, level: Tensor | float, rounds: int = ROUNDS) -> Tensor:
    gain = torch.ones_like(values[:, :1])
    for done in range(rounds):
        mean = _mean(_lifted(values, gain) if done else values, counts)
        gain = (gain * level / (1 - level) * (1 - mean) / mean).clamp(min=1)
    return gain


def _mean(values: Tensor, counts: Tensor) -> Tensor:
    total = (values * counts).sum(1, keepdim=True)
    return (total / counts.sum(1, keepdim=True).clamp(min=1)).clamp(min=1 / 255)
