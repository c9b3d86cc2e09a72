"""Predict on, or darken, files and folders. One bad file stops no other, and a run can go on."""

import hashlib
import os
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from itertools import count, groupby, islice
from pathlib import Path
from typing import Any

import torch

from tapetum.core.errors import UserError
from tapetum.core.files import value_digest, write_json
from tapetum.core.progress import progress
from tapetum.data.darkening import darken_pixels
from tapetum.data.dataset import Instance
from tapetum.data.folders import LINK, PICTURE_SUFFIXES, PREDICTIONS
from tapetum.data.mask import Mask
from tapetum.data.pictures import Stored
from tapetum.data.scenes import Scene
from tapetum.data.writing import coco_document
from tapetum.inference.journal import Journal
from tapetum.inference.outputs import Options, Outputs, Record, wants_tiff
from tapetum.inference.planning import Job, plan
from tapetum.inference.predictor import BATCH_PIXELS, Predictor
from tapetum.inference.results import Relit
from tapetum.inference.spreadsheet import write_csv

VIDEO_SUFFIXES = frozenset(
    ".3gp .avi .m2ts .m4v .mkv .mov .mp4 .mpeg .mpg .mts .ts .webm .wmv".split()  # noqa: SIM905
)
OBJECTS = "objects.csv"
AHEAD = 2  # files that are decoded while the model runs
AT_ONCE = 16  # small pictures


@dataclass
class Outcome:
    records: dict[Job, Record] = field(default_factory=dict)  # of each input that is done
    earlier: int = 0  # of those, how many an earlier run did
    failures: list[str] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)


