"""Run any of the four models on pictures of any size."""

import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, overload

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from tapetum.core.batch import Batch
from tapetum.core.classes import IGNORE
from tapetum.core.detections import Detections
from tapetum.core.errors import UserError
from tapetum.core.hardware import Hardware
from tapetum.core.progress import progress
from tapetum.core.tensors import histogram, to_pixels, to_tensor
from tapetum.core.viewing import ViewSettings
from tapetum.data.dataset import SURE, Instance
from tapetum.data.exif import capture_of
from tapetum.data.pictures import Stored, upright_pixels
from tapetum.data.scenes import OVERVIEW, Scene
from tapetum.inference.merging import merge
from tapetum.inference.pasting import placed
from tapetum.inference.results import Instances, Relit, Result, Segmentation
from tapetum.inference.tiling import Grid, Strip, blend, likeliest
from tapetum.models.kinds import kind_of
from tapetum.models.model import Model
from tapetum.training.replay import Replay

Input = str | os.PathLike[str] | Image.Image | np.ndarray | Scene
Views = Iterable[np.ndarray | None]

BATCH_PIXELS = {"cpu": 2**19, "cuda": 2**23}
SCALES = 0.05, 8
FRAMES_IN_A_MAP = {"htc": 2, "nightformer": 12}  # along its shorter side, at least
MOST_IN_A_TILE = 4096  # objects
FAINT_PIECE = 0.5  # of `min_score`: the part of an object in one tile may score this low


