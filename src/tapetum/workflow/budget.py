"""Turn minutes into step counts, by timing a few steps on this machine."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, replace
from statistics import fmean

from tapetum.data.crops import CACHE_BYTES
from tapetum.data.darkening import darken_pixels
from tapetum.data.dataset import Dataset
from tapetum.data.pictures import Rendered
from tapetum.data.settings import LABELS
from tapetum.inference.predictor import Predictor
from tapetum.training.loop import Trainer
from tapetum.workflow.assembly import assemble
from tapetum.workflow.profile import Profile

SHARES = {"cyclegan": 0.2, "enhancer": 0.08, "htc": 1, "nightformer": 0.7}
STAGE_SECONDS = 4  # to start a stage
TIMING_SECONDS = {"cyclegan": 1.5, "enhancer": 1.5, "htc": 6, "nightformer": 6}
HTC_SLOWING = 1.15  # once it has learned, more of its boxes are positive and reach the mask heads


@dataclass(frozen=True)
class Budget:
    steps: dict[str, int]
    training_seconds: float
    total_seconds: float


def plan_budget(profile: Profile, sources: Mapping[str, Dataset], minutes: float) -> Budget:
    datasets = {
        name: replace(sources[entry.darken], darkened=True) if entry.darken else sources[name]
        for name, entry in profile.datasets.items()
    }
    step_seconds = {}
    other_seconds = STAGE_SECONDS * (2.0 * len(datasets) + len(profile.models))
    for name, model in profile.models.items():
        recipe = profile.recipe(name)
        chosen = {each: datasets[each] for each in recipe.train_on}
        trainer = assemble(recipe, chosen, datasets[model.night] if model.night else None)
        step_seconds[name] = _time_step(trainer, list(chosen.values()), TIMING_SECONDS[model.kind])
        step_seconds[name] *= HTC_SLOWING if model.kind == "htc" else 1

        counts = {each: len(datasets[each].scored) for each in model.score_on}
        counts |= {each: counts[each] * len(profile.stops) for each in model.score_on[:1]}
        for each, entry in profile.datasets.items():
            if entry.darkener == name:
                counts[each] = len(datasets[each].samples)
        for each, count in counts.items():
            other_seconds += count * _time_picture(Predictor(trainer.model), datasets[each])

    starting = 2 * STAGE_SECONDS * len(profile.models)
    steps = share_out(profile, step_seconds, max(60 * minutes - starting, 30 * minutes))
    training = starting + sum(steps[name] * step_seconds[name] for name in steps)
    return Budget(steps, training, training + other_seconds)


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


def _time_picture(predictor: Predictor, dataset: Dataset) -> float:
    """To darken and store, or to darken and score, a picture of middling size."""
    sample = sorted(dataset.samples, key=lambda s: s.size[0] * s.size[1])[len(dataset.samples) // 2]
    started = time.perf_counter()
    pixels = sample.picture.pixels()
    if predictor.kind == "cyclegan":
        Rendered(lambda: predictor.relight(pixels)).encoded()
    else:
        predictor.predict(darken_pixels(pixels, 4, sample.name), min_score=0)
    return time.perf_counter() - started
