"""Score a model on a dataset, with the scorer that suits its kind."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset
from tapetum.data.reading import kind_of_labels, read_dataset
from tapetum.data.settings import LABELS
from tapetum.evaluation.darkness import score_by_darkness
from tapetum.evaluation.fidelity import FidelityScorer
from tapetum.evaluation.instances import InstanceScorer
from tapetum.evaluation.scorer import Scores
from tapetum.evaluation.semantic import SemanticScorer
from tapetum.inference.predictor import Predictor

ENHANCER_STOPS = 4  # about as dark as LOL's photos


def read_for_scoring(predictor: Predictor, path: Path, ignore: int | None) -> Dataset:
    if predictor.kind == "cyclegan":
        raise UserError("A darkener has no score. See the audit of the dataset that it darkened.")
    if predictor.kind == "enhancer":
        return read_dataset(path, "pairs" if kind_of_labels(path) == "pairs" else "photos")
    return read_dataset(path, LABELS[predictor.kind], ignore)


def evaluate(predictor: Predictor, dataset: Dataset, stops: Sequence[float] = ()) -> Scores:
    """Without `stops`, pictures are scored as they are, unless an enhancer needs them darkened."""
    stops = stops or [0]
    if predictor.kind == "enhancer":
        if dataset.kind != "pairs":  # each picture is the reference for its own darkened copy
            dark = [level for level in stops if level] or [ENHANCER_STOPS]
            stops = sorted(dark, key=lambda level: level != ENHANCER_STOPS)
        return score_by_darkness(predictor.relight, FidelityScorer, dataset, stops)

    dataset = dataset.with_classes(predictor.classes)
    notes = {"notes": list(dataset.notes)} if dataset.notes else {}
    if predictor.kind == "nightformer":
        by_pixel = partial(SemanticScorer, dataset)
        return score_by_darkness(predictor.segment, by_pixel, dataset, stops) | notes

    # Model and metric share one cap, which the labels cannot exceed.
    most = max(predictor.model.settings.detections, *(len(s.instances) for s in dataset.scored))
    by_object = partial(InstanceScorer, dataset.classes, most)
    return score_by_darkness(partial(predictor.find, most=most), by_object, dataset, stops) | notes
