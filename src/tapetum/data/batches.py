"""Training batches. Batch `n` is a function of the seed and `n` alone, so resuming is exact."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from tapetum.core.batch import Batch, Objects
from tapetum.core.camera import darken_randomly
from tapetum.core.classes import IGNORE
from tapetum.core.tensors import to_tensor
from tapetum.data.crops import Crop, Cropper, decoded
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.pictures import Picture
from tapetum.data.settings import LABELS


class Source:
    """A dataset's training split, and how often it is drawn from, relative to others."""

    def __init__(self, dataset: Dataset, weight: float = 1) -> None:
        self.dataset, self.weight = dataset, weight
        self.is_bright = dataset.kind in LABELS.values() and not dataset.darkened
        by_class = defaultdict(list)
        for sample in dataset.train:
            for instance in sample.instances:
                if not instance.crowd:
                    by_class[instance.label].append((sample, instance))
        self.objects = list(by_class.values())

    def draw(
        self, seed: int, turn: int, focus: float, rng: np.random.Generator
    ) -> tuple[Sample, Instance | None]:
        """An object of a uniformly drawn class, or else this turn's sample of a shuffled epoch."""
        if self.objects and rng.random() < focus:
            of_class = self.objects[rng.integers(len(self.objects))]
            return of_class[rng.integers(len(of_class))]
        epoch, place = divmod(turn, len(self.dataset.train))
        return self.dataset.train[_shuffled(len(self.dataset.train), seed, epoch)[place]], None


@dataclass
class Batches(torch.utils.data.Dataset[Batch]):
    sources: Sequence[Source]
    cropper: Cropper
    size: int
    seed: int
    night: Source | None = None  # drawn beside the others, unpaired
    histograms: bool = False

    def __getitem__(self, step: int) -> Batch:
        turns = range(step * self.size, (step + 1) * self.size)
        samples, crops, images = zip(*(self._draw(self.sources, t, 0) for t in turns), strict=True)
        sizes = [crop.pixels.shape[:2] for crop in crops]
        full = self.cropper.settings.crop or np.max(sizes, 0).tolist()
        labels = _stack([torch.from_numpy(crop.labels) for crop in crops], full, IGNORE)
        batch = Batch(_stack(images, full, 0), sizes, labels.long(), list(map(_objects, crops)))
        if self.night:
            batch.night = _stack([self._draw([self.night], t, 1)[2] for t in turns], full, 0)
        if self.histograms:
            batch.histograms = torch.stack([_histogram(sample.picture) for sample in samples])
        return batch

    def _draw(
        self, sources: Sequence[Source], turn: int, stream: int
    ) -> tuple[Sample, Crop, Tensor]:
        settings, rng = self.cropper.settings, np.random.default_rng([self.seed, turn, stream])
        weights = np.array([source.weight for source in sources])
        source = sources[rng.choice(len(sources), p=weights / weights.sum())]
        sample, focus = source.draw(2 * self.seed + stream, turn, settings.focus, rng)
        crop = self.cropper(source.dataset, sample, focus, rng)
        image = to_tensor(crop.pixels)
        if source.is_bright and rng.random() < settings.camera:
            generator = torch.Generator().manual_seed(int(rng.integers(2**32)))
            image = darken_randomly(image, rng.uniform(0, settings.stops), generator)
        return sample, crop, image


@lru_cache(16)
def _shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)


@lru_cache(2**16)
def _histogram(picture: Picture) -> Tensor:
    largest = np.maximum.reduce(list(np.moveaxis(decoded(picture), -1, 0)))
    return torch.bincount(torch.from_numpy(largest).flatten(), minlength=256)


def _stack(maps: Sequence[Tensor], size: Sequence[int], fill: int) -> Tensor:
    return torch.stack(
        [F.pad(x, (0, size[1] - x.shape[-1], 0, size[0] - x.shape[-2]), value=fill) for x in maps]
    )


def _objects(crop: Crop) -> Objects:
    patches = [np.zeros(0, bool)] + [patch.ravel() for _, _, patch in crop.objects]
    return Objects(
        boxes=torch.tensor([box for _, box, _ in crop.objects], dtype=torch.float32).view(-1, 4),
        labels=torch.tensor([label for label, _, _ in crop.objects], dtype=torch.long),
        pixels=torch.from_numpy(np.concatenate(patches)),
    )
