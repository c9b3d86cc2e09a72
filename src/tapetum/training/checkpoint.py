"""All that a run needs to go on as if it had never stopped."""

import time
from dataclasses import asdict
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch

from tapetum.core import ranks
from tapetum.core.errors import UserError
from tapetum.core.files import flush, replacing
from tapetum.models.model import Model
from tapetum.training.history import History

LEAST_SECONDS = 30
MOST_COST = 0.02  # the share of the time that saving may take


class Checkpoint:
    """The caller sees to it that `path` belongs to one choice of settings, code and data."""

    def __init__(self, path: Path, model: Model, *others: Any) -> None:
        """`others` have a `state_dict`, as an optimiser does."""
        self.path, self.model, self.parts = path, model, (model, *others)
        self.due = time.monotonic() + LEAST_SECONDS

    def restore(self) -> History:
        if not self.path.exists():
            return History()
        try:
            saved = torch.load(self.path, map_location="cpu", weights_only=True)
        except (UnpicklingError, RuntimeError, EOFError) as error:
            raise UserError(f"{self.path} is not a checkpoint of ours. Delete it.") from error
        for part, state in zip(self.parts, saved["parts"], strict=True):
            if state:  # a gradient scaler has none in runs that needed no scaling
                part.load_state_dict(state)
        memory = saved["memories"][ranks.rank() % len(saved["memories"])]
        for name, tensors in self.model.memory().items():
            tensors[:] = memory[name]
        return History(**saved["history"])

    def is_due(self) -> bool:
        return time.monotonic() >= self.due

    def save(self, history: History) -> None:
        """All ranks call this, and the first writes."""
        started = time.monotonic()
        memory = {name: [x.cpu() for x in each] for name, each in self.model.memory().items()}
        state = {"memories": ranks.gather(memory), "history": asdict(history)}
        if ranks.rank() == 0:
            self._write(state | {"parts": [part.state_dict() for part in self.parts]})
        ranks.largest(0)  # no rank leaves before it is written
        now = time.monotonic()
        self.due = now + max(LEAST_SECONDS, (now - started) / MOST_COST)

    def _write(self, state: dict[str, Any]) -> None:
        with replacing(self.path) as draft:
            try:
                torch.save(state, draft)
            except RuntimeError as error:  # PyTorch's word for a failed write
                raise UserError(
                    f"Cannot write {self.path}. Free some disk space, and run again."
                ) from error
            flush(draft)
