"""Three stages that refine boxes and masks in turn, each pickier than the last."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import batched_nms

from tapetum.core.batch import Objects
from tapetum.core.boxes import clip, decode, encode, has_area
from tapetum.core.detections import Detections
from tapetum.models.htc.fpn import STRIDES
from tapetum.models.htc.heads import BOX_SIDE, MASK_SIDE, BoxHead, MaskHead
from tapetum.models.htc.roi_align import RoIAlign
from tapetum.models.htc.settings import HTCSettings
from tapetum.models.htc.targets import assign, mask_targets, sample

IOUS = (0.5, 0.6, 0.7)
LOSS_WEIGHTS = (1, 0.5, 0.25)
DELTA_STDS = ((0.1, 0.1, 0.2, 0.2), (0.05, 0.05, 0.1, 0.1), (0.033, 0.033, 0.067, 0.067))
MASKS_AT_ONCE = 128

Sizes = list[tuple[int, int]]


class Regions:
    """The features of boxes: the pyramid's, plus the semantic embedding's if there is one."""

    def __init__(self, pyramid: list[Tensor], embedding: Tensor | None) -> None:
        self.pyramid = RoIAlign(pyramid[:4], STRIDES[:4])
        self.semantic = None if embedding is None else RoIAlign([embedding], [8])

    def __call__(self, boxes: list[Tensor], side: int) -> Tensor:
        features = self.pyramid(boxes, side)
        if self.semantic is None:
            return features
        return features + self.semantic(boxes, side, pool=MASK_SIDE // side)


class Candidates(NamedTuple):
    """One picture's sampled boxes, positives first."""

    boxes: Tensor  # (S, 4)
    owners: Tensor  # (P,)
    proposed: Tensor  # (S,) bool: false for the true boxes that joined in


