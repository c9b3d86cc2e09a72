"""Give night photos a teacher's labels, so that they can be trained on."""

from pathlib import Path
from typing import Any

from PIL import Image

from tapetum.data.dataset import Dataset
from tapetum.data.preparing import kept
from tapetum.data.settings import Keep, TeacherSettings
from tapetum.inference.labelling import labelled
from tapetum.inference.sheets import teaching_sheet


def label(
    dataset: str,
    photos: Dataset,
    examples: dict[str, Dataset],
    work: Path,
    teacher: dict[str, Any],
    keep: dict[str, Any],
) -> tuple[Dataset, Image.Image]:
    settings, photos = TeacherSettings.from_dict(teacher), kept(photos, Keep.from_dict(keep))
    found = labelled(photos, [examples[name] for name in settings.train_on], settings, work)
    print(found.describe(dataset))
    return found, teaching_sheet(found, len(photos.train))
