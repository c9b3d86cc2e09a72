"""Pair pictures with label files that lie beside them, or in a parallel tree of folders."""

import re
from functools import lru_cache

from tapetum.data.folders import folded

PICTURE_WORDS = "images?|imgs?|imgsfine|img_dir|jpegimages|leftimg8bit|rgb|rgb_anon|photos"
LABEL_WORDS = (
    "annotations?|annot|ann_dir|labels?|masks?|gt|gtfine|gtcoarse|ground_?truth|segmentationclass"
)
_FOLDER = re.compile(
    rf"(?:(?P<before>train|val|test)[-_ ]?|(?P<other>.+)[-_ ])?"
    rf"(?:(?P<picture>{PICTURE_WORDS})|(?P<label>{LABEL_WORDS}))(?:[-_ ](?P<after>train|val|test))?"
)

Key = tuple[str, ...]


def key_of(name: str) -> tuple[Key, str | None]:
    """A relative path less its ending, and less the words that say what its folders hold.

    Also what the last such word says: `picture` or `label`.
    """
    folder, _, file = folded(name).rpartition("/")
    parts, role = _plain(folder)
    return (*parts, file.rpartition(".")[0]), role


@lru_cache(1024)
def _plain(folder: str) -> tuple[Key, str | None]:
    parts, role = [], None
    for part in folder.split("/"):
        if match := _FOLDER.fullmatch(part):
            role = "picture" if match["picture"] else "label"
            part = match["before"] or match["after"] or match["other"]
        parts += [part] if part else []
    return tuple(parts), role
