"""Write a dataset as ordinary files, which other tools and our own readers open."""

from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

from PIL import Image

from tapetum.core.classes import Category
from tapetum.core.files import replacing, write_json, write_text
from tapetum.core.progress import progress
from tapetum.data.dataset import Dataset, Instance, Sample
from tapetum.data.pictures import Picture, Rendered

Listing = tuple[str, tuple[int, int], Sequence[Instance]]  # a picture's name, size and objects


def coco_document(
    pictures: Iterable[Listing], classes: Sequence[Category], *, scored: bool = False
) -> dict[str, Any]:
    """A whole COCO file. Ids count from 1, since COCO's scorers read 0 as "no match"."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for number, (name, (height, width), instances) in enumerate(pictures, 1):
        images.append({"id": number, "file_name": name, "height": height, "width": width})
        for each in instances:
            x1, y1, x2, y2 = each.box
            annotation = {
                "id": len(annotations) + 1,
                "image_id": number,
                "category_id": classes[each.label].id,
                "bbox": [x1, y1, x2 - x1, y2 - y1],
                "area": each.area or each.mask.area,
                "iscrowd": int(each.crowd),
                "segmentation": each.mask.rle,
            }
            annotations.append(annotation | {"score": each.score} if scored else annotation)
    categories = [category._asdict() for category in classes]
    return {"info": {}, "images": images, "categories": categories, "annotations": annotations}


def write_dataset(dataset: Dataset, folder: Path) -> None:
    """Write images/SPLIT, with annotations/SPLIT.json in COCO's format or masks/SPLIT."""
    with replacing(folder) as draft:
        for split, samples in {"train": dataset.train, "val": dataset.val}.items():
            listings = []
            for sample, stem in zip(progress(samples, split), _stems(samples), strict=True):
                file = _write(sample.picture, draft / "images" / split / stem)
                listings.append((f"{split}/{file.name}", sample.size, sample.instances))
                if sample.class_map:
                    _write(_labels(dataset, sample.class_map), draft / "masks" / split / stem)
            if samples and dataset.kind == "instances":
                document = coco_document(listings, dataset.classes)
                write_json(draft / "annotations" / f"{split}.json", document, indent=None)
        if dataset.kind == "masks":
            write_text(draft / "classes.txt", "".join(f"{c.name}\n" for c in dataset.classes))


def _labels(dataset: Dataset, class_map: Picture) -> Rendered:
    """Masks hold lines of classes.txt, and 255 where void."""
    return Rendered(lambda: dataset.labels(class_map.values()))


def _stems(samples: Sequence[Sample]) -> list[str]:
    """The pictures' own names, numbered if two would collide."""
    stems = [PurePosixPath(sample.name).stem for sample in samples]
    if len({stem.lower() for stem in stems}) == len(stems):
        return stems
    return [f"{number:06}_{stem}" for number, stem in enumerate(stems)]


def _write(picture: Picture, stem: Path) -> Path:
    data = picture.encoded()
    kind = str(Image.open(BytesIO(data)).format).lower()
    path = stem.with_name(f"{stem.name}.{'jpg' if kind in {'jpeg', 'mpo'} else kind}")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)
    return path
