"""Turn minutes into step counts, by timing a few steps on this machine."""

import math
import time
import timeit
from collections.abc import Mapping
from dataclasses import replace
from operator import mul
from statistics import fmean
from typing import Any

import torch

from tapetum.core.files import temporary_folder
from tapetum.core.hardware import Hardware
from tapetum.data.crops import CACHE_BYTES
from tapetum.data.darkening import darken_pixels
from tapetum.data.dataset import Dataset
from tapetum.data.parallel import THREADS
from tapetum.data.pictures import Rendered
from tapetum.data.preparing import kept, shaped
from tapetum.data.settings import LABELS, Keep, TeacherSettings
from tapetum.data.tiles import Tile, written
from tapetum.inference.labelling import LESSONS
from tapetum.inference.predictor import Predictor
from tapetum.models.teacher import Teacher
from tapetum.training.loop import Trainer
from tapetum.workflow.assembly import assemble
from tapetum.workflow.profile import Profile
from tapetum.workflow.validation import validate

SHARES = {"cyclegan": 0.2, "enhancer": 0.08, "htc": 1, "nightformer": 0.7}
STAGE_SECONDS = 4  # to start a stage
TIMING_SECONDS = {"cyclegan": 1.5, "enhancer": 1.5, "htc": 6, "nightformer": 6}
HTC_SLOWING = 1.15  # once it has learned, more of its boxes are positive and reach the mask heads


class Budget:
    """What a step and a picture of each model cost here."""

    def __init__(self, parameters: Mapping[str, Any], sources: Mapping[str, Dataset]) -> None:
        self.profile, self.sources = validate(Profile, parameters), sources
        datasets = {name: _at_hand(each) for name, each in self._datasets(self.profile).items()}
        taught = {name: x.teacher for name, x in self.profile.datasets.items() if x.teacher}
        self.teacher_seconds = {name: _time_teacher(each) for name, each in taught.items()}
        self.step_seconds: dict[str, float] = {}
        self.picture_seconds: dict[tuple[str, str], float] = {}
        for name, model in self.profile.models.items():
            recipe = self.profile.recipe(name)
            chosen = {  # photos have no labels yet, so their teacher's examples stand in
                each: datasets[self.profile.labels_of(each)[0] if each in taught else each]
                for each in recipe.train_on
            }
            trainer = assemble(recipe, chosen, datasets[model.night] if model.night else None)
            seconds = _time_step(trainer, list(chosen.values()), TIMING_SECONDS[model.kind])
            self.step_seconds[name] = seconds * (HTC_SLOWING if model.kind == "htc" else 1)
            darkened = [
                each for each, entry in self.profile.datasets.items() if entry.darkener == name
            ]
            for each in (*model.score_on, *darkened):
                self.picture_seconds[name, each] = _time_picture(
                    Predictor(trainer.model), datasets[each]
                )
        self.starting = 2 * STAGE_SECONDS * len(self.profile.models)

    def steps(self, minutes: float) -> dict[str, int]:
        left = max(60 * minutes - self.starting, 30 * minutes)
        return share_out(self.profile, self.step_seconds, left)

    def minutes(self, parameters: Mapping[str, Any]) -> tuple[float, float]:
        """Of the training stages, and of the whole run."""
        profile = validate(Profile, parameters)
        datasets, costs = self._datasets(profile), self.step_seconds.items()
        training = self.starting + sum(profile.recipe(n).training.steps * cost for n, cost in costs)
        others = STAGE_SECONDS * (2.0 * len(datasets) + len(profile.models))
        others += sum(_time_tiling(datasets[name]) for name in self.sources)
        for (name, each), seconds in self.picture_seconds.items():
            score_on, dataset = profile.models[name].score_on, datasets[each]
            levels = len(profile.stops) if (each,) == score_on[:1] else 1
            others += seconds * levels * len(dataset.scored if score_on else dataset.samples)
        for name, seconds in self.teacher_seconds.items():
            teacher = profile.datasets[name].teacher
            assert teacher
            pixels = teacher.scale**2 * sum(math.prod(each.size) for each in datasets[name].train)
            others += seconds * (teacher.crops + pixels / math.prod(LESSONS.crop or ()))
        return training / 60, (training + others) / 60

    def _datasets(self, profile: Profile) -> dict[str, Dataset]:
        own = {name: shaped(each, profile.datasets[name]) for name, each in self.sources.items()}
        return own | {
            name: replace(kept(own[profile.original(name)], entry.keep), darkened=True)
            for name, entry in profile.datasets.items()
            if entry.is_derived
        }


