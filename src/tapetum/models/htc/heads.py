"""The box head and mask head of one cascade stage, and the semantic branch that all share."""

from torch import Tensor, nn
from torch.nn import functional as F

from tapetum.models.htc.layers import conv, conv_relus, filled, kaiming, normal, relu, xavier
from tapetum.models.htc.settings import HTCSettings

BOX_SIDE, MASK_SIDE = 7, 14


class BoxHead(nn.Module):
    """Maps (R, C, 7, 7) to (R, K + 1) logits, background last, and (R, 4) deltas."""

    def __init__(self, settings: HTCSettings, classes: int) -> None:
        super().__init__()
        hidden = settings.box_width
        norm = nn.LayerNorm if settings.normalised else None
        self.hidden = nn.Sequential(
            filled(nn.Linear(BOX_SIDE**2 * settings.width, hidden), xavier),
            relu(hidden, norm),
            filled(nn.Linear(hidden, hidden), xavier),
            relu(hidden, norm),
        )
        self.logits = filled(nn.Linear(hidden, classes + 1), normal(0.01))
        self.deltas = filled(nn.Linear(hidden, 4), normal(0.001))

    def forward(self, x: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.hidden(x.permute(0, 2, 3, 1).flatten(1))  # channels last, as they lie
        return self.logits(hidden).float(), self.deltas(hidden).float()


class MaskHead(nn.Module):
    """One step of the mask information flow: m_t = C_t(x + G_t(m_t-1)), plus m_t-1 if residual."""

    def __init__(self, settings: HTCSettings, classes: int, *, first: bool) -> None:
        super().__init__()
        width = settings.width
        self.residual = settings.residual_masks
        self.embed = nn.Identity() if first else conv_relus(width, 1)  # G_t
        self.convs = conv_relus(width, 3, settings.mask_depth)  # C_t
        self.predictor = nn.Sequential(  # (R, C, 14, 14) to (R, K, 28, 28) logits
            filled(nn.ConvTranspose2d(width, width, 2, stride=2), kaiming),
            nn.ReLU(inplace=True),
            conv(width, classes, 1, normal(0.01) if settings.normalised else kaiming),
        )

    def forward(self, x: Tensor, previous: Tensor | None) -> Tensor:
        """All three are (R, C, 14, 14)."""
        if previous is None:
            return self.convs(x)
        features = self.convs(x + self.embed(previous))
        return features + previous if self.residual else features


class SemanticBranch(nn.Module):
    """Fuses P2 to P6 at stride 8 into K + 1 logits, background first, and an embedding."""

    def __init__(self, settings: HTCSettings, classes: int) -> None:
        super().__init__()
        self.laterals = nn.ModuleList(conv_relus(settings.width, 1) for _ in range(5))
        norm, fill = (nn.BatchNorm2d, normal(0.01)) if settings.normalised else (None, kaiming)
        self.convs = conv_relus(settings.width, 3, settings.semantic_depth, norm)
        self.logits = conv(settings.width, classes + 1, 1, fill)
        self.embedding = conv_relus(settings.width, 1, fill=fill)

    def forward(self, pyramid: list[Tensor]) -> tuple[Tensor, Tensor]:
        size = pyramid[1].shape[-2:]
        fused = sum(
            lateral(F.interpolate(level, size, mode="bilinear", align_corners=True))
            for lateral, level in zip(self.laterals, pyramid, strict=True)
        )
        hidden = self.convs(fused)
        return self.logits(hidden).float(), self.embedding(hidden)
