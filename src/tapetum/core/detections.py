"""What an instance model finds."""

from dataclasses import dataclass

from torch import Tensor


@dataclass
class Detections:
    """The objects found in one picture, best first."""

    boxes: Tensor  # (N, 4)
    scores: Tensor  # (N,)
    labels: Tensor  # (N,) long
    masks: Tensor  # (N, 28, 28) probabilities, each stretched over its box
