"""Mean intersection over union, from one confusion matrix over the whole split."""

from statistics import fmean

import numpy as np

from tapetum.core import ranks
from tapetum.core.classes import IGNORE
from tapetum.data.dataset import Dataset, Sample
from tapetum.evaluation.scorer import Scores, worst


class SemanticScorer:
    """As in Cityscapes, a class is left out only if it is neither true nor predicted anywhere."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.confusion = np.zeros((len(dataset.classes),) * 2, np.int64)  # true, predicted
        self.pictures: list[tuple[str, float]] = []

    def add(self, sample: Sample, prediction: np.ndarray) -> None:
        assert sample.class_map
        truth, count = self.dataset.labels(sample.class_map.values()), len(self.confusion)
        known = truth != IGNORE
        cells = truth[known].astype(np.int32) * count + prediction[known]
        own = np.bincount(cells, minlength=count**2).reshape(count, count)
        self.confusion += own
        if (there := own.any(1)).any():
            ious = own.diagonal()[there] / _unions(own)[there]
            self.pictures.append((sample.name, float(ious.mean())))

    def pool(self) -> None:
        self.confusion = np.sum(ranks.gather(self.confusion), 0)
        self.pictures = ranks.joined(self.pictures)

    def scores(self) -> Scores:
        hits, unions = self.confusion.diagonal(), _unions(self.confusion)
        ious = [
            float(hit / union) if union else None for hit, union in zip(hits, unions, strict=True)
        ]
        known = [iou for iou in ious if iou is not None]
        return {
            "miou": fmean(known) if known else None,
            "pixel_accuracy": float(hits.sum() / self.confusion.sum()) if known else None,
            "classes_averaged": len(known),
            "by_class": {
                category.name: {"iou": iou}
                for category, iou in zip(self.dataset.classes, ious, strict=True)
            },
            "confusion": self.confusion.tolist(),
            "worst": worst(self.pictures),
        }


def _unions(confusion: np.ndarray) -> np.ndarray:
    return confusion.sum(0) + confusion.sum(1) - confusion.diagonal()
