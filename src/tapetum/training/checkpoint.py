"""All that a run needs to go on as if it had never stopped."""

import time
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from tapetum.core.files import replacing
from tapetum.models.model import Model

LEAST_SECONDS = 30
MOST_COST = 0.02  # the share of the time that saving may take

Row = dict[str, float]


@dataclass
class History:
    step: int = 0  # how many are done
    curve: list[Row] = field(default_factory=list)  # mean losses, a row every few steps
    recent: list[Row] = field(default_factory=list)  # each step's losses since the last row


class Checkpoint:
    """The caller sees to it that `path` belongs to one choice of settings, code and data."""

    def __init__(self, path: Path, model: Model, *others: Any) -> None:
        """`others` have a `state_dict`, as an optimiser does."""
        self.path, self.model, self.parts = path, model, (model, *others)
        self.due = time.monotonic() + LEAST_SECONDS

    def restore(self) -> History:
        if not self.path.exists():
            return History()
        saved = torch.load(self.path, map_location="cpu", weights_only=True)
        for part, state in zip(self.parts, saved["parts"], strict=True):
            if state:  # a gradient scaler has none in runs that needed no scaling
                part.load_state_dict(state)
        for name, tensors in self.model.memory().items():
            tensors[:] = saved["memory"][name]
        return History(**saved["history"])

    def is_due(self) -> bool:
        return time.monotonic() >= self.due

    def save(self, history: History) -> None:
        started = time.monotonic()
        parts = [part.state_dict() for part in self.parts]
        with replacing(self.path) as draft:
            torch.save(
                {"parts": parts, "memory": self.model.memory(), "history": asdict(history)}, draft
            )
        now = time.monotonic()
        self.due = now + max(LEAST_SECONDS, (now - started) / MOST_COST)
