"""Histogram equalisation of a picture's largest channel: the enhancer's only target."""

import torch
from torch import Tensor

from tapetum.core.batch import Batch


@torch.no_grad()
def equalised_maximum(batch: Batch) -> Tensor:
    """(B, 1, H, W): the share of its picture's pixels that are no brighter than each pixel.

    A crop is ranked within its whole picture if the batch has histograms. Equalising a small
    crop by itself would stretch its noise over the full range.
    """
    maximum = batch.images.amax(1, keepdim=True)
    levels = (255 * maximum).round().clamp(0, 255).long().flatten(1)  # (B, H * W)
    counts = batch.histograms
    if counts is None:
        counts = levels.new_zeros(len(levels), 256)
        counts.scatter_add_(1, levels, batch.valid.flatten(1).long())
    at_most = counts.cumsum(1).float()  # (B, 256)
    return (at_most / at_most[:, -1:]).gather(1, levels).view_as(maximum)
