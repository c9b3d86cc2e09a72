"""The network that splits a picture into reflectance and illumination."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Decomposer(nn.Module):
    """A U-Net of one level, beside a shallow branch that keeps the finest detail."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.shallow = nn.Conv2d(4, width // 2, 3, padding=1)
        self.stem = nn.Conv2d(4, width, 9, padding=4)
        self.encode = nn.Conv2d(width, width, 3, padding=1)
        self.down = nn.Conv2d(width, 2 * width, 3, stride=2, padding=1)
        self.middle = nn.Conv2d(2 * width, 2 * width, 3, padding=1)
        self.up = nn.ConvTranspose2d(2 * width, width, 3, stride=2, padding=1, output_padding=1)
        self.decode = nn.Conv2d(2 * width, width, 3, padding=1)
        self.fuse = nn.Conv2d(width + width // 2, width, 3, padding=1)
        self.head = nn.Conv2d(width, 4, 3, padding=1)
        for weights in self.parameters():
            if weights.ndim > 1:
                nn.init.xavier_uniform_(weights)
            else:
                nn.init.zeros_(weights)

    def forward(self, images: Tensor) -> Tensor:
        """Map (B, 3, H, W) pictures to (B, 4, H, W) logits: reflectance, then illumination."""
        height, width = images.shape[2:]
        x = torch.cat([images.amax(1, keepdim=True), images], 1)
        x = F.pad(x, (0, width % 2, 0, height % 2), mode="replicate")
        x = x.contiguous(memory_format=torch.channels_last)

        fine = self.encode(self.stem(x)).relu_()  # (B, width, H, W)
        coarse = self.middle(self.down(fine).relu_()).relu_()  # (B, 2 * width, H / 2, W / 2)
        decoded = self.decode(torch.cat([self.up(coarse).relu_(), fine], 1)).relu_()
        fused = self.fuse(torch.cat([decoded, self.shallow(x).relu_()], 1))
        return self.head(fused)[:, :, :height, :width]
