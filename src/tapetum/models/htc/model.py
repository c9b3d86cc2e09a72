"""HTC: (enhancer) → backbone → pyramid → proposals → cascade, helped by a semantic branch."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from tapetum.core.batch import Batch
from tapetum.core.classes import IGNORE, Category
from tapetum.core.detections import Detections
from tapetum.core.ranks import per
from tapetum.models.backbone import Backbone, normalise, pad
from tapetum.models.enhancer.model import Enhancer
from tapetum.models.htc.cascade import Cascade
from tapetum.models.htc.fpn import FPN
from tapetum.models.htc.heads import SemanticBranch
from tapetum.models.htc.regions import Regions
from tapetum.models.htc.rpn import RPN
from tapetum.models.htc.settings import HTCSettings
from tapetum.models.metering import metered
from tapetum.models.model import Model


class HTC(Model):
    settings: HTCSettings
    has_fixed_shapes = True

    def __init__(self, settings: HTCSettings, classes: Sequence[Category]) -> None:
        super().__init__(settings, classes)
        self.enhancer = Enhancer(settings.enhancer) if settings.enhancer else None
        if self.enhancer and settings.enhancer_frozen:
            self.enhancer.requires_grad_(False)
        self.backbone = Backbone(settings.backbone)
        self.fpn = FPN(self.backbone.channels, settings.width, normalised=settings.normalised)
        self.rpn = RPN(settings)
        self.semantic = SemanticBranch(settings, len(classes)) if settings.semantic else None
        self.cascade = Cascade(settings, len(classes))

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        """`batch.labels` paints the objects: 0 is background, and c + 1 is class c."""
        assert batch.objects is not None and batch.labels is not None
        images = batch.images
        losses: dict[str, Tensor] = {}
        if self.enhancer:
            images, terms = self.enhancer.enhance(batch)
            if not self.settings.enhancer_frozen:
                total = torch.stack(list(terms.values())).sum()
                losses["enhancer"] = self.settings.enhancer_loss * total

        pyramid = self._pyramid(images, batch.valid)
        votes = self.rpn(pyramid, batch.sizes)
        losses |= self.rpn.losses(votes, batch.objects)

        embedding = None
        if self.semantic:
            logits, embedding = self.semantic(pyramid)
            labels = pad(batch.labels, IGNORE)[:, 4::8, 4::8]  # the middle of each cell
            total = F.cross_entropy(logits, labels, ignore_index=IGNORE, reduction="sum")
            losses["semantic"] = self.settings.semantic_loss * per(total, (labels != IGNORE).sum())

        proposals = self.rpn.propose(votes, self.settings.proposals)
        regions = Regions(pyramid, embedding)
        return losses | self.cascade.losses(regions, proposals, batch.sizes, batch.objects)

    def class_layers(self) -> dict[str, int]:
        heads = ("cascade.box_heads.{}.logits", "cascade.mask_heads.{}.predictor.2")
        return {head.format(n): 0 for head in heads for n in range(3)} | {"semantic.logits": 1}

    def predict(
        self, images: Tensor, most: int | None = None, least: float | Tensor | None = None
    ) -> list[Detections]:
        """Find up to `most` objects (by default, the settings' `detections`) in each picture.

        None scores under `least`, which by default is their `min_score`.
        """
        most = most or self.settings.detections
        least = self.settings.min_score if least is None else least
        sizes = torch.tensor(images.shape[2:], device=images.device).expand(len(images), 2)
        if self.enhancer:
            images = self.enhancer.predict(images)
        pyramid = self._pyramid(images)
        embedding = self.semantic(pyramid)[1] if self.semantic else None
        votes = self.rpn(pyramid, sizes)
        proposals = self.rpn.propose(votes, max(self.settings.test_proposals, 3 * most))
        return self.cascade.predict(Regions(pyramid, embedding), proposals, sizes, most, least)

    def _pyramid(self, images: Tensor, valid: Tensor | int = 1) -> list[Tensor]:
        images = metered(images * valid) if self.settings.metering else images
        return self.fpn(self.backbone(pad(normalise(images) * valid)))
