"""Which pictures of each batch a rank takes, in how many parts, and their loader."""

import copy
import os
import signal
import threading
from collections.abc import Iterator, Sequence
from itertools import islice

import torch
from torch.utils.data import DataLoader, Dataset

from tapetum.core import ranks
from tapetum.core.batch import RawBatch
from tapetum.core.hardware import Hardware
from tapetum.core.interruption import SIGNALS
from tapetum.models.model import Model

WORKERS_GRACE = 20  # seconds
HEADROOM = 0.8  # the share of a GPU's memory that a trial step may fill


class Feeder:
    """Batch `n` is the turns from `n * size` on, however it is split among ranks and parts."""

    def __init__(self, batches: Dataset[RawBatch], size: int, hardware: Hardware) -> None:
        self.batches, self.size, self.hardware = batches, size, hardware
        self.own = size // ranks.count()
        most = hardware.at_once or self.own
        self.choices = [n for n in range(1, self.own + 1) if self.own % n == 0]
        self.parts = next(n for n in self.choices if self.own // n <= most)

    def turns(self, step: int) -> list[Sequence[int]]:
        own = ranks.own_share(range(step * self.size, (step + 1) * self.size))
        each = self.own // self.parts
        return [own[first : first + each] for first in range(0, self.own, each)]

    def load(self, step: int) -> list[RawBatch]:
        return [self.batches[turns] for turns in self.turns(step)]

    def stream(self, steps: range) -> Iterator[list[RawBatch]]:
        """The same as `load`, made ahead of time by the workers."""
        loader = DataLoader(
            self.batches,
            batch_size=None,
            sampler=(turns for step in steps for turns in self.turns(step)),
            num_workers=self.hardware.workers,
            pin_memory=self.hardware.device == "cuda",
            worker_init_fn=_outlast_signals,
            generator=torch.Generator(),
        )
        loaded = iter(loader)
        for _ in steps:
            yield list(islice(loaded, self.parts))

    def split_to_fit(self, model: Model) -> None:
        """Take more parts until a trial pass, on a copy of the model, fits the GPU."""
        while self.parts < self.own and not self._fits(model):
            self.parts = self.choices[self.choices.index(self.parts) + 1]
        torch.cuda.empty_cache()

    def _fits(self, model: Model) -> bool:
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
        room = torch.cuda.mem_get_info()[0] + torch.cuda.memory_allocated()
        try:
            with self.hardware.autocast():
                losses = copy.deepcopy(model)(self.batches[self.turns(0)[0]].to("cuda"))
            torch.stack(list(losses.values())).sum().backward()
        except torch.OutOfMemoryError:
            return False
        return torch.cuda.max_memory_allocated() < HEADROOM * room


def _outlast_signals(_: int) -> None:
    """A signal to the whole job reaches the workers too, which must feed the step in hand."""

    def leave_soon(*_: object) -> None:
        timer = threading.Timer(WORKERS_GRACE, os._exit, [0])
        timer.daemon = True
        timer.start()

    for number in SIGNALS:
        signal.signal(number, leave_soon)
