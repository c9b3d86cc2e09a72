"""The training loop of all four models.

A step is a function of the seed, its number and the checkpointed state, so a resumed run ends
with the weights of an unbroken one.
"""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import Dataset

from tapetum.core import ranks
from tapetum.core.batch import Batch, RawBatch
from tapetum.core.hardware import Hardware
from tapetum.core.interruption import Interrupted, deferring_signals
from tapetum.core.progress import progress
from tapetum.models.model import Model
from tapetum.training.checkpoint import Checkpoint
from tapetum.training.feeding import Feeder
from tapetum.training.history import History, Row, diverged
from tapetum.training.optimisation import make_optimizer, rate_factor
from tapetum.training.replay import Replay
from tapetum.training.settings import TrainingSettings

CURVE_ROWS = 100
MOST_UNREAD = 50  # steps whose losses have not been looked at


class Trainer:
    def __init__(
        self,
        model: Model,
        batches: Dataset[RawBatch],
        settings: TrainingSettings,
        hardware: Hardware,
    ) -> None:
        self.model, self.settings = model.train().place(hardware.device), settings
        self.hardware, self.feeder = hardware, Feeder(batches, settings.batch, hardware)
        if hardware.device == "cuda" and not hardware.at_once:
            self.feeder.split_to_fit(model)
        ranks.join(hardware.device)
        (self.feeder.parts,) = ranks.largest(self.feeder.parts)
        self.ddp = DistributedDataParallel(model) if ranks.count() > 1 else None
        self.optimizer = make_optimizer(model, settings, hardware.dtype)
        self.scaler = torch.GradScaler(hardware.device, enabled=hardware.dtype == torch.float16)
        self.trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.replays = hardware.device == "cuda" and model.has_fixed_shapes and ranks.count() == 1
        self.learn = Replay(self._learn) if self.replays else self._learn

    def fit(self, checkpoint_path: Path, log: Callable[[list[Row]], None]) -> list[Row]:
        """Train to the last step, from the checkpoint if there is one, and return the curve.

        `log` is given the curve so far whenever it grows.
        """
        checkpoint = Checkpoint(checkpoint_path, self.model, self.optimizer, self.scaler)
        history, steps = checkpoint.restore(), self.settings.steps
        stream = self.feeder.stream(range(history.step, steps))
        bar = progress(stream, "training", initial=history.step, total=steps, unit="step")
        with deferring_signals() as asked, bar:
            if ranks.rank() == 0:
                print(self._setting(history.step), flush=True)
            for parts in bar:
                history.add(self.step(history.step, parts))
                is_last = history.step == steps
                stops, is_due = ranks.largest(asked.is_set(), checkpoint.is_due())
                saves = stops or is_due or is_last
                ends_row = history.step % math.ceil(steps / CURVE_ROWS) == 0 or is_last
                if saves or ends_row or len(history.unread) == MOST_UNREAD:
                    history.read()
                if ends_row:
                    rate = self.settings.rate * rate_factor(history.step - 1, self.settings)
                    history.add_row(rate)
                    bar.set_postfix(loss=history.curve[-1]["loss"], refresh=False)
                if saves:
                    self._save(checkpoint, history)
                if stops:
                    raise Interrupted(f"Stopped after step {history.step:,} of {steps:,}.")
                if ends_row:
                    log(history.curve)
        self.model.eval()
        return history.curve

    def step(self, number: int, parts: Sequence[RawBatch]) -> dict[str, Tensor]:
        """Take step `number`, counted from 0, on the parts of a batch, and return its losses."""
        torch.manual_seed((self.settings.seed * 1_000_003 + number) * ranks.count() + ranks.rank())
        for group in self.optimizer.param_groups:
            group["lr"] = group["peak"] * rate_factor(number, self.settings)
        terms = []
        for part in parts:
            with self.ddp.no_sync() if self.ddp and part is not parts[-1] else nullcontext():
                losses = self.learn(part.to(self.hardware.device))
            terms.append(torch.stack(list(losses.values())))
        if self.settings.clip:
            self.scaler.unscale_(self.optimizer)
            torch.nn.utils.clip_grad_norm_(self.trained, self.settings.clip, foreach=True)
        self.scaler.step(self.optimizer)
        self.scaler.update()
        self.optimizer.zero_grad(set_to_none=not self.replays)
        return dict(zip(losses, torch.stack(terms).mean(0), strict=True))

    def _setting(self, done: int) -> str:
        hardware, parts = self.hardware, self.feeder.parts
        return (
            f"Training on {ranks.count()} × {hardware.device}"
            f", in {str(hardware.dtype).removeprefix('torch.')}"
            + f", each batch in {parts} parts" * (parts > 1)
            + f", from step {done:,}" * bool(done)
            + "."
        )

    def _learn(self, batch: Batch) -> dict[str, Tensor]:
        with self.hardware.autocast():
            losses = (self.ddp or self.model)(batch)
        self.scaler.scale(torch.stack(list(losses.values())).sum() / self.feeder.parts).backward()
        return {name: loss.detach() for name, loss in losses.items()}

    def _save(self, checkpoint: Checkpoint, history: History) -> None:
        if not torch.stack([parameter.isfinite().all() for parameter in self.trained]).all():
            raise diverged("A weight", history.step)
        checkpoint.save(history)
