"""A dataset's thumbnails, by which its pictures are known in other datasets."""

from typing import Any

import numpy as np

from tapetum.core.files import replacing
from tapetum.data.leaks import Thumbnails
from tapetum.pipelines.datasets.files import Located


class ThumbnailFile(Located):
    def load(self) -> Thumbnails:
        with np.load(self.path) as file:
            return {
                split: dict(zip(file[f"{split}_names"].tolist(), file[split], strict=True))
                for split in ("train", "val")
            }

    def save(self, data: Thumbnails) -> None:
        arrays: dict[str, Any] = {}
        for split, each in data.items():
            arrays |= {split: list(each.values()), f"{split}_names": list(each)}
        with replacing(self.path) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)
