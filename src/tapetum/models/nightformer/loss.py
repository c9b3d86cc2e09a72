"""Mask2Former's losses: each true mask is given to one prototype, which learns it and its class.

A true mask comes as two shares of each point: `inside`, which belongs to its class, and
`labelled`, which belongs to any class. So ignored pixels count neither for it nor against it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from torch import Tensor
from torch.nn import functional as F

from tapetum.core import ranks
from tapetum.models.nightformer.heads import Prediction
from tapetum.models.nightformer.settings import NightFormerSettings
from tapetum.models.nightformer.targets import Targets, sample

OVERSAMPLING = 3
UNCERTAIN_SHARE = 0.75


class Pairs(NamedTuple):
    """Three (T,) indices, with an entry for each true mask of the batch."""

    pictures: Tensor
    prototypes: Tensor
    classes: Tensor


def matched_losses(
    predictions: Sequence[Prediction], targets: Targets, settings: NightFormerSettings
) -> dict[str, Tensor]:
    """The weighted losses, summed over the layers' predictions, each of which is matched afresh."""
    cost = torch.stack([costs(prediction, targets, settings) for prediction in predictions])
    layers = []
    for prediction, pairs in zip(predictions, assign(cost, targets.present), strict=True):
        bce, dice = mask_errors(*_read_pairs(prediction, targets, pairs, settings.loss_points))
        wrong_class = _class_loss(prediction.classes, pairs, settings.no_object_weight)
        layers.append(torch.stack((wrong_class, bce.sum(), dice.sum())))
    sums = torch.stack(layers).sum(0)
    class_loss, (mask_loss, dice_loss) = sums[0], ranks.per(sums[1:], targets.present.sum())
    return {
        "class": settings.class_loss * class_loss,
        "mask": settings.mask_loss * mask_loss,
        "dice": settings.dice_loss * dice_loss,
    }


def pixel_loss(logits: Tensor, targets: Targets) -> Tensor:
    """Cross-entropy of labelled pixels, each under its cell's (B, classes, H / 4, W / 4) logits.

    A class weighs the inverse root of its area in the batch, or small ones would be learnt late.
    """
    surprise = -(targets.cells * logits.flatten(2).log_softmax(1)).sum((0, 2))
    areas = targets.cells.sum((0, 2))
    weights = (ranks.average(areas) * ranks.count() + 1).rsqrt()
    return ranks.per(weights @ surprise, weights @ areas)


def mask_errors(logits: Tensor, inside: Tensor, labelled: Tensor) -> tuple[Tensor, Tensor]:
    """Binary cross-entropy and dice loss of every predicted mask against every true one.

    Takes (B, N, P) logits, (B, T, P) `inside` and (B, 1, P) `labelled`. Both results are (B, N, T).
    """
    bce = F.softplus(logits) @ labelled.mT - logits @ inside.mT
    chances = logits.sigmoid()
    areas = chances @ labelled.mT + inside.sum(2)[:, None]
    dice = 1 - (2 * (chances @ inside.mT) + 1) / (areas + 1)
    return bce / labelled.sum(2, keepdim=True).clamp(min=1e-6), dice


@torch.no_grad()
def costs(prediction: Prediction, targets: Targets, settings: NightFormerSettings) -> Tensor:
    """(B, N, classes): the cost of giving each class's mask to each prototype."""
    masks = prediction.masks
    if settings.loss_points:
        points = torch.rand(len(masks), settings.loss_points, 2, device=masks.device)
        logits, inside = sample(masks, points), targets.at(points)
    else:
        logits, inside = masks.flatten(2), targets.cells
    bce, dice = mask_errors(logits, inside, inside.sum(1, keepdim=True))
    chances = prediction.classes.softmax(2)[..., :-1]
    return settings.mask_loss * bce + settings.dice_loss * dice - settings.class_loss * chances


def assign(cost: Tensor, present: Tensor) -> list[Pairs]:
    """Hungarian matching of the (B, classes) that are present, by (layers, B, N, classes) cost.

    It runs on the host, which here waits for the device: once in a step.
    """
    # After an overflow the loss is not finite either, which is for the training loop to handle.
    known = cost.nan_to_num(0, 0, 0).masked_fill(~present[:, None], torch.nan).cpu().numpy()
    found = []
    for layer, picture in np.ndindex(known.shape[:2]):
        classes = np.flatnonzero(~np.isnan(known[layer, picture, 0]))
        prototypes, columns = linear_sum_assignment(known[layer, picture][:, classes])
        found.append(np.stack((np.full_like(prototypes, picture), prototypes, classes[columns])))
    pairs = torch.from_numpy(np.concatenate(found, 1)).to(cost.device, non_blocking=True)
    return [Pairs(*layer) for layer in pairs.tensor_split(len(cost), 1)]


@torch.no_grad()
def uncertain_points(masks: Tensor, count: int) -> Tensor:
    """Draw (T, count, 2) points, most of them where the (T, 1, h, w) logits are nearest 0."""
    uncertain = int(UNCERTAIN_SHARE * count)
    drawn = torch.rand(len(masks), OVERSAMPLING * count, 2, device=masks.device)
    kept = sample(masks, drawn)[:, 0].abs().topk(uncertain, largest=False, sorted=False).indices
    fresh = torch.rand(len(masks), count - uncertain, 2, device=masks.device)
    return torch.cat((drawn.take_along_dim(kept[..., None], 1), fresh), 1)


def _read_pairs(
    prediction: Prediction, targets: Targets, pairs: Pairs, count: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The pairs' (T, 1, P) logits, `inside` and `labelled`, at `count` points or at every cell."""
    masks = prediction.masks.flatten(0, 1)[:, None]
    masks = masks.index_select(0, pairs.pictures * prediction.masks.shape[1] + pairs.prototypes)
    if count:
        points = uncertain_points(masks, count)
        logits = sample(masks, points)
        inside, labelled = targets.masks_at(pairs.pictures, pairs.classes, points)
    else:
        logits = masks.flatten(2)
        inside = targets.cells[pairs.pictures, pairs.classes]
        labelled = targets.cells.sum(1)[pairs.pictures]
    return logits, inside[:, None], labelled[:, None]


def _class_loss(logits: Tensor, pairs: Pairs, no_object_weight: float) -> Tensor:
    no_object = logits.shape[2] - 1
    wanted = torch.full(logits.shape[:2], no_object, device=logits.device)
    wanted[pairs.pictures, pairs.prototypes] = pairs.classes
    weights = F.pad(logits.new_ones(no_object), (0, 1), value=no_object_weight)
    total = F.cross_entropy(logits.flatten(0, 1), wanted.flatten(), weights, reduction="sum")
    return ranks.per(total, weights[wanted].sum())
