"""Tapetum's full-size models on made-up input, with random weights. It runs on a bare GPU worker.

The input is that of the peers' scripts: noise, with rectangles for objects and blocks for classes.
"""

import statistics
import time

import numpy as np
import torch
from torch.nn import functional as F

from tapetum.core.batch import Batch, Objects, RawBatch
from tapetum.core.classes import Category
from tapetum.core.hardware import Hardware
from tapetum.models.backbone_settings import BackboneSettings
from tapetum.models.kinds import model_class, settings_class
from tapetum.training.loop import Trainer
from tapetum.training.settings import TrainingSettings

SWIN_OPTIONS = {"drop_path_rate": 0.3, "always_partition": True}
SWIN_B = BackboneSettings("swin_base_patch4_window12_384", False, SWIN_OPTIONS)
CLASS_COUNTS = {"htc": 15, "nightformer": 19}
TRAINING = {  # at a rate so small that every step does the same work
    "htc": {"optimizer": "sgd", "weight_decay": 1e-4, "clip": 35},
    "nightformer": {"backbone_rate": 0.1, "weight_decay": 0.05, "clip": 0.01},
}


def build(kind, **settings):
    torch.manual_seed(0)
    classes = [Category(n, str(n)) for n in range(CLASS_COUNTS.get(kind, 0))]
    return model_class(kind)(settings_class(kind)(**settings), classes)


def noise(height, width, count=1):
    pixels = np.random.default_rng(0).integers(0, 256, (count, height, width, 3), np.uint8)
    return Batch(torch.from_numpy(pixels), torch.tensor([[height, width]] * count))


def rectangles(count, side=800):
    """Objects whose sides are 2% to 10% of the picture's."""
    batch, rng = noise(side, side), np.random.default_rng(0)
    sides = rng.integers(side // 50, side // 10, (count, 2))
    corners = rng.integers(0, side - sides)
    boxes, labels = np.hstack([corners, corners + sides]), rng.integers(0, 15, count)
    batch.labels = torch.zeros(1, side, side, dtype=torch.uint8)
    for (x1, y1, x2, y2), label in zip(boxes, labels, strict=True):
        batch.labels[0, y1:y2, x1:x2] = label + 1
    batch.objects = Objects(
        torch.from_numpy(boxes).float(),
        torch.from_numpy(labels),
        torch.zeros(count, dtype=torch.long),
        torch.ones(sides.prod(1).sum(), dtype=torch.bool),
    )
    return batch


def blocks(count=1, size=(512, 1024)):
    batch, generator = noise(*size, count), torch.Generator().manual_seed(0)
    cells = torch.randint(19, (count, 1, 8, 16), generator=generator, dtype=torch.uint8)
    batch.labels = F.interpolate(cells, size)[:, 0]
    return batch


def day_and_night(side):
    batch = noise(side, side)
    batch.night = batch.images.flip(1) // 8
    return batch


class Repeated(torch.utils.data.Dataset):
    def __init__(self, batch):
        self.batch = batch

    def __getitem__(self, turns):
        return RawBatch(self.batch, {})


def training_step(kind, batch, **settings):
    """A whole step of the product's own trainer, from the 8-bit batch to the optimiser."""
    training = TrainingSettings(batch=len(batch.images), rate=1e-6, **TRAINING.get(kind, {}))
    trainer = Trainer(build(kind, **settings), Repeated(batch), training, Hardware.detect())
    parts = trainer.feeder.load(0)
    if trainer.hardware.device == "cuda":
        parts = [part.pin_memory() for part in parts]
    return lambda: trainer.step(0, parts)


def seconds(call, repeats, warm_ups=1):
    """The median time of a call. A GPU's calls are timed ten at once, as training queues them."""
    on_gpu = Hardware.detect().device == "cuda"
    together, times = 10 if on_gpu else 1, []
    for _ in range(warm_ups + repeats):
        started = time.perf_counter()
        for _ in range(together):
            call()
        if on_gpu:
            torch.cuda.synchronize()
        times.append((time.perf_counter() - started) / together)
    return statistics.median(times[warm_ups:])