def share_out(profile: Profile, step_seconds: Mapping[str, float], left: float) -> dict[str, int]:
    """The darkener and the enhancer gain nothing past their size's counts, so they stop there."""
    shares = {name: SHARES[model.kind] for name, model in profile.models.items()}
    steps = {}
    for name in sorted(shares, key=lambda name: shares[name]):
        count = left * shares[name] / sum(shares.values()) / step_seconds[name]
        if profile.models[name].kind not in LABELS:
            count = min(count, profile.recipe(name).training.steps)
        steps[name] = max(1, int(float(f"{count:.3g}")))
        left = max(0, left - steps[name] * step_seconds[name])
        del shares[name]
    return steps


def _at_hand(dataset: Dataset) -> Dataset:
    """A few tiles stand in for all, since each is slow to read until it has been stored."""
    if not any(isinstance(sample.picture, Tile) for sample in dataset.samples):
        return dataset
    return written(kept(dataset, Keep(12, 1)), temporary_folder())


def _time_tiling(dataset: Dataset) -> float:
    tiles = [sample.picture for sample in dataset.samples if isinstance(sample.picture, Tile)]
    times = []
    for tile in tiles[:1] * 2:  # the first time opens its whole picture
        started = time.perf_counter()
        tile.encoded()
        times.append(time.perf_counter() - started)
    counts = len({id(tile.whole) for tile in tiles}), len(tiles)
    return sum(map(mul, times, counts)) / THREADS


def _time_step(trainer: Trainer, datasets: list[Dataset], seconds: float) -> float:
    """The first steps are slow, and so is the first use of a picture that then stays in memory."""
    stays = sum(3 * s.size[0] * s.size[1] for each in datasets for s in each.train) < CACHE_BYTES
    times: list[float] = []
    while len(times) < 4 or sum(times[2:]) < seconds:
        if stays:
            trainer.feeder.load(len(times))
        started = time.perf_counter()
        batch = trainer.feeder.load(len(times))
        loading = time.perf_counter() - started
        float(sum(trainer.step(len(times), batch).values()))  # which waits for the device
        both, workers = time.perf_counter() - started, trainer.hardware.workers
        times.append(max(both - loading, loading / workers) if workers else both)
    return fmean(times[len(times) // 2 :])


def _time_teacher(settings: TeacherSettings) -> float:
    """For one crop. The first pass is slow."""
    hardware = Hardware.detect()
    teacher = Teacher(settings.name, 1, hardware)
    crop = torch.rand(1, 3, *LESSONS.crop or (), device=hardware.device)
    return min(timeit.repeat(lambda: float(teacher.features(crop).sum()), number=1, repeat=2))


def _time_picture(predictor: Predictor, dataset: Dataset) -> float:
    """To darken and store, or to darken and score, a picture of middling size."""
    sample = sorted(dataset.samples, key=lambda s: s.size[0] * s.size[1])[len(dataset.samples) // 2]
    started = time.perf_counter()
    pixels = sample.picture.pixels()
    if predictor.kind == "cyclegan":
        Rendered(lambda: predictor.dense_output(pixels)).encoded()
    else:
        predictor.predict(darken_pixels(pixels, 4, sample.name), min_score=0)
    return time.perf_counter() - started
