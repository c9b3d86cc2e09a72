"""Layers with HTC's initialisation. All have a zero bias."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from torch import Tensor, nn

Layer = TypeVar("Layer", nn.Conv2d, nn.ConvTranspose2d, nn.Linear)
Fill = Callable[[Tensor], Tensor]
Norm = Callable[[int], nn.Module] | None

xavier: Fill = nn.init.xavier_uniform_
kaiming: Fill = partial(nn.init.kaiming_normal_, mode="fan_out", nonlinearity="relu")


def normal(deviation: float) -> Fill:
    return partial(nn.init.normal_, std=deviation)


def filled(layer: Layer, fill: Fill) -> Layer:
    fill(layer.weight)
    if layer.bias is not None:
        nn.init.zeros_(layer.bias)
    return layer


def conv(inputs: int, outputs: int, kernel: int, fill: Fill = kaiming) -> nn.Conv2d:
    return filled(nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2), fill)


def relu(width: int, norm: Norm) -> nn.Module:
    return nn.Sequential(norm(width), nn.ReLU(inplace=True)) if norm else nn.ReLU(inplace=True)


def conv_relus(
    width: int, kernel: int, depth: int = 1, norm: Norm = None, fill: Fill = kaiming
) -> nn.Sequential:
    pairs = ((conv(width, width, kernel, fill), relu(width, norm)) for _ in range(depth))
    return nn.Sequential(*(layer for pair in pairs for layer in pair))
