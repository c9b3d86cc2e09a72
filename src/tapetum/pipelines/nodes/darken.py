"""Darken both splits of a dataset with a trained darkener. No pixel moves, so labels are kept."""

from dataclasses import replace

from tapetum.data.dataset import Dataset, Sample
from tapetum.data.pictures import Rendered
from tapetum.inference.predictor import Predictor
from tapetum.models.model import Model


def darken(clear: Dataset, darkener: Model) -> Dataset:
    predictor = Predictor(darkener)

    def darkened(sample: Sample) -> Sample:
        return replace(sample, picture=Rendered(lambda: predictor.relight(sample.picture.pixels())))

    return replace(clear.map(darkened), darkened=True)
