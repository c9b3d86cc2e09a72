"""Three stages that refine boxes and masks in turn, each pickier than the last."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tapetum.core.batch import Objects
from tapetum.core.boxes import clip, decode, has_area, iou
from tapetum.core.detections import Detections
from tapetum.core.ranks import per
from tapetum.core.tensors import constant, rows_to_compute
from tapetum.models.htc.heads import BOX_SIDE, MASK_SIDE, BoxHead, MaskHead
from tapetum.models.htc.regions import Regions, Rois
from tapetum.models.htc.settings import HTCSettings
from tapetum.models.htc.suppression import best_of_each_class
from tapetum.models.htc.targets import IGNORED, NEGATIVE, assign, box_loss, mask_targets, sample

IOUS = (0.5, 0.6, 0.7)
LOSS_WEIGHTS = (1, 0.5, 0.25)
DELTA_STDS = ((0.1, 0.1, 0.2, 0.2), (0.05, 0.05, 0.1, 0.1), (0.033, 0.033, 0.067, 0.067))
MASKS_AT_ONCE = 128


class Candidates(NamedTuple):
    """Each picture's sampled boxes."""

    boxes: Tensor  # (B, S, 4), empty where candidates ran out
    owners: Tensor  # (B, S)
    proposed: Tensor  # (B, S) bool: false for the true boxes that joined in


class Cascade(nn.Module):
    def __init__(self, settings: HTCSettings, classes: int) -> None:
        super().__init__()
        self.settings, self.background = settings, classes
        self.box_heads = nn.ModuleList(BoxHead(settings, classes) for _ in IOUS)
        self.mask_heads = nn.ModuleList(
            MaskHead(settings, classes, first=stage == 0) for stage in range(len(IOUS))
        )

    def losses(
        self, regions: Regions, boxes: Tensor, sizes: Tensor, objects: Objects
    ) -> dict[str, Tensor]:
        """Interleave: each stage's mask head learns on the boxes that its box head just moved."""
        losses, s = {}, self.settings
        for stage, weight in enumerate(LOSS_WEIGHTS):
            drawn = draw(stage, boxes, objects, s.samples, s.positives)
            rows = rows_to_compute(drawn.owners != IGNORED)
            rois, owners = Rois.at(drawn.boxes, rows), drawn.owners.flatten()[rows]
            logits, deltas = self.box_heads[stage](regions(rois, BOX_SIDE))
            misplaced = box_loss(deltas, rois.boxes, owners, objects, DELTA_STDS[stage])

            boxes = torch.zeros_like(drawn.boxes)
            boxes.view(-1, 4)[rows] = _move(stage, rois, deltas.detach(), sizes).boxes
            boxes = boxes * drawn.proposed[..., None]

            drawn = draw(stage, boxes, objects, s.mask_positives, s.mask_positives)
            losses[f"class_{stage + 1}"] = weight * self._class_loss(logits, owners, objects)
            losses[f"box_{stage + 1}"] = weight * misplaced
            losses[f"mask_{stage + 1}"] = weight * self._mask_loss(stage, regions, drawn, objects)
        return losses

    def predict(
        self, regions: Regions, boxes: Tensor, sizes: Tensor, most: int, least: float | Tensor
    ) -> list[Detections]:
        """Keep the last stage's boxes, and average the classes and masks of all three."""
        rois, votes = Rois.at(boxes, rows_to_compute(has_area(boxes))), []
        is_real = has_area(rois.boxes)
        for stage, head in enumerate(self.box_heads):
            logits, deltas = head(regions(rois, BOX_SIDE))
            rois = _move(stage, rois, deltas, sizes)
            votes.append(logits)
        chances = torch.stack(votes).mean(0).softmax(1)[:, :-1]
        likely = (chances >= least) & (is_real & has_area(rois.boxes))[:, None]

        found = []
        for picture in range(len(sizes)):
            rows, labels = (likely & (rois.pictures == picture)[:, None]).nonzero().T
            kept = best_of_each_class(rois.boxes[rows], chances[rows, labels], labels, sizes)[:most]
            rows, labels = rows[kept], labels[kept]
            masks = self._masks(regions, Rois(rois.boxes[rows], rois.pictures[rows]), labels)
            found.append(Detections(rois.boxes[rows], chances[rows, labels], labels, masks))
        return found

    def mask_flow(self, x: Tensor, stages: int = len(IOUS)) -> Iterator[Tensor]:
        """Yield m_1, m_2 and so on, for (R, C, 14, 14) features of boxes."""
        features = None
        for head in self.mask_heads[:stages]:
            features = head(x, features)
            yield features

    def _mask_logits(self, stage: int, features: Tensor, labels: Tensor) -> Tensor:
        logits = self.mask_heads[stage].get_submodule("predictor")(features)
        return (
            logits.gather(1, labels.view(-1, 1, 1, 1).expand_as(logits[:, :1])).squeeze(1).float()
        )

    def _masks(self, regions: Regions, rois: Rois, labels: Tensor) -> Tensor:
        def averaged(boxes: Tensor, pictures: Tensor, labels: Tensor) -> Tensor:
            flow = list(enumerate(self.mask_flow(regions(Rois(boxes, pictures), MASK_SIDE))))
            voters = flow if self.settings.masks == "average" else flow[-1:]
            return torch.stack([self._mask_logits(t, m, labels).sigmoid() for t, m in voters]).mean(
                0
            )

        if torch.compiler.is_exporting():  # ONNX's convolutions need at least one box
            return averaged(
                *(torch.cat([x, x.new_zeros(1, *x.shape[1:])]) for x in (*rois, labels))
            )[:-1]
        return torch.cat(list(map(averaged, *(x.split(MASKS_AT_ONCE) for x in (*rois, labels)))))

    def _class_loss(self, logits: Tensor, owners: Tensor, objects: Objects) -> Tensor:
        others = owners.masked_fill(owners == NEGATIVE, self.background)
        labels = torch.where(owners >= 0, objects.labels[owners.clamp(min=0)], others)
        total = F.cross_entropy(logits, labels, ignore_index=IGNORED, reduction="sum")
        return per(total, (owners != IGNORED).sum())

    def _mask_loss(
        self, stage: int, regions: Regions, drawn: Candidates, objects: Objects
    ) -> Tensor:
        rows = rows_to_compute(drawn.owners >= 0)
        rois, owners = Rois.at(drawn.boxes, rows), drawn.owners.flatten()[rows]
        is_positive, owners = owners >= 0, owners.clamp(min=0)
        *_, features = self.mask_flow(regions(rois, MASK_SIDE), stage + 1)
        logits = self._mask_logits(stage, features, objects.labels[owners])
        masks = mask_targets(objects, owners, rois.boxes, 2 * MASK_SIDE).float()
        wrong = F.binary_cross_entropy_with_logits(logits, masks, reduction="none").mean((1, 2))
        return per((wrong * is_positive).sum(), is_positive.sum())


