"""The region proposal network."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tapetum.core.batch import Objects
from tapetum.core.boxes import clip, decode
from tapetum.core.ranks import per
from tapetum.models.htc.anchors import LEAST_IOU, RATIOS, Anchors
from tapetum.models.htc.layers import conv, normal
from tapetum.models.htc.settings import HTCSettings
from tapetum.models.htc.suppression import survivors, survivors_in_rounds
from tapetum.models.htc.targets import IGNORED, assign, box_loss, sample


class Votes(NamedTuple):
    """What the network says of every anchor, level after level."""

    anchors: Anchors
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

    def forward(self, pyramid: list[Tensor], sizes: Tensor) -> Votes:
        hidden = [self.hidden(level).relu_() for level in pyramid]
        logits, deltas = (
            torch.cat([head(x).permute(0, 2, 3, 1).flatten(1) for x in hidden], 1).float()
            for head in (self.logits, self.deltas)
        )
        s = self.settings
        anchors = Anchors(pyramid, sizes, s.anchor_sides, s.anchors_cross_edges)
        return Votes(anchors, logits, deltas.unflatten(1, (-1, 4)))

    def losses(self, votes: Votes, objects: Objects) -> dict[str, Tensor]:
        anchors = votes.anchors
        owners = assign(anchors.overlaps, objects, anchors.usable(), LEAST_IOU, 0.7)
        rows, owners = sample(owners, 256, 128)
        counted = (owners != IGNORED).float()
        wrong = F.binary_cross_entropy_with_logits(
            votes.logits.gather(1, rows), (owners >= 0).float(), counted, reduction="sum"
        )
        deltas = votes.deltas.take_along_dim(rows[..., None], 1)
        return {
            "rpn_class": per(wrong, counted.sum()),
            "rpn_box": box_loss(deltas, anchors.boxes[rows], owners, objects, beta=1 / 9),
        }

    @torch.no_grad()
    def propose(self, votes: Votes, most: int) -> Tensor:
        """Each picture's best (B, R, 4) boxes after suppression within levels, then empty ones."""
        anchors, first, levels = votes.anchors, 0, []
        counts = [grid[..., 0].numel() for grid in anchors.grids]
        each = most if torch.compiler.is_exporting() else min(most, max(counts))
        for level in votes.logits.split(counts, 1):
            rows = F.pad(level, (0, each), value=-torch.inf).topk(each).indices
            levels.append(torch.where(rows < level.shape[1], first + rows, -1))
            first += level.shape[1]
        rows = torch.cat(levels, 1)  # (B, levels * each)
        is_real, rows = rows >= 0, rows.clamp(min=0)
        boxes = decode(
            anchors.boxes[rows], votes.deltas.gather(1, rows[..., None].expand(-1, -1, 4))
        )
        boxes = clip(boxes, anchors.sizes[:, None]) * is_real[..., None]

        suppress = survivors_in_rounds if self.training and not boxes.is_cpu else survivors
        kept = suppress(boxes.view(-1, each, 4), 0.7).view_as(rows)
        logits = votes.logits.gather(1, rows).masked_fill_(~kept, -torch.inf)
        best = logits.argsort(descending=True)[:, :most, None]
        return torch.where(kept[..., None], boxes, 0).take_along_dim(best, 1)
