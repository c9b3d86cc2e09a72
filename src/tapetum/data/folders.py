"""Finding users' files, and what their paths say."""

import os
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path, PurePath
from typing import Any

from tapetum.core.errors import UserError
from tapetum.data.limits import label_bytes

PICTURE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
LABEL_SUFFIXES = {".csv", ".geojson", ".json", ".names", ".txt", ".xml", ".yaml", ".yml"}
DATASET_SUFFIXES = PICTURE_SUFFIXES | LABEL_SUFFIXES
PREDICTIONS = "predictions.json"  # the COCO file that `tapetum predict` writes
LINK = "tapetum_path"  # its key for the way to each picture
SPLIT_WORDS = {
    "train": "train",
    "training": "train",
    "val": "val",
    "valid": "val",
    "validation": "val",
    "test": "test",
    "testing": "test",
}


def files_under(folder: Path, suffixes: Collection[str] | None = PICTURE_SUFFIXES) -> list[Path]:
    """Every file with one of these endings, sorted, less hidden ones and those of workspaces."""
    found, seen = [], set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        seen.add(Path(parent).resolve())
        folders[:] = [name for name in folders if _is_users(Path(parent, name), seen)]
        found += [
            Path(parent, name)
            for name in names
            if not name.startswith(".")
            and (suffixes is None or PurePath(name).suffix.lower() in suffixes)
        ]
    return sorted(found, key=lambda file: file.parts)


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
    folder = path.parent
    is_beside = files_under(folder) or LINK.encode() in label_bytes(path)
    return folder if is_beside else Path(os.path.normpath(folder / ".."))


def linked_pictures(file: Path, document: Any) -> dict[str, Path]:
    """By their names, the pictures that `tapetum predict` read, if they still lie there."""
    images = (each for each in document["images"] if LINK in each)
    places = {
        each["file_name"]: os.path.normpath(file.resolve().parent / each[LINK]) for each in images
    }
    return {name: Path(place) for name, place in places.items() if Path(place).is_file()}


def read_lines(file: Path) -> list[str]:
    try:
        return [line.strip() for line in label_bytes(file).decode("utf-8-sig").strip().splitlines()]
    except UnicodeError as error:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error


def folded(name: str) -> str:
    """A file's name as Windows and macOS compare them."""
    return unicodedata.normalize("NFC", name).lower()


def split_of(path: PurePath | str) -> str | None:
    """The split that the last such word in a relative path names: train, val or test."""
    words = [word.lower() for word in re.findall("[A-Z]?[a-z]+|[A-Z]+", str(path))]
    return next((SPLIT_WORDS[word] for word in reversed(words) if word in SPLIT_WORDS), None)