def draw(stage: int, boxes: Tensor, objects: Objects, total: int, positives: int) -> Candidates:
    """Assign and sample (B, N, 4) boxes, with each picture's true boxes joining in."""
    (pictures, count, _), device = boxes.shape, boxes.device

    def overlaps(truth: Tensor, homes: Tensor) -> tuple[Tensor, Tensor]:
        places = homes[:, None] * count + torch.arange(count, device=device)
        return iou(truth[:, None], boxes[homes]), places

    owners = assign(overlaps, objects, has_area(boxes), IOUS[stage], IOUS[stage])
    is_home = objects.pictures == torch.arange(pictures, device=device)[:, None]
    numbers = torch.arange(len(objects.boxes), device=device)
    joined = torch.where(is_home & has_area(objects.boxes), numbers, IGNORED)
    rows, owners = sample(torch.cat([joined, owners], 1), total, positives)
    pool = torch.cat([objects.boxes.expand(pictures, -1, -1), boxes], 1)
    chosen = torch.where(owners[..., None] != IGNORED, pool.take_along_dim(rows[..., None], 1), 0)
    return Candidates(chosen, owners, rows >= len(numbers))


def _move(stage: int, rois: Rois, deltas: Tensor, sizes: Tensor) -> Rois:
    moved = decode(rois.boxes, deltas * constant(DELTA_STDS[stage], deltas.device))
    return Rois(clip(moved, sizes[rois.pictures]), rois.pictures)
