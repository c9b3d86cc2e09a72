"""COCO's box and mask AP."""

from collections.abc import Sequence

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster

from tapetum.core.classes import Category
from tapetum.data.dataset import Instance, Sample
from tapetum.data.writing import Listing, coco_document
from tapetum.evaluation.scorer import Scores


class InstanceScorer:
    def __init__(self, classes: Sequence[Category], most: int) -> None:
        """At `most` 100 detections for each picture and class, this is COCO's own protocol."""
        self.classes = [Category(number, c.name) for number, c in enumerate(classes, 1)]
        self.most = most
        self.truth: list[Listing] = []
        self.found: list[Listing] = []

    def add(self, sample: Sample, prediction: Sequence[Instance]) -> None:
        self.truth.append((sample.name, sample.size, sample.instances))
        self.found.append((sample.name, sample.size, prediction))

    def scores(self) -> Scores:
        scores: Scores = {}
        by_class: Scores = {category.name: {} for category in self.classes}
        for prefix in ("box", "mask"):
            precision = self._precision(prefix)
            parts = {
                "ap": precision[..., 0],
                "ap50": precision[0, ..., 0],
                "ap75": precision[5, ..., 0],
                "ap_small": precision[..., 1],
                "ap_medium": precision[..., 2],
                "ap_large": precision[..., 3],
            }
            scores |= {f"{prefix}_{name}": _mean(part) for name, part in parts.items()}
            for label, category in enumerate(self.classes):
                by_class[category.name][f"{prefix}_ap"] = _mean(precision[:, :, label, 0])
        return scores | {"max_detections": self.most, "by_class": by_class}

    def _precision(self, prefix: str) -> np.ndarray:
        """(IoU thresholds, recalls, classes, sizes), with -1 where there is no true object."""
        found = coco_document(self.found, self.classes, scored=True)
        if prefix == "box":
            for each in found["annotations"]:
                each["area"] = each["bbox"][2] * each["bbox"][3]
        truth = coco_document(self.truth, self.classes)
        scorer = COCOeval_faster(COCO(truth), COCO(found), "bbox" if prefix == "box" else "segm")
        scorer.params.maxDets = [self.most]
        scorer.evaluate()
        scorer.accumulate()
        return scorer.eval["precision"][..., 0]


def _mean(precision: np.ndarray) -> float | None:
    known = precision[precision >= 0]
    return float(known.mean()) if known.size else None