class _Run:
    def __init__(
        self, inputs: Sequence[Path], out: Path, suffixes: Collection[str], settings: Any
    ) -> None:
        self.jobs, skipped = plan(inputs, out, suffixes)
        jobs, self.journal, self.settings = self.jobs, Journal(out), value_digest(settings)
        self.outcome = Outcome(
            notes=Counter(f"skipped, as {end or 'that'} is not read." for end in skipped)
        )
        self.keys = {job: self._key(job) for job in jobs}
        for job, key in self.keys.items():
            if (record := self.journal.recall(key)) is not None:
                self.outcome.records[job] = record
        self.outcome.earlier = len(self.outcome.records)
        self.pending = [job for job in jobs if job not in self.outcome.records]

    def opened(self, bands: tuple[int, ...] | None) -> Iterator[tuple[Job, Scene | None]]:
        """Each input that opens. A video has no scene."""

        def open_scene(job: Job) -> Scene | None:
            is_video = job.source.suffix.lower() in VIDEO_SUFFIXES
            return None if is_video else Stored(job.source, bands=bands).open()

        with ThreadPoolExecutor(1) as pool:
            futures = (pool.submit(open_scene, job) for job in self.pending)
            ahead: deque[Future[Scene | None]] = deque(islice(futures, AHEAD - 1))
            for job in progress(self.pending, "files"):
                ahead.extend(islice(futures, 1))
                with self._blaming(job):
                    scene = ahead.popleft().result()
                    self.outcome.notes.update(scene.notes if scene else ())
                    yield job, scene

    def attempt(self, job: Job, work: Callable[..., Record], *arguments: Any) -> None:
        with self._blaming(job):
            self.outcome.records[job] = work(job, *arguments)
            self.journal.finish(self.keys[job], job.source, self.outcome.records[job])

    @contextmanager
    def _blaming(self, job: Job) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.outcome.failures.append(str(error))
        except OSError:  # such as a full disk, which the next file would meet too
            raise
        except Exception as error:  # decoders raise what they like
            self.outcome.failures.append(f"{job.source} failed: {error!r:.300}")

    def _key(self, job: Job) -> str:
        stat = job.source.stat() if job.source.exists() else None
        state = stat and (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        return value_digest([self.settings, str(job.source), job.name, job.stem.name, state])


def predict_files(
    predictor: Predictor, inputs: Sequence[Path], out: Path, options: Options
) -> Outcome:
    run = _Run(
        inputs, out, PICTURE_SUFFIXES | VIDEO_SUFFIXES, [_identity(predictor), asdict(options)]
    )
    outputs, has_objects = Outputs(predictor, options, run.journal), predictor.kind == "htc"
    for name in (PREDICTIONS, OBJECTS) * has_objects:
        run.journal.made_from(out / name)

    def is_small(opened: tuple[Job, Scene | None]) -> bool:
        scene = opened[1]
        most = BATCH_PIXELS[predictor.hardware.device] / 2
        return scene is not None and type(scene) is Scene and scene.size[0] * scene.size[1] <= most

    try:
        for small, opened in groupby(run.opened(options.bands), is_small):
            while some := list(islice(opened, AT_ONCE if small else 1)):
                together = _together(predictor, some, options) if small else {}
                for job, scene in some:
                    if job in together:
                        run.attempt(job, outputs.of_result, together[job])
                    elif scene:
                        run.attempt(job, outputs.of_scene, scene)
                    else:
                        run.attempt(job, outputs.of_video)
    finally:  # an interrupted run lists what it finished
        if done := [(job, each) for job in run.jobs if (each := run.outcome.records.get(job))]:
            _write_objects(predictor, done, run)
    return run.outcome


def _together(
    predictor: Predictor, some: list[tuple[Job, Any]], options: Options
) -> dict[Job, Any]:
    """If a batch fails, each of its pictures is tried alone, and the culprit is named."""
    jobs, scenes = zip(*some, strict=True)
    with suppress(Exception):
        return dict(
            zip(
                jobs, predictor.predict(list(scenes), options.min_score, options.scale), strict=True
            )
        )
    return {}


def darken_files(
    inputs: Sequence[Path], out: Path, stops: float, bands: tuple[int, ...] | None = None
) -> Outcome:
    run = _Run(inputs, out, PICTURE_SUFFIXES, [version("tapetum"), stops, bands])

    def darken(job: Job, scene: Scene | None) -> Record:
        if not scene:
            raise UserError(f"{job.source} is a video. Only pictures can be darkened.")
        with run.journal.writing(
            job.output(".tif" if wants_tiff(scene) else ".png"), job.source
        ) as draft:
            Relit(scene, darken_pixels(scene.read(), stops, job.name)).save(draft)
        return {}

    for job, scene in run.opened(bands):
        run.attempt(job, darken, scene)
    return run.outcome


def _write_objects(predictor: Predictor, done: list[tuple[Job, Record]], run: _Run) -> None:
    def instances(rows: Iterable[Any]) -> list[Instance]:
        return [Instance(label, Mask(*mask), *others) for label, mask, *others in rows]

    listings = [(job.name, each["size"], instances(each["instances"])) for job, each in done]
    document = coco_document(listings, predictor.classes, scored=True)
    home = run.journal.folder.resolve()
    for image, (job, record) in zip(document["images"], done, strict=True):
        is_near = job.source.drive == home.drive
        image[LINK] = Path(os.path.relpath(job.source, home) if is_near else job.source).as_posix()
        image |= {"black_and_white": record["levels"]} if record["levels"] else {}
    sources = [job.source for job in run.jobs]
    with run.journal.writing(_cleared(run, PREDICTIONS), *sources) as draft:
        write_json(draft, document, indent=None)
    with run.journal.writing(_cleared(run, OBJECTS), *sources) as draft:
        write_csv(draft, (row for _, record in done for row in record["rows"]))


def _cleared(run: _Run, name: str) -> Path:
    """A list that holds the objects of other inputs is moved aside, and not lost."""
    path = run.journal.folder / name
    if run.journal.made_from(path) - {str(job.source) for job in run.jobs}:
        places = (path.with_name(f"{name}.{number}") for number in count(1))
        aside = path.rename(next(place for place in places if not place.exists()))
        run.outcome.notes[f"the results of other inputs were moved to {aside}."] += 1
    return path


def _identity(predictor: Predictor) -> list[Any]:
    """All that decides what a predictor says."""
    weights = hashlib.sha256()
    for tensor in predictor.model.state_dict().values():
        weights.update(tensor.cpu().flatten().view(torch.uint8).numpy())
    model = [asdict(predictor.model.settings), predictor.classes, weights.hexdigest()]
    return [version("tapetum"), str(predictor.hardware.dtype), *model]
