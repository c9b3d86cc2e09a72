"""Finding users' files, and what their paths say."""

import os
import re
from collections.abc import Collection
from pathlib import Path, PurePath

from tapetum.core.errors import UserError

PICTURE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
DATASET_SUFFIXES = PICTURE_SUFFIXES | {".json", ".txt"}
PREDICTIONS = "predictions.json"  # the COCO file that `tapetum predict` writes
SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


def files_under(folder: Path, suffixes: Collection[str] = PICTURE_SUFFIXES) -> list[Path]:
    """Every file with one of these endings, sorted, less hidden ones and those of workspaces."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if _is_users(Path(parent, name), seen)]
        found += [
            Path(parent, name)
            for name in names
            if not name.startswith(".") and PurePath(name).suffix.lower() in suffixes
        ]
    return sorted(found)


def _is_users(folder: Path, seen: set[Path]) -> bool:
    is_workspace = (folder / "dvc.yaml").exists() and (folder / "conf").exists()
    is_junk = folder.name.startswith(".") or folder.name in {"__MACOSX", "site-packages"}
    return not (is_workspace or is_junk or folder.resolve() in seen)


def dataset_root(path: Path) -> Path:
    """The folder that holds a dataset, given that folder or an annotation file in it."""
    if not path.exists():
        raise UserError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        return path
    folder = path.absolute().parent
    return folder if files_under(folder) else folder.parent


def split_of(path: PurePath) -> str | None:
    """The split that the last such word in a relative path names: train, val or test."""
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", str(path))]
    return next((SPLIT_WORDS[word] for word in reversed(words) if word in SPLIT_WORDS), None)
