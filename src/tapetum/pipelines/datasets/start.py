"""A model from elsewhere. Saving copies its file, and so needs no PyTorch."""

import shutil
from pathlib import Path
from typing import Any

from tapetum.core.files import replacing
from tapetum.pipelines.datasets.files import Located


class CopiedModel(Located):
    def load(self) -> Any:
        from tapetum.models.file import load_model

        return load_model(self.path)

    def save(self, data: Path) -> None:
        with replacing(self.path) as draft:
            shutil.copyfile(data, draft)
