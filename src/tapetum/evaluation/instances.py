"""COCO's box and mask AP."""

from collections.abc import Iterator, Sequence
from itertools import compress, pairwise

import numpy as np
from faster_coco_eval import COCO, COCOeval_faster
from pycocotools import mask as coco

from tapetum.core import ranks
from tapetum.core.classes import Category
from tapetum.core.memory import without_collection
from tapetum.data.dataset import SURE, Instance, Sample
from tapetum.data.writing import Listing, coco_document
from tapetum.evaluation.protocols import Protocol
from tapetum.evaluation.scorer import Scores, worst


class InstanceScorer:
    def __init__(self, classes: Sequence[Category], protocol: Protocol) -> None:
        self.classes = [Category(number, c.name) for number, c in enumerate(classes, 1)]
        self.protocol = protocol
        self.truth: list[Listing] = []
        self.found: list[Listing] = []

    def add(self, sample: Sample, prediction: Sequence[Instance]) -> None:
        self.truth.append((sample.name, sample.size, sample.instances))
        self.found.append((sample.name, sample.size, prediction))

    def pool(self) -> None:
        self.truth, self.found = ranks.joined(self.truth), ranks.joined(self.found)

    def scores(self) -> Scores:
        scores: Scores = {}
        by_class: Scores = {category.name: {} for category in self.classes}
        for prefix in ("box", "mask"):
            precision = self.precision(prefix)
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
        return (
            scores | {"max_detections": self.protocol.most, "by_class": by_class} | self.mistakes()
        )

    def mistakes(self) -> Scores:
        """A confusion matrix whose last row and column are "nothing", and the lowest F1s."""
        confusion, pictures = np.zeros((len(self.classes) + 1,) * 2, int), []
        for (name, _, truth), (_, _, found) in zip(self.truth, self.found, strict=True):
            pairs = list(_paired(truth, [each for each in found if each.score >= SURE]))
            for pair in pairs:
                confusion[pair] += 1
            if pairs:
                hits = sum(true == said for true, said in pairs)
                pictures.append((name, 2 * hits / int((np.array(pairs) >= 0).sum()), len(pairs)))
        pictures.sort(key=lambda each: -each[2])  # of equally bad ones, the fullest come first
        return {"confusion": confusion.tolist(), "worst": worst(each[:2] for each in pictures)}

    @without_collection()
    def precision(self, prefix: str) -> np.ndarray:
        """(IoU thresholds, recalls, classes, sizes), with -1 where there is no true object."""
        found = coco_document(self.found, self.classes, scored=True)
        if prefix == "box":
            for each in found["annotations"]:
                each["area"] = each["bbox"][2] * each["bbox"][3]
        truth = coco_document(self.truth, self.classes)
        scorer = COCOeval_faster(COCO(truth), COCO(found), "bbox" if prefix == "box" else "segm")
        scorer.params.maxDets = [self.protocol.most]
        limits = [side**2 for side in (*self.protocol.bands, 10**5)]
        scorer.params.areaRng = [[0, limits[-1]], *map(list, pairwise(limits))]
        scorer.evaluate()
        scorer.accumulate()
        return scorer.eval["precision"][..., 0]


def _paired(truth: Sequence[Instance], found: Sequence[Instance]) -> Iterator[tuple[int, int]]:
    """True and predicted labels, or -1. The best finds choose first, whatever their class."""
    crowds = np.array([each.crowd for each in truth], bool)
    rles = ([each.mask.rle for each in side] for side in (found, truth))
    ious, free = np.reshape(coco.iou(*rles, crowds.tolist()), (len(found), len(truth))), ~crowds
    for each, row in zip(found, ious, strict=True):
        if (row[free] >= 0.5).any():
            match = int((row * free).argmax())
            free[match] = False
            yield truth[match].label, each.label
        elif not (row[crowds] >= 0.5).any():
            yield -1, each.label
    yield from ((each.label, -1) for each in compress(truth, free))


def _mean(precision: np.ndarray) -> float | None:
    known = precision[precision >= 0]
    return float(known.mean()) if known.size else None
