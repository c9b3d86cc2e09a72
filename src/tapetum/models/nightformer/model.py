"""NightFormer (Pan et al., ECCV 2024): semantic segmentation at night, without brightening.

A second encoder reads the picture's Fourier phase and re-weights the pixel features. Prototypes
then gather evidence through a few reliable pixels, and each predicts one mask and one class.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from tapetum.core.batch import Batch
from tapetum.core.classes import IGNORE, Category
from tapetum.core.errors import UserError
from tapetum.models.backbone import STRIDES, Backbone, normalise, pad
from tapetum.models.metering import metered
from tapetum.models.model import Model
from tapetum.models.nightformer.decoder import AmplifiedDecoder
from tapetum.models.nightformer.heads import Heads
from tapetum.models.nightformer.loss import matched_losses, pixel_loss
from tapetum.models.nightformer.matching import PrototypeMatching
from tapetum.models.nightformer.settings import NightFormerSettings
from tapetum.models.nightformer.targets import Targets
from tapetum.models.nightformer.texture import texture_picture


class NightFormer(Model):
    settings: NightFormerSettings

    def __init__(self, settings: NightFormerSettings, classes: Sequence[Category]) -> None:
        super().__init__(settings, classes)
        count = len(classes)
        if settings.prototypes < count:
            raise UserError(
                f"NightFormer needs a prototype for each of the {count} classes, but `prototypes` "
                f"is {settings.prototypes}. Set it to {count} or more."
            )
        self.backbone = Backbone(settings.backbone)
        self.texture_encoder = (
            None if settings.texture == "none" else Backbone(settings.texture_encoder)
        )
        textures = self.texture_encoder.channels if self.texture_encoder else []
        self.decoder = AmplifiedDecoder(settings, self.backbone.channels, textures)
        self.matching = PrototypeMatching(settings)
        self.heads = Heads(settings.width, count)
        self.pixel_head = nn.Conv2d(settings.width, count, 1) if settings.pixel_loss else None

    def forward(self, batch: Batch) -> dict[str, Tensor]:
        assert batch.labels is not None
        states, embedding = self.encode(batch.images, batch.valid)
        predictions = [self.heads(prototypes, embedding) for prototypes in states]
        pixels = self.pixel_head(embedding).float() if self.pixel_head else None
        with torch.autocast(embedding.device.type, enabled=False):
            targets = Targets(pad(batch.labels, IGNORE), len(self.classes))
            losses = matched_losses(predictions, targets, self.settings)
            if pixels is not None:
                losses["pixel"] = self.settings.pixel_loss * pixel_loss(pixels, targets)
        return losses

    def class_layers(self) -> dict[str, int]:
        return {"heads.classify": 0, "pixel_head": 0}

    def predict(self, images: Tensor) -> Tensor:
        """Score (B, 3, H, W) pictures, as (B, classes, H, W) float32. The highest score wins.

        A per-pixel head has half of the vote, as it learns small classes sooner than prototypes.
        """
        states, embedding = self.encode(images)
        prediction = self.heads(states[-1], embedding)
        pixels = self.pixel_head(embedding).float() if self.pixel_head else None
        with torch.autocast(embedding.device.type, enabled=False):
            chances = prediction.classes.softmax(2)[..., :-1]
            masks = _enlarge(prediction.masks, images).sigmoid()
            scores = (chances.mT @ masks.flatten(2)).unflatten(2, images.shape[2:])
            if pixels is None:
                return scores
            return (scores + _enlarge(pixels.contiguous(), images).softmax(1)) / 2

    def encode(self, images: Tensor, valid: Tensor | None = None) -> tuple[list[Tensor], Tensor]:
        """Read (B, 3, H, W) pictures, whose real pixels a (B, 1, H, W) `valid` may mark.

        Returns the (B, N, C) prototypes as they start and after each layer, and the (B, C, h, w)
        pixel embedding, at stride 4 of the pictures padded to a multiple of 32.
        """
        images = metered(images) if self.settings.metering else images
        colours = normalise(images) if valid is None else normalise(images) * valid
        features = self.backbone(pad(colours))
        textures = []
        if self.texture_encoder:
            texture = texture_picture(self.settings.texture, images, valid)
            textures = self.texture_encoder(pad(texture))
        levels, embedding = self.decoder(features, textures)
        return self.matching(levels), embedding


def _enlarge(logits: Tensor, images: Tensor) -> Tensor:
    """Bring (B, C, h, w) logits from stride 4 to the pictures' size, without the padding."""
    full = F.interpolate(logits, scale_factor=STRIDES[0], mode="bilinear")
    return full[:, :, : images.shape[2], : images.shape[3]]
