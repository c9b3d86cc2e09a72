"""Cut one augmented training crop from a sample."""

import math
from dataclasses import dataclass

import albumentations as A
import cv2
import numpy as np
from cachetools import LRUCache, cached
from scipy.ndimage import find_objects

from tapetum.core.classes import IGNORE
from tapetum.core.viewing import ViewSettings
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.pictures import Picture
from tapetum.data.scenes import Window, resize
from tapetum.data.settings import AugmentationSettings
from tapetum.data.spots import Point

CACHE_BYTES = 2**31  # of decoded pictures, in each process
LARGE = 3_000_000  # pixels
LEAST_AREA = 4  # smaller remnants of objects are dropped


@dataclass
class Crop:
    pixels: np.ndarray  # (H, W, 3) uint8
    labels: np.ndarray | None = None  # (H, W) uint8; objects paint their label + 1 over 0
    objects: list[tuple[int, Window, np.ndarray]] | None = None  # label, tight box, mask within it


@cached(LRUCache(CACHE_BYTES, getsizeof=lambda array: array.nbytes))
def decoded(picture: Picture, as_values: bool = False, step: int = 1) -> np.ndarray:
    """With a `step`, one pixel stands for each whole square of that side."""
    array = picture.values() if as_values else picture.pixels()
    if step == 1:
        return array
    array = array[: len(array) // step * step, : array.shape[1] // step * step]
    return (
        array[step // 2 :: step, step // 2 :: step].copy() if as_values else resize(array, 1 / step)
    )


class Cropper:
    """Zooms and cuts, so that only masks in view are unpacked, then augments by albumentations."""

    def __init__(self, settings: AugmentationSettings, view: ViewSettings | None) -> None:
        """A model that learns from labels has a `view`, and its small pictures are padded.

        For the others, labels are skipped, and pictures smaller than the crop are enlarged.
        """
        self.settings, self.view = settings, view
        symmetry = {"none": A.NoOp(), "mirror": A.HorizontalFlip(), "square": A.SquareSymmetry()}
        jitter = settings.jitter
        colour = A.ColorJitter(jitter, jitter, jitter, jitter / 10, p=0.8 if jitter else 0)
        self.augment = A.Compose([symmetry[settings.symmetry], colour])

    def __call__(
        self, dataset: Dataset, sample: Sample, focus: Point | None, rng: np.random.Generator
    ) -> Crop:
        scale, step = self._scale(sample.size, rng), self._step(sample.size)
        x1, y1, x2, y2 = (n // step for n in self._window(sample.size, scale, focus, rng))
        window = x1 * step, y1 * step, x2 * step, y2 * step
        pixels = resize(decoded(sample.picture, False, step)[y1:y2, x1:x2], scale * step)
        size, (height, width) = pixels.shape[1::-1], self.settings.crop or pixels.shape[:2]
        self.augment.set_random_seed(int(rng.integers(2**32)))  # it ignores global seeds
        if not self.view:
            return Crop(self.augment(image=pixels[:height, :width])["image"])

        if sample.class_map:
            layers = [dataset.labels(decoded(sample.class_map, True, step)[y1:y2, x1:x2])]
        else:
            layers = _number_objects(sample.instances, window)
        layers = [cv2.resize(x, size, interpolation=cv2.INTER_NEAREST_EXACT) for x in layers]
        out = self.augment(image=pixels[:height, :width], mask=np.dstack(layers)[:height, :width])
        if sample.class_map:
            maps = [out["image"], out["mask"][..., 0]]
            if self.settings.seams and rng.random() < self.settings.seams:
                shift = rng.integers(maps[1].shape)
                maps = [np.roll(each, shift, (0, 1)) for each in maps]
            return Crop(maps[0], maps[1])
        return _collect_objects(out["image"], np.moveaxis(out["mask"], -1, 0), sample.instances)

    def _step(self, size: tuple[int, int]) -> int:
        """A large picture that is only seen small stays in memory small."""
        if not self.view or math.prod(size) < LARGE or min(size) < 256:
            return 1
        return max(1, min(int(1 / (self.view.factor(size) * self.settings.zoom[1])), 16))

    def _scale(self, size: tuple[int, int], rng: np.random.Generator) -> float:
        if self.settings.zoom_levels:
            zoom = rng.choice(np.linspace(*self.settings.zoom, self.settings.zoom_levels))
        else:
            zoom = math.exp(rng.uniform(*np.log(self.settings.zoom)))
        if self.view:
            return zoom * self.view.factor(size)
        return max(zoom, *np.divide(self.settings.crop or 0, size))

    def _window(
        self, size: tuple[int, int], scale: float, focus: Point | None, rng: np.random.Generator
    ) -> Window:
        if not self.settings.crop:
            return 0, 0, size[1], size[0]
        picture = np.array(size[::-1])
        sides = np.minimum(np.ceil(np.divide(self.settings.crop[::-1], scale)), picture)
        if focus:
            corner = focus - sides * rng.uniform(0.2, 0.8, 2)
        else:  # overshooting and clipping shows the borders about as often as the middle
            corner = rng.uniform(-sides / 4, picture - sides * 3 / 4)
        corner = corner.round().clip(0, picture - sides)
        x1, y1, x2, y2 = map(int, (*corner, *corner + sides))
        return x1, y1, x2, y2


def _number_objects(instances: tuple[Instance, ...], window: Window) -> list[np.ndarray]:
    """Paint each object's number, from 1, on as few layers as keep overlapping objects whole."""
    left, top, right, bottom = window
    layers = [np.zeros((bottom - top, right - left), np.int32)]
    for number, instance in enumerate(instances, 1):
        x0, y0, x_end, y_end = instance.mask.bounds
        x1, y1, x2, y2 = max(x0, left), max(y0, top), min(x_end, right), min(y_end, bottom)
        if x1 < x2 and y1 < y2:
            patch = instance.mask.patch()[y1 - y0 : y2 - y0, x1 - x0 : x2 - x0]
            place = np.s_[y1 - top : y2 - top, x1 - left : x2 - left]
            layer = next((each for each in layers if not each[place][patch].any()), None)
            if layer is None:
                layers.append(layer := np.zeros_like(layers[0]))
            layer[place][patch] = number
    return layers


def _collect_objects(
    pixels: np.ndarray, layers: np.ndarray, instances: tuple[Instance, ...]
) -> Crop:
    found = [
        (instances[index], place, layer[place] == index + 1)
        for layer in layers
        for index, place in enumerate(find_objects(layer))
        if place
    ]
    labels, objects = np.zeros(pixels.shape[:2], np.uint8), []
    for instance, (rows, columns), patch in sorted(found, key=lambda each: -each[2].sum()):
        is_object = not instance.crowd and patch.sum() >= LEAST_AREA
        labels[rows, columns][patch] = instance.label + 1 if is_object else IGNORE
        if is_object:
            box = columns.start, rows.start, columns.stop, rows.stop
            objects.append((instance.label, box, patch))
    return Crop(pixels, labels, objects)