class Cascade(nn.Module):
    def __init__(self, settings: HTCSettings, classes: int) -> None:
        super().__init__()
        self.settings, self.background = settings, classes
        self.box_heads = nn.ModuleList(BoxHead(settings, classes) for _ in IOUS)
        self.mask_heads = nn.ModuleList(
            MaskHead(settings, classes, first=stage == 0) for stage in range(len(IOUS))
        )

    def losses(
        self, regions: Regions, boxes: list[Tensor], sizes: Sizes, objects: list[Objects]
    ) -> dict[str, Tensor]:
        """Interleave: each stage's mask head learns on the boxes that its box head just moved."""
        losses, s = {}, self.settings
        for stage, weight in enumerate(LOSS_WEIGHTS):
            drawn = _draw(stage, boxes, objects, s.samples, s.positives)
            boxes = [each.boxes for each in drawn]
            logits, deltas = self.box_heads[stage](regions(boxes, BOX_SIDE))
            class_loss, box_loss = self._box_losses(stage, logits, deltas, drawn, objects)

            boxes = _move(stage, boxes, deltas.detach(), sizes)
            boxes = [b[each.proposed & has_area(b)] for b, each in zip(boxes, drawn, strict=True)]

            drawn = _draw(stage, boxes, objects, s.mask_positives, s.mask_positives)
            losses[f"class_{stage + 1}"] = weight * class_loss
            losses[f"box_{stage + 1}"] = weight * box_loss
            losses[f"mask_{stage + 1}"] = weight * self._mask_loss(stage, regions, drawn, objects)
        return losses

    def predict(
        self, regions: Regions, boxes: list[Tensor], sizes: Sizes, most: int
    ) -> list[Detections]:
        """Keep the last stage's boxes, and average the classes and masks of all three."""
        votes = []
        for stage, head in enumerate(self.box_heads):
            logits, deltas = head(regions(boxes, BOX_SIDE))
            boxes = _move(stage, boxes, deltas, sizes)
            votes.append(logits)
        chances = torch.stack(votes).mean(0).softmax(1)[:, :-1].split([len(b) for b in boxes])

        found = []
        for picture, (candidates, chance) in enumerate(zip(boxes, chances, strict=True)):
            likely = (chance > self.settings.min_score) & has_area(candidates)[:, None]
            rows, labels = likely.nonzero().T
            kept = batched_nms(candidates[rows], chance[likely], labels, 0.5)[:most]
            final, labels = candidates[rows[kept]], labels[kept]
            masks = [
                self._masks(regions([some[:0]] * picture + [some], MASK_SIDE), their_labels)
                for some, their_labels in zip(
                    final.split(MASKS_AT_ONCE), labels.split(MASKS_AT_ONCE), strict=True
                )
            ]
            found.append(Detections(final, chance[likely][kept], labels, torch.cat(masks)))
        return found

    def mask_flow(self, x: Tensor, stages: int = len(IOUS)) -> Iterator[Tensor]:
        """Yield m_1, m_2 and so on, for (R, C, 14, 14) features of boxes."""
        features = None
        for head in self.mask_heads[:stages]:
            features = head(x, features)
            yield features

    def _mask_logits(self, stage: int, features: Tensor, labels: Tensor) -> Tensor:
        logits = self.mask_heads[stage].get_submodule("predictor")(features)
        return logits[torch.arange(len(labels), device=labels.device), labels].float()

    def _masks(self, x: Tensor, labels: Tensor) -> Tensor:
        flow = list(enumerate(self.mask_flow(x)))
        voters = flow if self.settings.masks == "average" else flow[-1:]
        return torch.stack([self._mask_logits(t, m, labels).sigmoid() for t, m in voters]).mean(0)

    def _box_losses(
        self,
        stage: int,
        logits: Tensor,
        deltas: Tensor,
        drawn: list[Candidates],
        objects: list[Objects],
    ) -> tuple[Tensor, Tensor]:
        labels, goals = [], []
        for (boxes, owners, _), truth in zip(drawn, objects, strict=True):
            negatives = len(boxes) - len(owners)
            labels.append(F.pad(truth.labels[owners], (0, negatives), value=self.background))
            goals.append(encode(boxes[: len(owners)], truth.boxes[owners]))
        label, goal = torch.cat(labels), torch.cat(goals) / deltas.new_tensor(DELTA_STDS[stage])
        class_loss = F.cross_entropy(logits, label, reduction="sum")
        box_loss = F.smooth_l1_loss(deltas[label != self.background], goal, reduction="sum")
        return class_loss / max(len(label), 1), box_loss / max(len(label), 1)

    def _mask_loss(
        self, stage: int, regions: Regions, drawn: list[Candidates], objects: list[Objects]
    ) -> Tensor:
        positives, labels, masks = [], [], []
        for (boxes, owners, _), truth in zip(drawn, objects, strict=True):
            positives.append(boxes[: len(owners)])
            labels.append(truth.labels[owners])
            masks.append(mask_targets(truth, owners, positives[-1], 2 * MASK_SIDE))
        *_, features = self.mask_flow(regions(positives, MASK_SIDE), stage + 1)
        logits = self._mask_logits(stage, features, torch.cat(labels))
        loss = F.binary_cross_entropy_with_logits(logits, torch.cat(masks).float(), reduction="sum")
        return loss / max(logits.numel(), 1)


def _draw(
    stage: int, boxes: list[Tensor], objects: list[Objects], total: int, positives: int
) -> list[Candidates]:
    """Assign and sample each picture's boxes, with its true boxes joining in."""
    drawn = []
    for proposed, truth in zip(boxes, objects, strict=True):
        count = len(truth.boxes)
        owners = assign(proposed, truth.boxes, IOUS[stage], IOUS[stage])
        owners = torch.cat([torch.arange(count, device=owners.device), owners])
        sampled = sample(owners, total, positives)
        chosen = torch.cat([truth.boxes, proposed])[sampled.rows]
        drawn.append(Candidates(chosen, sampled.owners, sampled.rows >= count))
    return drawn


def _move(stage: int, boxes: list[Tensor], deltas: Tensor, sizes: Sizes) -> list[Tensor]:
    moved = decode(torch.cat(boxes), deltas * deltas.new_tensor(DELTA_STDS[stage]))
    return list(map(clip, moved.split([len(each) for each in boxes]), sizes))
