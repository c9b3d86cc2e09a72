"""Texture pictures: a scene's structure without its exposure (Eqs. 1 to 4, and the ablations).

Each maps (B, 3, H, W) pictures to (B, 3, H, W) with mean 0 and deviation 1, or to 0 if flat.
"""

import math

import torch
from torch import Tensor
from torch.nn import functional as F

from tapetum.core.tensors import constant

FLOOR = 1e-6
CANNY_SIGMA = 1.4
CANNY_STRONG_SHARE = 0.1  # of pixels: the high threshold is the 90th percentile
CANNY_LOW_RATIO = 0.4
CANNY_REACH = 32  # pixels along a weak edge; a fixed count needs no GPU sync, and exports


def fourier(images: Tensor) -> Tensor:
    """Keep each channel's Fourier phase, and set every amplitude to 1."""
    centred = images - images.mean((2, 3), keepdim=True)
    spectrum = torch.view_as_real(torch.fft.fft2(centred, norm="ortho"))  # (B, 3, H, W, 2)
    spectrum[:, :, 0, 0] = 0
    amplitude = torch.sqrt(spectrum[..., :1] ** 2 + spectrum[..., 1:] ** 2)
    phase = spectrum / amplitude.clamp(min=FLOOR)  # the floor keeps empty frequencies empty
    return torch.fft.ifft2(torch.view_as_complex(phase), norm="ortho").real


def sobel(images: Tensor) -> Tensor:
    """The magnitude of each channel's gradient."""
    down, across = _gradients(images)
    return _standardise(torch.sqrt(down**2 + across**2))


def canny(images: Tensor) -> Tensor:
    """Thin edges of the grey picture, with thresholds that follow its contrast."""
    luma = constant((0.299, 0.587, 0.114), images.device).view(3, 1, 1)
    down, across = _gradients(_blur((images * luma).sum(1, keepdim=True)))
    magnitude = torch.sqrt(down**2 + across**2)  # (B, 1, H, W)
    count = math.ceil(CANNY_STRONG_SHARE * images.shape[2] * images.shape[3])
    high = magnitude.flatten(1).topk(count).values[:, -1].view(-1, 1, 1, 1).clamp(min=FLOOR)
    weak = _ridges(magnitude, down, across) & (magnitude >= CANNY_LOW_RATIO * high)
    edges = weak & (magnitude >= high)
    for _ in range(CANNY_REACH):
        edges = weak & _dilate(edges)
    return _standardise(edges.float()).expand_as(images)


TEXTURES = {"fourier": fourier, "sobel": sobel, "canny": canny}


@torch.no_grad()
def texture_picture(kind: str, images: Tensor, valid: Tensor | None = None) -> Tensor:
    """The float32 texture of pictures whose real pixels a (B, 1, H, W) `valid` may mark."""
    with torch.autocast(images.device.type, enabled=False):
        images = images.float().contiguous()
        if valid is None:
            return TEXTURES[kind](images)
        # Black padding would be the strongest edge, and would bring the exposure back.
        mean = (images * valid).sum((2, 3), keepdim=True) / valid.sum((2, 3), keepdim=True)
        return TEXTURES[kind](torch.where(valid, images, mean)) * valid


def _standardise(maps: Tensor) -> Tensor:
    centred = maps - maps.mean((1, 2, 3), keepdim=True)
    return centred / centred.square().mean((1, 2, 3), keepdim=True).sqrt().clamp(min=FLOOR)


def _blur(grey: Tensor) -> Tensor:
    radius = round(3 * CANNY_SIGMA)
    offsets = torch.arange(-radius, radius + 1, device=grey.device)
    taps = torch.softmax(-((offsets / CANNY_SIGMA) ** 2) / 2, 0)
    padded = F.pad(grey, (radius,) * 4, mode="replicate")
    return F.conv2d(F.conv2d(padded, taps.view(1, 1, -1, 1)), taps.view(1, 1, 1, -1))


def _gradients(maps: Tensor) -> tuple[Tensor, Tensor]:
    """Sobel's 3×3 derivatives of (B, C, H, W) maps, downwards and to the right."""
    padded = F.pad(maps, (1, 1, 1, 1), mode="replicate")
    down = padded[:, :, 2:] - padded[:, :, :-2]
    across = padded[..., 2:] - padded[..., :-2]
    return (
        down[..., :-2] + 2 * down[..., 1:-1] + down[..., 2:],
        across[:, :, :-2] + 2 * across[:, :, 1:-1] + across[:, :, 2:],
    )


def _ridges(magnitude: Tensor, down: Tensor, across: Tensor) -> Tensor:
    """Where the magnitude peaks along the gradient, whose direction is rounded to 45 degrees."""
    height, width = magnitude.shape[2:]
    padded = F.pad(magnitude, (1, 1, 1, 1))

    def peaks(row: int, column: int) -> Tensor:
        behind = padded[:, :, 1 - row :, 1 - column :][:, :, :height, :width]
        ahead = padded[:, :, 1 + row :, 1 + column :][:, :, :height, :width]
        return (magnitude > behind) & (magnitude >= ahead)

    slope = math.tan(math.pi / 8)
    ridges = torch.where(down * across > 0, peaks(1, 1), peaks(1, -1))
    ridges = torch.where(down.abs() <= slope * across.abs(), peaks(0, 1), ridges)
    return torch.where(across.abs() < slope * down.abs(), peaks(1, 0), ridges)


def _dilate(marks: Tensor) -> Tensor:
    padded = F.pad(marks, (1, 1, 1, 1))
    rows = padded[:, :, :-2] | padded[:, :, 1:-1] | padded[:, :, 2:]
    return rows[..., :-2] | rows[..., 1:-1] | rows[..., 2:]
