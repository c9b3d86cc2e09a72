"""The training loop of all four models.

A step is a function of the seed, its number and the checkpointed state, so a resumed run ends
with the weights of an unbroken one.
"""

import math
from collections.abc import Callable
from pathlib import Path
from statistics import fmean
from typing import Any

import torch
from lightning.fabric import Fabric
from lightning.fabric.plugins import MixedPrecision, Precision
from torch.utils.data import DataLoader, Dataset

from tapetum.core.batch import Batch
from tapetum.core.errors import UserError
from tapetum.core.hardware import Hardware
from tapetum.core.progress import progress
from tapetum.models.model import Model
from tapetum.training.checkpoint import Checkpoint, History, Row
from tapetum.training.optimisation import make_optimizer, rate_factor
from tapetum.training.settings import TrainingSettings

CURVE_ROWS = 100


class _Mixed(MixedPrecision):
    def convert_input(self, data: Any) -> Any:
        """Fabric would round the batch to 16 bits, and with it box corners and dark levels."""
        return data


class Trainer:
    def __init__(
        self, model: Model, batches: Dataset[Batch], settings: TrainingSettings, hardware: Hardware
    ) -> None:
        self.model, self.batches, self.settings, self.hardware = model, batches, settings, hardware
        precision = Precision()
        if hardware.dtype != torch.float32:
            is_half = hardware.dtype == torch.float16
            precision = _Mixed("16-mixed" if is_half else "bf16-mixed", hardware.device)
        self.scaler = getattr(precision, "scaler", None) or torch.GradScaler(enabled=False)
        self.fabric = Fabric(accelerator=hardware.device, devices=1, plugins=precision)
        model.train().place(hardware.device)
        self.forward, self.optimizer = self.fabric.setup(model, make_optimizer(model, settings))

    def fit(self, checkpoint_path: Path, log: Callable[[list[Row]], None]) -> list[Row]:
        """Train to the last step, from the checkpoint if there is one, and return the curve.

        `log` is given the curve so far whenever it grows.
        """
        checkpoint = Checkpoint(checkpoint_path, self.model, self.optimizer, self.scaler)
        history, steps = checkpoint.restore(), self.settings.steps
        loader = DataLoader(
            self.batches,
            batch_size=None,
            sampler=range(history.step, steps),
            num_workers=self.hardware.workers,
            generator=torch.Generator(),
        )
        bar = progress(loader, "training", initial=history.step, total=steps, unit="step")
        for batch in bar:
            history.recent.append(self.step(history.step, batch))
            history.step += 1
            if history.step % math.ceil(steps / CURVE_ROWS) == 0 or history.step == steps:
                self._add_row(history)
                bar.set_postfix(loss=history.curve[-1]["loss"], refresh=False)
                log(history.curve)
            if checkpoint.is_due() or history.step == steps:
                if not all(parameter.isfinite().all() for parameter in self.model.parameters()):
                    raise _diverged("A weight", history.step)
                checkpoint.save(history)
        self.model.eval()
        return history.curve

    def step(self, number: int, batch: Batch) -> Row:
        """Take step `number`, counted from 0, and return its losses."""
        torch.manual_seed(self.settings.seed * 1_000_003 + number)
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_factor(number, self.settings)
        losses = self.forward(self.fabric.to_device(batch))
        terms = torch.stack(list(losses.values()))
        self.fabric.backward(terms.sum())
        values = dict(zip(losses, terms.tolist(), strict=True))
        for name, value in values.items():
            if not math.isfinite(value):
                raise _diverged(f"The loss {name!r}", number + 1)
        if self.settings.clip:
            self.scaler.unscale_(self.optimizer.optimizer)
            torch.nn.utils.clip_grad_norm_(
                self.model.parameters(), self.settings.clip, foreach=True
            )
        self.optimizer.step()
        self.optimizer.zero_grad()
        return values

    def _add_row(self, history: History) -> None:
        means = {name: fmean(row[name] for row in history.recent) for name in history.recent[0]}
        rate = self.settings.rate * rate_factor(history.step - 1, self.settings)
        history.curve.append(
            {"step": history.step, "loss": sum(means.values()), **means, "rate": rate}
        )
        history.recent.clear()


def _diverged(what: str, step: int) -> UserError:
    return UserError(f"{what} is not finite at step {step}. Lower `training.rate`, or set `clip`.")
