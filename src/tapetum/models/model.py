"""What the training loop, the model file and inference ask of every model."""

from collections.abc import Sequence
from typing import Any, Self

import torch
from torch import Tensor, nn

from tapetum.core.batch import Batch
from tapetum.core.classes import Category


class Model(nn.Module):
    """Built from its settings and classes alone, with random weights and no download."""

    has_fixed_shapes = False
    """Whether, on a GPU, a batch's shapes alone decide what `forward` runs, so it replays."""

    def __init__(self, settings: Any, classes: Sequence[Category] = ()) -> None:
        super().__init__()
        self.settings = settings
        self.classes = tuple(classes)

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """Return the named, weighted float32 losses whose sum is minimised."""
        raise NotImplementedError

    def predict(self, images: Tensor) -> Any:
        """Run on (B, 3, H, W) RGB pictures in [0, 1], of any size."""
        raise NotImplementedError

    def memory(self) -> dict[str, list[Tensor]]:
        """The live lists that training fills: a checkpoint holds them, a model file does not."""
        return {}

    def class_layers(self) -> dict[str, int]:
        """The layers with an output for each class, and the row of the first class in each."""
        return {}

    def place(self, device: str) -> Self:
        """Move to a device, in the memory layout that convolutions run fastest in."""
        return self.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
