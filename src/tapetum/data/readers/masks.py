"""A class for each pixel, from a folder of pictures and a parallel folder of masks."""

from collections.abc import Collection
from pathlib import Path

from tapetum.core.classes import Category
from tapetum.core.errors import UserError, some
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.folders import dataset_root, files_under, split_of
from tapetum.data.pictures import Stored
from tapetum.data.readers.inspection import inspect, measure, size_and_values
from tapetum.data.readers.splits import roles

PICTURE_FOLDERS = {"image", "images", "img", "imgs"}
MASK_FOLDERS = {"annotations", "label", "labels", "mask", "masks"}
VOID = 255


def read_masks(path: Path, ignore: int | None) -> Dataset:
    root = dataset_root(path)
    files = files_under(root)
    pictures, masks = _keyed(root, files, PICTURE_FOLDERS), _keyed(root, files, MASK_FOLDERS)
    splits = {key: split_of(key.parent) for key in pictures if key in masks}
    if not splits:
        raise UserError(
            f"{path} has no pictures with masks. Lay it out as images/NAME.jpg and masks/NAME.png."
        )
    role_of = roles(list(splits.values()))
    keys = [key for key, split in splits.items() if split in role_of]
    left_out = {
        "pictures with no mask": [file for key, file in pictures.items() if key not in masks],
        "masks with no picture": [file for key, file in masks.items() if key not in pictures],
        "pictures of other splits": [pictures[k] for k in splits if splits[k] not in role_of],
    }
    notes = [
        f"Left out {len(files)} {what}: {some([f.relative_to(root).as_posix() for f in files], 3)}."
        for what, files in left_out.items()
        if files
    ]

    sizes = measure([pictures[key] for key in keys])
    contents = inspect([masks[key] for key in keys], size_and_values)
    samples: dict[str, list[Sample]] = {"train": [], "val": []}
    first_seen: dict[int, Path] = {}
    for key, size, (mask_size, values) in zip(keys, sizes, contents, strict=True):
        if mask_size != size:
            raise UserError(
                f"{masks[key]} is {mask_size[1]}×{mask_size[0]}, but its picture is "
                f"{size[1]}×{size[0]} when upright. Export the mask at the picture's size."
            )
        first_seen = dict.fromkeys(values, masks[key]) | first_seen
        name = pictures[key].relative_to(root).as_posix()
        sample = Sample(name, Stored(pictures[key]), size, class_map=Stored(masks[key]))
        samples[role_of[splits[key]]].append(sample)
    classes = _classes(root, first_seen, ignore, notes)
    return Dataset(
        "masks", classes, tuple(samples["train"]), tuple(samples["val"]), notes=tuple(notes)
    )


def _keyed(root: Path, files: list[Path], folders: Collection[str]) -> dict[Path, Path]:
    """The files below one of these folders, by their paths less that folder and their ending."""
    keyed: dict[Path, Path] = {}
    for file in files:
        *parents, name = file.relative_to(root).with_suffix("").parts
        marks = [
            i for i, part in enumerate(parents) if part.lower() in PICTURE_FOLDERS | MASK_FOLDERS
        ]
        if marks and parents.pop(marks[-1]).lower() in folders:
            twin = keyed.setdefault(Path(*parents, name), file)
            if twin != file:
                raise UserError(f"{file} and {twin} share a name. Rename or remove one.")
    return keyed


def _classes(
    root: Path, first_seen: dict[int, Path], ignore: int | None, notes: list[str]
) -> tuple[Category, ...]:
    names = _names(root / "classes.txt")
    if set(first_seen) == {0, VOID} and ignore is None and len(names) <= 2:
        notes.append(f"The masks hold only 0 and {VOID}: read as background and foreground.")
        background, foreground = ["background", *(names or ["foreground"])][-2:]
        return Category(0, background), Category(VOID, foreground)
    listed = dict(enumerate(names)) or {value: str(value) for value in sorted(first_seen)}
    if strays := sorted(set(first_seen) - {*listed, VOID, ignore}):
        raise UserError(
            f"{first_seen[strays[0]]} holds the value {strays[0]}, but classes.txt names only 0 to "
            f"{len(names) - 1}. Add a line for it or, if it is void, pass --ignore {strays[0]}."
        )
    classes = tuple(Category(*item) for item in listed.items() if item[0] not in {VOID, ignore})
    if len(classes) < 2:
        raise UserError(f"The masks in {root} hold under two classes. Check them, and --ignore.")
    if not names:
        void = f", and {VOID} is void" if VOID in first_seen else ""
        notes.append(f"No classes.txt: the classes are {some([c.id for c in classes], 30)}{void}.")
    return classes


def _names(file: Path) -> list[str]:
    if not file.exists():
        return []
    try:
        names = [line.strip() for line in file.read_text("utf-8-sig").strip().splitlines()]
    except UnicodeError as error:
        raise UserError(f"{file} is not UTF-8 text. Save it as UTF-8.") from error
    if "" in names or len(set(names)) < len(names):
        raise UserError(f"{file} has an empty or repeated line. Give one name for each value.")
    return names