class Predictor:
    def __init__(self, model: Model) -> None:
        self.hardware = Hardware.detect()
        self.model: Any = model.eval().place(self.hardware.device)
        self.kind, self.classes = kind_of(model), model.classes
        self.view: ViewSettings = model.settings if self.classes else ViewSettings()
        self.dense = Replay(self._dense) if self.hardware.device == "cuda" else self._dense

    @overload
    def predict(self, image: Input, min_score: float = ..., scale: float = ...) -> Result: ...

    @overload
    def predict(
        self, image: list[Any], min_score: float = ..., scale: float = ...
    ) -> list[Result]: ...

    def predict(self, image: Any, min_score: float = 0.5, scale: float = 1) -> Any:
        """Take a path, a PIL image or (H, W, 3) uint8 RGB pixels, or a list of them.

        `min_score` is for objects. `scale` enlarges pictures whose things look smaller than in
        training: 2 suits twice the altitude.
        """
        is_many = isinstance(image, list | tuple) or getattr(image, "ndim", 0) == 4
        grids = [self.grid(as_scene(each), scale) for each in (image if is_many else [image])]
        results: list[Result]
        if self.kind == "htc":
            floor = min_score * (FAINT_PIECE if any(len(grid) > 1 for grid in grids) else 1)
            found = self._batched(partial(self._detect, floor, None), _views(grids))
            objects = [self._objects(grid, found, min_score) for grid in grids]
            results = [
                Instances(g.scene, x, self.classes) for g, x in zip(grids, objects, strict=True)
            ]
        else:
            outputs = self._outputs(grids)
            results = [self._result(grid, outputs) for grid in grids]
        return results if is_many else results[0]

    def find(self, pixels: np.ndarray, most: int) -> list[Instance]:
        """The `most` likeliest objects, however unlikely, as AP wants them."""
        grid = self.grid(Scene(pixels))
        each = most if len(grid) == 1 else min(most, 2 * self.model.settings.detections)
        return self._objects(grid, self._batched(partial(self._detect, 0, each), grid.views()), 0)[
            :most
        ]

    def dense_output(self, pixels: np.ndarray) -> np.ndarray:
        """NightFormer's (H, W) labels, or an enhancer's or darkener's (H, W, 3) pixels."""
        return np.concatenate([rows for _, rows in self.strips(Scene(pixels))])

    def strips(self, scene: Scene, scale: float = 1) -> Iterator[Strip]:
        """The same a few rows at a time, so that a scene need not fit in memory."""
        grid = self.grid(scene, scale)
        return self._blended(grid, self._outputs([grid]))

    def grid(self, scene: Scene, scale: float = 1) -> Grid:
        if not self.classes:
            return Grid(scene, 1, self.view.tile)
        # `fit` is for frames like those of training, and would shrink a map to nothing.
        frames = FRAMES_IN_A_MAP[self.kind]
        is_map = self.view.fit and (scene.ground or min(scene.size) > frames * self.view.fit[0])
        factor = self.view.scale if is_map else self.view.factor(scene.size)
        return Grid(scene, factor * check_scale(scale), self.view.tile)

    def _batched(self, run: Callable[[Tensor], Iterable[Any]], views: Views) -> Iterator[Any]:
        """Views of one shape that follow each other run together. An empty one gives None."""
        for shape, alike in groupby(views, lambda view: getattr(view, "shape", None)):
            count = shape and max(1, BATCH_PIXELS[self.hardware.device] // (shape[0] * shape[1]))
            while some := list(islice(alike, count or 1)):
                if shape:
                    yield from run(torch.stack([to_tensor(x, self.hardware.device) for x in some]))
                else:
                    yield None

    @torch.inference_mode()
    def _detect(self, floor: float, most: int | None, images: Tensor) -> list[Detections]:
        """With no `most`, the cap doubles while sure objects nearly fill it, so none is lost."""
        cap, floor = (
            most or self.model.settings.detections,
            max(floor, self.model.settings.min_score),
        )
        while True:
            with self.hardware.autocast():
                found: list[Detections] = self.model.predict(images, cap, floor)
            sure = max(int((each.scores >= SURE).sum()) for each in found)
            if most or 3 * sure < 2 * cap or cap >= MOST_IN_A_TILE:
                return found
            cap *= 2

    def _objects(
        self, grid: Grid, found: Iterator[Detections | None], least: float
    ) -> list[Instance]:
        seen = grid.rows[0][1], grid.columns[0][1]
        windows = (
            progress(grid.windows(), "tiles", leave=False) if len(grid) > 1 else grid.windows()
        )
        tiles = [
            list(placed(each, seen, window, grid.scene)) if (each := next(found)) else []
            for window in windows
        ]
        objects = merge(grid, tiles) if len(grid) > 1 else tiles[0]
        return [each for each in objects if each.score >= least]

    def _outputs(self, grids: list[Grid]) -> Iterator[Tensor | None]:
        """An enhancer gives all the tiles of a scene one exposure."""

        def tiled_scene(grid: Grid) -> Scene | None:
            return grid.scene if self.kind == "enhancer" and len(grid) > 1 else None

        for scene, alike in groupby(grids, tiled_scene):
            counts = histogram(scene.overview(OVERVIEW)).to(self.hardware.device) if scene else None
            yield from self._batched(partial(self._scores, counts), _views(alike))

    @torch.inference_mode()
    def _scores(self, counts: Tensor | None, images: Tensor) -> Tensor:
        sizes = torch.tensor([images.shape[2:]] * len(images))
        histograms = None if counts is None else counts.repeat(len(images), 1)
        return self.dense(Batch(images, sizes, histograms=histograms))

    def _dense(self, batch: Batch) -> Tensor:
        """The output of any model but HTC, whose shapes depend on what it finds."""
        with self.hardware.autocast():
            if batch.histograms is None:
                return self.model.predict(batch.images)
            return self.model.predict(batch.images, batch.histograms)

    @torch.inference_mode()
    def _blended(self, grid: Grid, outputs: Iterator[Tensor | None]) -> Iterator[Strip]:
        shape = len(self.classes) or 3, grid.rows[0][1], grid.columns[0][1]
        own: Iterable[Tensor | None] = islice(outputs, len(grid))
        own = progress(own, "tiles", total=len(grid), leave=False) if len(grid) > 1 else own
        tiles = (torch.zeros(shape, device=self.hardware.device) if x is None else x for x in own)
        if self.classes:
            yield from blend(grid, tiles, likeliest, IGNORE)
        else:
            yield from blend(grid, tiles, lambda pixels, _: to_pixels(pixels), 0)

    def _result(self, grid: Grid, outputs: Iterator[Tensor | None]) -> Result:
        whole = np.concatenate([rows for _, rows in self._blended(grid, outputs)])
        return (
            Segmentation(grid.scene, whole, self.classes)
            if self.classes
            else Relit(grid.scene, whole)
        )


def _views(grids: Iterable[Grid]) -> Views:
    return chain.from_iterable(grid.views() for grid in grids)


def check_scale(scale: float) -> float:
    if not SCALES[0] <= scale <= SCALES[1]:
        raise UserError(f"The scale is {scale:g}. Give one from {SCALES[0]} to {SCALES[1]}.")
    return scale


def as_scene(image: Input) -> Scene:
    if isinstance(image, Scene):
        return image
    if isinstance(image, str | os.PathLike):
        return Stored(Path(image)).open()
    if isinstance(image, Image.Image) and image.mode[0] not in "IF":
        return Scene(upright_pixels(image.copy()), capture_of(image))
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.size:
        if image.shape[2:] in {(3,), (4,)}:
            return Scene(np.ascontiguousarray(image[..., :3]))
        if image.ndim == 2:
            return Scene(np.dstack([image] * 3))
    raise UserError("Give a path, an 8-bit PIL image, or an (H, W, 3) uint8 array of RGB pixels.")
