"""The region proposal network."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torchvision.ops import nms

from tapetum.core.batch import Objects
from tapetum.core.boxes import clip, decode, encode, has_area
from tapetum.models.htc.fpn import STRIDES
from tapetum.models.htc.layers import conv, normal
from tapetum.models.htc.settings import HTCSettings
from tapetum.models.htc.targets import assign, sample

RATIOS = (0.5, 1, 2)  # height over width


class Level(NamedTuple):
    anchors: Tensor  # (N, 4)
    logits: Tensor  # (B, N)
    deltas: Tensor  # (B, N, 4)


class RPN(nn.Module):
    def __init__(self, settings: HTCSettings) -> None:
        super().__init__()
        self.settings = settings
        width, shapes = settings.width, len(RATIOS) * len(settings.anchor_sides)
        self.hidden = conv(width, width, 3, normal(0.01))
        self.logits = conv(width, shapes, 1, normal(0.01))
        self.deltas = conv(width, 4 * shapes, 1, normal(0.01))

    def forward(self, pyramid: list[Tensor]) -> list[Level]:
        levels = []
        for features, stride in zip(pyramid, STRIDES, strict=True):
            hidden = self.hidden(features).relu_()
            logits = self.logits(hidden).permute(0, 2, 3, 1).flatten(1).float()
            deltas = self.deltas(hidden).permute(0, 2, 3, 1).reshape(*logits.shape, 4).float()
            anchors = anchor_grid(features, stride, self.settings.anchor_sides)
            levels.append(Level(anchors, logits, deltas))
        return levels

    def losses(
        self, levels: list[Level], sizes: list[tuple[int, int]], objects: list[Objects]
    ) -> dict[str, Tensor]:
        anchors = torch.cat([level.anchors for level in levels])
        logits = torch.cat([level.logits for level in levels], 1)
        deltas = torch.cat([level.deltas for level in levels], 1)
        chosen, is_object, moves, goals = [], [], [], []
        for picture, (size, truth) in enumerate(zip(sizes, objects, strict=True)):
            inside = clip(anchors, size)
            usable = (
                has_area(inside)
                if self.settings.anchors_cross_edges
                else (inside == anchors).all(1)
            ).nonzero()[:, 0]
            rows, owners = sample(assign(anchors[usable], truth.boxes, 0.3, 0.7), 256, 128)
            rows = usable[rows]
            chosen.append(picture * len(anchors) + rows)
            is_object.append(torch.arange(len(rows), device=rows.device) < len(owners))
            moves.append(chosen[-1][: len(owners)])
            goals.append(encode(anchors[rows[: len(owners)]], truth.boxes[owners]))
        logits, deltas = logits.flatten()[torch.cat(chosen)], deltas.flatten(0, 1)[torch.cat(moves)]
        class_loss = F.binary_cross_entropy_with_logits(
            logits, torch.cat(is_object).float(), reduction="sum"
        )
        box_loss = F.smooth_l1_loss(deltas, torch.cat(goals), beta=1 / 9, reduction="sum")
        count = max(len(logits), 1)
        return {"rpn_class": class_loss / count, "rpn_box": box_loss / count}


def anchor_grid(features: Tensor, stride: int, sides: Sequence[int]) -> Tensor:
    """The (H * W * A, 4) anchors of a (B, C, H, W) level, in the order of its outputs."""
    halves = [(side / r**0.5 / 2, side * r**0.5 / 2) for r in RATIOS for side in sides]
    shapes = torch.tensor([(-w, -h, w, h) for w, h in halves], device=features.device)
    rows, columns = (torch.arange(side, device=features.device) for side in features.shape[-2:])
    y, x = torch.meshgrid(rows, columns, indexing="ij")
    return (torch.stack([x, y, x, y], -1).view(-1, 1, 4) + shapes).view(-1, 4) * stride


@torch.no_grad()
def propose(levels: list[Level], sizes: list[tuple[int, int]], most: int) -> list[Tensor]:
    """Each picture's best boxes, after non-maximum suppression within each level."""
    proposals = []
    for picture, size in enumerate(sizes):
        kept_boxes, kept_logits = [], []
        for anchors, all_logits, deltas in levels:
            logits, rows = all_logits[picture].topk(min(most, len(anchors)))
            boxes = clip(decode(anchors[rows], deltas[picture, rows]), size)
            rows = nms(boxes, logits, 0.7)
            kept_boxes.append(boxes[rows])
            kept_logits.append(logits[rows])
        boxes = torch.cat(kept_boxes)[torch.cat(kept_logits).argsort(descending=True, stable=True)]
        proposals.append(boxes[has_area(boxes)][:most])
    return proposals
