"""Which of a folder's pictures are masks, and whose."""

import re
from pathlib import Path

from tapetum.data.folders import PICTURE_SUFFIXES
from tapetum.data.readers.entries import Reading
from tapetum.data.readers.pairing import Key, key_of

BESIDE = [".jpg", ".png"]  # a picture and its mask, of one name and in one folder
ENDINGS = (  # of masks' stems. Where a picture has several, the first counts
    *("_labelids", "_labeltrainids", "_instance_color_rgb", "", "_mask", "-mask", "_masks"),
    *("_label", "_labels", "_gt", "_seg", "_l", "_train_id", "_trainids"),
)
_TAGS = re.compile("_(leftimg8bit|rgb_anon|gtfine|gtcoarse|sat)(?=_|$)|_gt(?=_label)")
_EXTRAS = re.compile("_gt(fine|coarse)_|_instance_id_rgb")


def mask_files(reading: Reading) -> tuple[dict[Path, Path | None], list[Path]]:
    """Each picture's mask if it has one, and the masks that have no picture."""
    pictures: dict[Key, Path] = {}
    masks: dict[Key, Path] = {}
    for file in reading.ending_in(*PICTURE_SUFFIXES):
        (*folders, stem), role = key_of(reading.name(file))
        found = masks if role == "label" else pictures
        twin = found.setdefault((*folders, _TAGS.sub("", stem)), file)
        if twin != file and not role and [f.suffix.lower() for f in (twin, file)] == BESIDE:
            masks[(*folders, stem)] = file
        elif twin != file:
            reading.faults.append(f"{file} and {twin} share a name. Rename or remove one.")

    pairs: dict[Path, Path | None] = {}
    used: set[Path] = set()
    for (*folders, stem), picture in sorted(pictures.items()):
        keys = [(*folders, stem + ending) for ending in ENDINGS]
        own = [masks.get(key) or (pictures.get(key) if key[-1] != stem else None) for key in keys]
        if picture not in used:
            pairs[picture] = next(filter(None, own), None)
            used.update(filter(None, own))
    strays = [file for file in masks.values() if file not in used]
    return (
        {p: mask for p, mask in pairs.items() if not _EXTRAS.search(p.stem.lower())},
        [file for file in strays if not _EXTRAS.search(file.stem.lower())],
    )
