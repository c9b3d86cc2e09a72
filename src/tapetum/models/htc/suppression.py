"""Non-maximum suppression. That of proposals answers with a mask, so that shapes stay fixed."""

import torch
from torch import Tensor
from torchvision.ops import batched_nms, nms

from tapetum.core.boxes import has_area, iou
from tapetum.core.tensors import rows_to_compute

ROUNDS = 32


def best_of_each_class(boxes: Tensor, scores: Tensor, labels: Tensor, sizes: Tensor) -> Tensor:
    """The rows of (N, 4) boxes, best first, that no better one of their class half overlaps."""
    if (
        torch.compiler.is_exporting()
    ):  # torchvision picks a method by the count, which a graph cannot
        return nms(boxes + labels[:, None] * (sizes.max() + 1), scores, 0.5)
    return batched_nms(boxes, scores, labels, 0.5)


def survivors(boxes: Tensor, threshold: float) -> Tensor:
    """(R, K) bool: which of each row's (R, K, 4) boxes, best first, no better survivor overlaps."""
    kept = []
    for row in boxes:
        real = rows_to_compute(is_real := has_area(row))
        best = real[nms(row[real], -real.float(), threshold)]
        kept.append(is_real & real.new_zeros(len(row)).scatter(0, best, 1).bool())
    return torch.stack(kept)


def survivors_in_rounds(boxes: Tensor, threshold: float) -> Tensor:
    """The same with no wait for the host: the Cluster-NMS of Zheng et al. (2020).

    Each round lets only the last round's survivors suppress. The result is exact unless a chain of
    boxes that each overlap the next is longer than the number of rounds.
    """
    beats = (iou(boxes[:, :, None], boxes[:, None]) > threshold).triu_(1)
    beats = beats.to(torch.get_autocast_dtype("cuda"))  # so that no round casts it again
    kept = torch.ones_like(beats[:, :1])  # (R, 1, K)
    for _ in range(ROUNDS):
        kept = (kept @ beats).eq_(0)
    return kept[:, 0].bool() & has_area(boxes)
