"""Settings of the training loop."""

from dataclasses import dataclass
from typing import Literal

from tapetum.core.settings import Settings, non_negative, positive, share


@dataclass(frozen=True)
class TrainingSettings(Settings):
    steps: int = positive(1000)
    batch: int = positive(4)
    seed: int = non_negative(0)

    optimizer: Literal["adamw", "muon", "sgd"] = "adamw"
    rate: float = positive(1e-3)
    backbone_rate: float = non_negative(1.0)  # a factor on `rate`
    enhancer_rate: float = non_negative(1.0)  # likewise, for the enhancer inside HTC
    betas: tuple[float, float] = (0.9, 0.999)  # SGD's momentum is the first
    weight_decay: float = non_negative(0.0)
    clip: float | None = positive(None)  # the gradient's largest norm

    # Points in the schedule are shares of `steps`, so that one number sets a run's length.
    warmup: float = share(0.0)
    decay: Literal["cosine", "linear", "none"] = "cosine"
    decay_from: float = share(0.0)
    tenths: tuple[float, ...] = ()  # at each of these the rate is divided by 10

    def __post_init__(self) -> None:
        if not all(0 <= value < 1 for value in self.betas + self.tenths):
            raise ValueError("`betas` and `tenths` must lie from 0 to just under 1")
