"""Non-maximum suppression that answers with a mask, so that shapes stay fixed."""

import torch
from torch import Tensor
from torchvision.ops import nms

from tapetum.core.boxes import has_area, iou

ROUNDS = 32


def survivors(boxes: Tensor, threshold: float) -> Tensor:
    """(R, K) bool: which of each row's (R, K, 4) boxes, best first, no better survivor overlaps."""
    kept = torch.zeros_like(boxes[..., 0], dtype=torch.bool)
    for keep, row in zip(kept, boxes, strict=True):
        real = has_area(row).nonzero()[:, 0]
        keep[real[nms(row[real], -real.float(), threshold)]] = True
    return kept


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
