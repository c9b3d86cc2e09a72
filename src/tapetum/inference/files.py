"""Predict on, or darken, files and folders."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from tapetum.core.errors import UserError
from tapetum.core.files import replacing, write_json
from tapetum.core.progress import progress
from tapetum.data.darkening import darken_pixels
from tapetum.data.folders import PREDICTIONS, files_under
from tapetum.data.pictures import Stored
from tapetum.data.writing import Listing, coco_document
from tapetum.inference.drawing import PALETTE, overlay
from tapetum.inference.predictor import Predictor
from tapetum.inference.results import Instances, Relit, Segmentation

OVERLAY = ".overlay.jpg"
MARK = "Made by Tapetum"  # near the start of every output


@dataclass(frozen=True)
class Job:
    source: Path
    name: str  # relative to the folder given, as results list it
    stem: Path  # of its outputs

    def output(self, ending: str) -> Path:
        return self.stem.with_name(self.stem.name + ending)


@dataclass
class Outcome:
    done: int = 0
    failures: list[str] = field(default_factory=list)


def predict_files(
    predictor: Predictor, inputs: Sequence[Path], out: Path, min_score: float, *, overlays: bool
) -> Outcome:
    outcome = Outcome()
    listings: list[Listing] = []
    jobs, overlays = plan(inputs, out), overlays and bool(predictor.classes)
    files = [out / PREDICTIONS] if predictor.kind == "htc" else [job.output(".png") for job in jobs]
    _spare_others(files + [job.output(OVERLAY) for job in jobs if overlays])
    for job, pixels in _readable(jobs, outcome):
        result = predictor.predict(pixels, min_score)
        match result:
            case Instances(instances):
                listings.append((job.name, pixels.shape[:2], instances))
            case Segmentation():
                _save(_palette_picture(result), job.output(".png"))
            case Relit(relit):
                _save(Image.fromarray(relit), job.output(".png"))
        if overlays:
            _save(overlay(pixels, result), job.output(OVERLAY))
    if listings:
        document = coco_document(listings, predictor.classes, scored=True)
        write_json(out / PREDICTIONS, document | {"info": {"description": MARK}}, indent=None)
    return outcome


def darken_files(inputs: Sequence[Path], out: Path, stops: float) -> Outcome:
    outcome, jobs = Outcome(), plan(inputs, out)
    _spare_others([job.output(".png") for job in jobs])
    for job, pixels in _readable(jobs, outcome):
        _save(Image.fromarray(darken_pixels(pixels, stops, job.name)), job.output(".png"))
    return outcome


def plan(inputs: Sequence[Path], out: Path) -> list[Job]:
    """Mirror folders below `out`. No two inputs share an output, and no output lands among them."""
    if out.exists() and not out.is_dir():
        raise UserError(f"--out {out} is a file. Give a folder.")
    names: dict[Path, Path] = {}
    for given in inputs:
        for source, name in _pictures(given, out.resolve(), alone=len(inputs) == 1):
            names.setdefault(source.parent.resolve() / source.name, name)
    twins = Counter(str(name).lower() for name in names.values())
    if max(twins.values()) > 1:  # equal names from different folders, so keep all the folders
        common = os.path.commonpath(names)
        names = {source: source.relative_to(common) for source in names}

    twins = Counter(str(name.with_suffix("")).lower() for name in names.values())
    jobs: dict[str, Job] = {}
    for source, name in names.items():
        stem = name if twins[str(name.with_suffix("")).lower()] > 1 else name.with_suffix("")
        job = Job(source, name.as_posix(), out / stem)
        if (twin := jobs.setdefault(str(stem).lower(), job)) != job:
            raise UserError(f"{source} and {twin.source} would share an output. Rename one.")
    folders = {source.parent for source in names}
    if clash := folders & {job.stem.parent.resolve() for job in jobs.values()}:
        raise UserError(
            f"Outputs would land among the inputs in {clash.pop()}. Give another --out."
        )
    return list(jobs.values())


def _pictures(given: Path, out: Path, *, alone: bool) -> list[tuple[Path, Path]]:
    """Each picture and its name. Earlier outputs inside a folder are not its pictures."""
    if not given.exists():
        raise UserError(f"{given} does not exist. Check the path.")
    if not given.is_dir():
        return [(given, Path(given.name))]
    files = files_under(given)
    if given.resolve() in out.parents:
        files = [file for file in files if out not in file.resolve().parents]
    if not files:
        raise UserError(f"{given} holds no pictures. Give JPEG, PNG, TIFF, BMP or WebP files.")
    prefix = "" if alone else given.resolve().name
    return [(file, prefix / file.relative_to(given)) for file in files]


def _spare_others(outputs: list[Path]) -> None:
    """Only our own earlier results may be replaced, never a user's masks or photos."""
    for path in filter(Path.exists, outputs):
        with path.open("rb") as file:
            if MARK.encode() not in file.read(2048):
                raise UserError(f"{path} exists, and Tapetum did not write it. Give another --out.")


def _readable(jobs: list[Job], outcome: Outcome) -> Iterator[tuple[Job, np.ndarray]]:
    """One corrupt file does not stop the others."""
    for job in progress(jobs, "pictures"):
        try:
            pixels = Stored(job.source).pixels()
        except UserError as error:
            outcome.failures.append(str(error))
        else:
            yield job, pixels
            outcome.done += 1


def _palette_picture(result: Segmentation) -> Image.Image:
    """Pixels hold the values of the user's masks. Those past 255 need 16 bits, and no palette."""
    ids = np.array([category.id for category in result.classes])
    if ids.max() > 255:
        return Image.fromarray(ids.astype(np.uint16)[result.labels])
    palette = np.zeros_like(PALETTE)
    palette[ids] = PALETTE[: len(ids)]
    image = Image.fromarray(ids.astype(np.uint8)[result.labels])
    image.putpalette(palette.tobytes())
    return image


def _save(image: Image.Image, path: Path) -> None:
    text = PngInfo()
    text.add_text("Comment", MARK)
    with replacing(path) as draft:
        image.save(draft, pnginfo=text, compress_level=1, comment=MARK, quality=90)
