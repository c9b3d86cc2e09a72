"""The amplified decoder (Eqs. 5 and 6): texture says which pixels' features to strengthen."""

from collections.abc import Sequence

from torch import Tensor, nn
from torch.nn import functional as F

from tapetum.models.nightformer.attention import Attention, positions, to_maps, to_tokens
from tapetum.models.nightformer.settings import LEVELS, NightFormerSettings

CHANNELS_PER_GROUP = 8  # 32 groups at the paper's width


class AmplifiedDecoder(nn.Module):
    """A feature pyramid. No per-pixel norm may follow it: that would cancel the amplification."""

    def __init__(
        self, settings: NightFormerSettings, channels: Sequence[int], textures: Sequence[int]
    ) -> None:
        """`channels` and `textures` are the encoders' widths from fine to coarse."""
        super().__init__()
        width, fused = settings.width, len(settings.fusion_levels)
        self.laterals = nn.ModuleList(_conv_norm(count, width, 1) for count in channels[::-1])
        self.texture_laterals = nn.ModuleList(
            _conv_norm(count, width, 1) for count in textures[::-1][:fused]
        )
        self.attentions = nn.ModuleList(
            PooledAttention(width, settings.heads, 2 ** (LEVELS[0] - level))
            for level in LEVELS[:fused]
        )
        self.embed = nn.Sequential(
            _conv_norm(width, width, 3), nn.ReLU(inplace=True), nn.Conv2d(width, width, 1)
        )

    def forward(
        self, features: Sequence[Tensor], textures: Sequence[Tensor]
    ) -> tuple[list[Tensor], Tensor]:
        """Fuse the encoders' maps, given from fine to coarse. `textures` may be empty.

        Returns the (B, C, h, w) levels from coarse to fine, and the pixel embedding at stride 4.
        """
        levels: list[Tensor] = []
        for step, lateral in enumerate(self.laterals):
            x = lateral(features[-1 - step])
            if levels:
                x = x + F.interpolate(levels[-1], x.shape[2:], mode="bilinear")
            if step < len(self.texture_laterals):
                texture = self.texture_laterals[step](textures[-1 - step])
                x = x * amplification(x, texture).to(x.dtype)
            if step < len(self.attentions):
                x = x + self.attentions[step](x)
            levels.append(x)
        return levels, self.embed(levels[-1])


def amplification(features: Tensor, texture: Tensor) -> Tensor:
    """Eq. 5 for two (B, C, H, W) maps, as (B, 1, H, W) float32.

    The paper's sum of squares is unbounded. This ratio keeps its order of pixels, lies in [0, 2),
    and is 1 at a picture's average pixel.
    """
    energy = to_maps(to_tokens(features + texture).float().square().mean(2, True), features)
    return 2 * energy / (energy + energy.mean((2, 3), keepdim=True) + 1e-6)


class PooledAttention(nn.Module):
    """Self-attention within (B, C, H, W) maps, with keys and values pooled to stay affordable."""

    def __init__(self, width: int, heads: int, pooling: int) -> None:
        super().__init__()
        self.pooling = pooling
        self.norm = nn.LayerNorm(width)
        self.attention = Attention(width, heads)

    def forward(self, maps: Tensor) -> Tensor:
        tokens = self.norm(to_tokens(maps))
        pooled = F.avg_pool2d(to_maps(tokens, maps), self.pooling)
        summary = to_tokens(pooled)
        attended = self.attention(tokens + positions(maps), summary + positions(pooled), summary)
        return to_maps(attended, maps)


def _conv_norm(channels: int, width: int, kernel: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(channels, width, kernel, padding=kernel // 2),
        nn.GroupNorm(width // CHANNELS_PER_GROUP, width),
    )
