"""Run any of the four models on a picture."""

import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from torch.nn import functional as F

from tapetum.core.batch import Batch
from tapetum.core.detections import Detections
from tapetum.core.errors import UserError
from tapetum.core.hardware import Hardware
from tapetum.core.tensors import to_pixels, to_tensor
from tapetum.data.dataset import Instance
from tapetum.data.mask import Mask
from tapetum.data.pictures import Stored, resize
from tapetum.inference.results import Instances, Relit, Result, Segmentation
from tapetum.models.kinds import kind_of
from tapetum.models.model import Model
from tapetum.training.replay import Replay

Input = str | os.PathLike[str] | Image.Image | np.ndarray


class Predictor:
    def __init__(self, model: Model) -> None:
        self.hardware = Hardware.detect()
        self.model: Any = model.eval().place(self.hardware.device)
        self.kind, self.classes = kind_of(model), model.classes
        self.dense = Replay(self._dense) if self.hardware.device == "cuda" else self._dense

    def predict(self, image: Input, min_score: float = 0.5) -> Result:
        """Take a path, a PIL image or (H, W, 3) uint8 RGB pixels. `min_score` is for objects."""
        pixels = _pixels(image)
        if self.kind == "htc":
            return Instances(self.find(pixels, min_score), self.classes)
        if self.kind == "nightformer":
            return Segmentation(self.segment(pixels), self.classes)
        return Relit(self.relight(pixels))

    @torch.inference_mode()
    def find(
        self, pixels: np.ndarray, min_score: float = 0, most: int | None = None
    ) -> list[Instance]:
        images = self._images(pixels, self.model.settings.factor(pixels.shape[:2]))
        with self.hardware.autocast():
            found: Detections = self.model.predict(images, most)[0]
        size = pixels.shape[:2]
        boxes = found.boxes.cpu().numpy() * np.tile(np.divide(size, images.shape[2:])[::-1], 2)
        rows = zip(
            found.labels.tolist(),
            found.masks.cpu().numpy(),
            boxes,
            found.scores.tolist(),
            strict=True,
        )
        instances = (
            Instance(label, paste(chances, box, size), tuple(box.round(2).tolist()), score=score)
            for label, chances, box, score in rows
            if score >= min_score
        )
        return [instance for instance in instances if instance.mask.area]

    @torch.inference_mode()
    def segment(self, pixels: np.ndarray) -> np.ndarray:
        size = pixels.shape[:2]
        scores = self.dense(self._batch(pixels, self.model.settings.factor(size)))
        best = scores.new_full(size, -torch.inf)
        labels = torch.zeros_like(best, dtype=torch.uint8)
        for label, score in enumerate(scores.split(1, 1)):  # in turn, as a photo may be large
            score = F.interpolate(score.contiguous(), size, mode="bilinear")[0, 0]
            labels.masked_fill_(score > best, label)
            best = best.maximum(score)
        return labels.cpu().numpy()

    @torch.inference_mode()
    def relight(self, pixels: np.ndarray) -> np.ndarray:
        return to_pixels(self.dense(self._batch(pixels, 1))[0])

    def _dense(self, batch: Batch) -> Tensor:
        """The output of any model but HTC, whose shapes depend on what it finds."""
        with self.hardware.autocast():
            return self.model.predict(batch.images)

    def _batch(self, pixels: np.ndarray, scale: float) -> Batch:
        images = self._images(pixels, scale)
        return Batch(images, torch.tensor([images.shape[2:]]))

    def _images(self, pixels: np.ndarray, scale: float) -> Tensor:
        return to_tensor(resize(pixels, scale), self.hardware.device)[None]


def paste(chances: np.ndarray, box: np.ndarray, size: tuple[int, int]) -> Mask:
    """Stretch (M, M) probabilities over a box, bilinearly, and keep the pixels from one half."""
    corner = np.floor(box[:2]).clip(0, np.subtract(size[::-1], 1)).astype(int)
    sides = (np.ceil(box[2:]).clip(corner + 1, size[::-1]) - corner).astype(int)
    step = len(chances) / (box[2:] - box[:2])
    start = (corner + 0.5 - box[:2]) * step - 0.5
    matrix = np.column_stack([np.diag(step), start])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(chances, matrix, sides.tolist(), flags=flags) >= 0.5
    return Mask.from_patch(patch, corner[0], corner[1], size)


def _pixels(image: Input) -> np.ndarray:
    if isinstance(image, str | os.PathLike):
        return Stored(Path(image)).pixels()
    if isinstance(image, Image.Image) and image.mode[0] not in "IF":
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,):
        return np.ascontiguousarray(image)
    raise UserError("Give a path, an 8-bit PIL image, or an (H, W, 3) uint8 array of RGB pixels.")
