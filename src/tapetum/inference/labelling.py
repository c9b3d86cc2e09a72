"""Label night photos by a teacher that has learned from the pictures labelled by day."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
import torch
from torch import Tensor

from tapetum.core.classes import IGNORE
from tapetum.core.hardware import Hardware
from tapetum.core.progress import progress
from tapetum.core.tensors import to_tensor
from tapetum.core.viewing import ViewSettings
from tapetum.data.batches import Batches, Source
from tapetum.data.crops import Cropper
from tapetum.data.dataset import Dataset, Sample, all_classes, left_out
from tapetum.data.pictures import Stored, encode
from tapetum.data.scenes import Scene
from tapetum.data.settings import AugmentationSettings, TeacherSettings
from tapetum.inference.tiling import Grid, blend, likeliest
from tapetum.models.teacher import Teacher

TILE = 384
LESSONS = AugmentationSettings((336, 336), (0.8, 1.25), focus=0.6, jitter=0.2, camera=0.5, stops=5)


def labelled(
    photos: Dataset, examples: Sequence[Dataset], settings: TeacherSettings, folder: Path
) -> Dataset:
    """The masks are written in `folder`. On unfamiliar scenes they would only be guesses."""
    classes, hardware = all_classes(examples), Hardware.detect()
    teacher = _taught([each.with_classes(classes) for each in examples], settings, hardware)
    ids = np.array([each.id for each in classes], np.uint16)
    done: list[Sample] = []
    for number, sample in enumerate(progress(photos.train, "labelling")):
        grid = Grid(Scene(sample.picture.pixels()), settings.scale, TILE)
        labels, likeness = _label(teacher, grid, hardware)
        if likeness >= settings.likeness:
            (file := folder / f"{number}.png").write_bytes(encode(ids[labels]))
            done.append(replace(sample, class_map=Stored(file)))

    used = {sample.name for sample in done}
    notes = [f"Model-labelled, by {settings.name}.", *photos.notes]
    if unused := [sample.name for sample in photos.train if sample.name not in used]:
        notes.append(left_out("photos unlike the labelled pictures", unused))
    if 0 < len(done) < len(unused):
        notes.append(left_out("more, which may have passed by chance", sorted(used)))
        done = []
    return Dataset("masks", classes, tuple(done), darkened=True, notes=tuple(notes))


def _taught(examples: Sequence[Dataset], settings: TeacherSettings, hardware: Hardware) -> Teacher:
    sources = [Source(each, len(each.train) ** 0.5, LESSONS.focus) for each in examples]
    batches = Batches(sources, Cropper(LESSONS, ViewSettings(scale=settings.scale)), seed=0)
    torch.manual_seed(0)
    teacher = Teacher(settings.name, len(examples[0].classes), hardware)
    turns = progress(range(settings.crops), "teaching")
    teacher.learn(batches[[turn]].to(hardware.device) for turn in turns)
    return teacher


def _label(teacher: Teacher, grid: Grid, hardware: Hardware) -> tuple[np.ndarray, float]:
    """A photo's (H, W) labels, and its likeness to the teacher's crops."""
    likenesses = []

    def tiles() -> Iterator[Tensor]:
        for view in grid.views():
            logits, likeness = teacher.predict(to_tensor(view, hardware.device)[None])
            likenesses.append(float(likeness))
            yield logits[0]

    labels = np.concatenate([rows for _, rows in blend(grid, tiles(), likeliest, IGNORE)])
    return labels, fmean(likenesses)
