"""A run's losses. They are read from the device in bulk, since reading makes the host wait."""

import math
from dataclasses import dataclass, field
from statistics import fmean

import torch
from torch import Tensor

from tapetum.core import ranks
from tapetum.core.errors import UserError

Row = dict[str, float]


@dataclass
class History:
    step: int = 0  # how many are done
    curve: list[Row] = field(default_factory=list)  # mean losses, a row every few steps
    recent: list[Row] = field(default_factory=list)  # each step's losses since the last row
    unread: list[dict[str, Tensor]] = field(default_factory=list)

    def add(self, losses: dict[str, Tensor]) -> None:
        self.step += 1
        self.unread.append(losses)

    def read(self) -> None:
        """Average the new losses over the ranks, and stop at the first that is not finite."""
        table = torch.stack([torch.stack(list(losses.values())) for losses in self.unread])
        for step, values in enumerate(ranks.average(table).tolist(), self.step - len(table) + 1):
            self.recent.append(dict(zip(self.unread[0], values, strict=True)))
            for name, value in self.recent[-1].items():
                if not math.isfinite(value):
                    raise diverged(f"The loss {name!r}", step)
        self.unread.clear()

    def add_row(self, rate: float) -> None:
        means = {name: fmean(row[name] for row in self.recent) for name in self.recent[0]}
        self.curve.append({"step": self.step, "loss": sum(means.values()), **means, "rate": rate})
        self.recent.clear()


def diverged(what: str, step: int) -> UserError:
    return UserError(f"{what} is not finite at step {step}. Lower `training.rate`, or set `clip`.")
