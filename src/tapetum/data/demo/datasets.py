"""The demo's three datasets."""

from dataclasses import replace

import numpy as np
import torch

from tapetum.core.camera import darken_randomly
from tapetum.core.classes import Category
from tapetum.core.tensors import to_pixels, to_tensor
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.demo import aerial, street
from tapetum.data.mask import Mask
from tapetum.data.pictures import Rendered
from tapetum.data.settings import DatasetKind, GeneratorSettings


def generate(kind: DatasetKind, settings: GeneratorSettings) -> Dataset:
    """Aerial scenes with instances, street scenes with masks, or unlabelled night photos."""
    draw, classes = {
        "instances": (_aerial, enumerate(aerial.CLASSES, 1)),
        "masks": (_street, enumerate(street.CLASSES)),
        "photos": (_night, enumerate(())),
    }[kind]
    train, val = (
        tuple(
            draw(
                f"{split}_{n:04}.png",
                np.random.default_rng([settings.seed, n, *kind.encode(), *split.encode()]),
            )
            for n in range(count)
        )
        for split, count in {"train": settings.train, "val": settings.val}.items()
    )
    return Dataset(kind, tuple(Category(*each) for each in classes), train, val)


def _sample(name: str, pixels: np.ndarray) -> Sample:
    return Sample(name, Rendered(pixels.copy), pixels.shape[:2])


def _aerial(name: str, rng: np.random.Generator) -> Sample:
    pixels, objects = aerial.scene(rng)
    masks = [(label, Mask.from_patch(bitmap, 0, 0, bitmap.shape)) for label, bitmap in objects]
    instances = tuple(Instance(label, mask, mask.bounds) for label, mask in masks)
    return replace(_sample(name, pixels), instances=instances)


def _street(name: str, rng: np.random.Generator) -> Sample:
    pixels, labels = street.scene(rng)
    return replace(_sample(name, pixels), class_map=Rendered(labels.copy))


def _night(name: str, rng: np.random.Generator) -> Sample:
    pixels, _ = rng.choice([aerial, street]).scene(rng)
    generator = torch.Generator().manual_seed(int(rng.integers(2**32)))
    return _sample(
        name, to_pixels(darken_randomly(to_tensor(pixels), rng.uniform(3, 5), generator))
    )
