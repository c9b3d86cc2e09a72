"""Training batches. The picture of turn `n` is a function of the seed and `n` alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tapetum.core.batch import Batch, Objects, RawBatch
from tapetum.core.classes import IGNORE
from tapetum.core.tensors import histogram
from tapetum.data.crops import Crop, Cropper, decoded
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.pictures import Picture
from tapetum.data.settings import LABELS
from tapetum.data.spots import Point, spots_by_class


class Source:
    """A dataset's training split, and how often it is drawn from, relative to others."""

    def __init__(self, dataset: Dataset, weight: float = 1, focus: float = 0) -> None:
        """A share `focus` of the draws is a spot of a uniformly drawn class."""
        self.dataset, self.weight, self.focus = dataset, weight, focus
        self.is_bright = dataset.kind in LABELS.values() and not dataset.darkened
        self.spots = spots_by_class(dataset) if focus else []

    def draw(self, seed: int, turn: int, rng: np.random.Generator) -> tuple[Sample, Point | None]:
        """A spot, or else this turn's sample of a shuffled epoch."""
        if self.spots and rng.random() < self.focus:
            of_class = self.spots[rng.integers(len(self.spots))]
            return of_class[rng.integers(len(of_class))]
        epoch, place = divmod(turn, len(self.dataset.train))
        return self.dataset.train[_shuffled(len(self.dataset.train), seed, epoch)[place]], None


class Drawn(NamedTuple):
    sample: Sample
    crop: Crop
    shot: tuple[float, int] | None  # the stops and the seed, if the camera is to darken it


@dataclass
class Batches(torch.utils.data.Dataset[RawBatch]):
    sources: Sequence[Source]
    cropper: Cropper
    seed: int
    night: Source | None = None  # drawn beside the others, unpaired
    histograms: bool = False

    def __getitem__(self, turns: Sequence[int]) -> RawBatch:
        drawn = [self._draw(self.sources, turn, 0) for turn in turns]
        crops = [each.crop for each in drawn]
        sizes = torch.tensor([crop.pixels.shape[:2] for crop in crops])
        full = self.cropper.settings.crop or sizes.amax(0).tolist()
        batch = Batch(_stack([crop.pixels for crop in crops], full, 0), sizes)
        if labels := [crop.labels for crop in crops if crop.labels is not None]:
            batch.labels = _stack(labels, full, IGNORE)
        if crops[0].objects is not None:
            batch.objects = _objects(crops)
        if self.night:
            nights = [self._draw([self.night], turn, 1).crop.pixels for turn in turns]
            batch.night = _stack(nights, full, 0)
        if self.histograms:
            batch.histograms = torch.stack([_histogram(each.sample.picture) for each in drawn])
        return RawBatch(batch, {place: each.shot for place, each in enumerate(drawn) if each.shot})

    def _draw(self, sources: Sequence[Source], turn: int, stream: int) -> Drawn:
        settings, rng = self.cropper.settings, np.random.default_rng([self.seed, turn, stream])
        weights = np.array([source.weight for source in sources])
        source = sources[rng.choice(len(sources), p=weights / weights.sum())]
        sample, focus = source.draw(2 * self.seed + stream, turn, rng)
        crop = self.cropper(source.dataset, sample, focus, rng)
        if source.is_bright and rng.random() < settings.camera:
            return Drawn(sample, crop, (rng.uniform(0, settings.stops), int(rng.integers(2**32))))
        return Drawn(sample, crop, None)


@lru_cache(16)
def _shuffled(count: int, seed: int, epoch: int) -> np.ndarray:
    return np.random.default_rng([seed, epoch]).permutation(count)


@lru_cache(2**16)
def _histogram(picture: Picture) -> Tensor:
    return histogram(decoded(picture, False, 1))


def _stack(maps: Sequence[np.ndarray], size: Sequence[int], fill: int) -> Tensor:
    stacked = np.full((len(maps), *size, *maps[0].shape[2:]), fill, np.uint8)
    for padded, each in zip(stacked, maps, strict=True):
        padded[: each.shape[0], : each.shape[1]] = each
    return torch.from_numpy(stacked)


def _objects(crops: Sequence[Crop]) -> Objects:
    rows = [(picture, *each) for picture, crop in enumerate(crops) for each in crop.objects or ()]
    padding = (0, 0, (0, 0, 0, 0), np.zeros(1, bool))
    pictures, labels, boxes, patches = zip(*(rows or [padding]), strict=True)
    return Objects(
        torch.tensor(boxes, dtype=torch.float32),
        torch.tensor(labels),
        torch.tensor(pictures),
        torch.from_numpy(np.concatenate([patch.ravel() for patch in patches])),
    )
