"""Score a model on a dataset, with the scorer that suits its kind."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from tapetum.core.errors import UserError
from tapetum.data.dataset import Dataset
from tapetum.data.pack import is_pack
from tapetum.data.readers.photos import has_pairs
from tapetum.data.reading import read_dataset
from tapetum.data.settings import LABELS, DatasetKind, ReadingSettings
from tapetum.data.tiles import tiled
from tapetum.evaluation.darkness import score_by_darkness
from tapetum.evaluation.fidelity import FidelityScorer
from tapetum.evaluation.instances import InstanceScorer
from tapetum.evaluation.protocols import PROTOCOLS, Protocol, ProtocolName
from tapetum.evaluation.scorer import Scores
from tapetum.evaluation.semantic import SemanticScorer
from tapetum.inference.predictor import Predictor

ENHANCER_STOPS = 4  # about as dark as LOL's photos


def read_for_scoring(
    predictor: Predictor, path: Path, ignore: int | None, bands: tuple[int, ...] | None = None
) -> Dataset:
    if predictor.kind == "cyclegan":
        raise UserError("A darkener has no score. See the audit of the dataset that it darkened.")
    unlabelled: DatasetKind | None = (
        None if is_pack(path) else "pairs" if has_pairs(path) else "photos"
    )
    dataset = read_dataset(path, LABELS.get(predictor.kind, unlabelled), ignore, bands)
    return tiled(dataset, ReadingSettings.tile)


def evaluate(
    predictor: Predictor,
    dataset: Dataset,
    stops: Sequence[float] = (),
    protocols: Sequence[ProtocolName] = (),
) -> Scores:
    """Without `stops`, pictures are scored as they are, unless an enhancer needs them darkened."""
    stops = stops or [0]
    if predictor.kind == "enhancer":
        if dataset.kind != "pairs":  # each picture is the reference for its own darkened copy
            dark = [level for level in stops if level] or [ENHANCER_STOPS]
            stops = sorted(dark, key=lambda level: level != ENHANCER_STOPS)
        scores = score_by_darkness(predictor.dense_output, FidelityScorer, dataset, stops)
    else:
        dataset = dataset.with_classes(predictor.classes)
        if predictor.kind == "nightformer":
            by_pixel = partial(SemanticScorer, dataset)
            scores = score_by_darkness(predictor.dense_output, by_pixel, dataset, stops)
        else:
            scores = _score_objects(predictor, dataset, stops, protocols)
        scores |= {"notes": list(dataset.notes)} if dataset.notes else {}
    return scores | {"parameters": sum(each.numel() for each in predictor.model.parameters())}


def _score_objects(
    predictor: Predictor, dataset: Dataset, stops: Sequence[float], names: Sequence[ProtocolName]
) -> Scores:
    """Model and metric share one cap. Unless a protocol sets it, the labels cannot exceed it."""

    def under(protocol: Protocol, stops: Sequence[float]) -> Scores:
        find = partial(predictor.find, most=protocol.most)
        return score_by_darkness(
            find, partial(InstanceScorer, dataset.classes, protocol), dataset, stops
        )

    if not names:
        counts = (len(sample.instances) for sample in dataset.scored)
        return under(Protocol(max(predictor.model.settings.detections, *counts)), stops)
    others = {name: under(PROTOCOLS[name], stops[:1]) for name in names[1:]}
    scores = under(PROTOCOLS[names[0]], stops) | {"protocol": names[0]}
    return scores | ({"by_protocol": others} if others else {})
