"""Predict on, or darken, files and folders. One bad file stops no other, and a run can go on."""

import hashlib
import os
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from itertools import groupby, islice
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
from tapetum.inference.outputs import Findings, Options, Outputs, wants_tiff
from tapetum.inference.planning import Job, plan
from tapetum.inference.predictor import BATCH_PIXELS, Predictor
from tapetum.inference.results import Relit
from tapetum.inference.spreadsheet import write_csv

VIDEO_SUFFIXES = frozenset(
    {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".webm", ".wmv"}
)
OBJECTS = "objects.csv"
AHEAD = 2  # files that are decoded while the model runs
AT_ONCE = 16  # small pictures


@dataclass
class Outcome:
    findings: dict[Job, Findings] = field(default_factory=dict)  # of each input that is done
    earlier: int = 0  # of those, how many an earlier run did
    failures: list[str] = field(default_factory=list)
    notes: Counter[str] = field(default_factory=Counter)


class _Run:
    def __init__(self, jobs: list[Job], out: Path, settings: Any) -> None:
        self.journal, self.outcome, self.settings = Journal(out), Outcome(), value_digest(settings)
        self.keys = {job: self._key(job) for job in jobs}
        for job, key in self.keys.items():
            if (findings := self.journal.recall(key)) is not None:
                self.outcome.findings[job] = findings
        self.outcome.earlier = len(self.outcome.findings)
        self.pending = [job for job in jobs if job not in self.outcome.findings]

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
                try:
                    scene = ahead.popleft().result()
                except UserError as error:
                    self.outcome.failures.append(str(error))
                else:
                    self.outcome.notes.update(scene.notes if scene else ())
                    yield job, scene

    def attempt(self, job: Job, work: Callable[..., Findings], *arguments: Any) -> None:
        try:
            self.outcome.findings[job] = work(job, *arguments)
        except UserError as error:
            self.outcome.failures.append(str(error))
        else:
            self.journal.finish(self.keys[job], self.outcome.findings[job])

    def _key(self, job: Job) -> str:
        stat = job.source.stat() if job.source.exists() else None
        state = stat and (stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        return value_digest([self.settings, str(job.source), job.name, job.stem.name, state])


def predict_files(
    predictor: Predictor, inputs: Sequence[Path], out: Path, options: Options
) -> Outcome:
    jobs = plan(inputs, out, PICTURE_SUFFIXES | VIDEO_SUFFIXES)
    run = _Run(jobs, out, [_identity(predictor), asdict(options)])
    outputs, has_objects = Outputs(predictor, options, run.journal), predictor.kind == "htc"
    for name in (PREDICTIONS, OBJECTS) * has_objects:
        run.journal.check_free(out / name)

    def is_small(opened: tuple[Job, Scene | None]) -> bool:
        scene = opened[1]
        most = BATCH_PIXELS[predictor.hardware.device] / 2
        return scene is not None and type(scene) is Scene and scene.size[0] * scene.size[1] <= most

    try:
        for small, opened in groupby(run.opened(options.bands), is_small):
            while some := list(islice(opened, AT_ONCE if small else 1)):
                job, scene = some[0]
                if small:
                    scenes: Any = [scene for _, scene in some]
                    results = predictor.predict(scenes, options.min_score, options.scale)
                    for (job, _), result in zip(some, results, strict=True):
                        run.attempt(job, outputs.of_result, result)
                elif scene:
                    run.attempt(job, outputs.of_scene, scene)
                else:
                    run.attempt(job, outputs.of_video)
    finally:  # an interrupted run lists what it finished
        if done := [(job, each) for job in jobs if (each := run.outcome.findings.get(job))]:
            _write_objects(predictor, done, run.journal)
    return run.outcome


def darken_files(
    inputs: Sequence[Path], out: Path, stops: float, bands: tuple[int, ...] | None = None
) -> Outcome:
    run = _Run(plan(inputs, out, PICTURE_SUFFIXES), out, [version("tapetum"), stops, bands])

    def darken(job: Job, scene: Scene | None) -> Findings:
        if not scene:
            raise UserError(f"{job.source} is a video. Only pictures can be darkened.")
        with run.journal.writing(job.output(".tif" if wants_tiff(scene) else ".png")) as draft:
            Relit(scene, darken_pixels(scene.read(), stops, job.name)).save(draft)
        return {}

    for job, scene in run.opened(bands):
        run.attempt(job, darken, scene)
    return run.outcome


def _write_objects(
    predictor: Predictor, done: list[tuple[Job, Findings]], journal: Journal
) -> None:
    def instances(rows: Iterable[Any]) -> list[Instance]:
        return [Instance(label, Mask(*mask), *others) for label, mask, *others in rows]

    listings = [(job.name, each["size"], instances(each["instances"])) for job, each in done]
    document = coco_document(listings, predictor.classes, scored=True)
    home = journal.folder.resolve()
    for image, (job, findings) in zip(document["images"], done, strict=True):
        is_near = job.source.drive == home.drive
        image[LINK] = Path(os.path.relpath(job.source, home) if is_near else job.source).as_posix()
        image |= {"black_and_white": findings["levels"]} if findings["levels"] else {}
    with journal.writing(journal.folder / PREDICTIONS) as draft:
        write_json(draft, document, indent=None)
    with journal.writing(journal.folder / OBJECTS) as draft:
        write_csv(draft, (row for _, findings in done for row in findings["rows"]))


def _identity(predictor: Predictor) -> list[Any]:
    """All that decides what a predictor says."""
    weights = hashlib.sha256()
    for tensor in predictor.model.state_dict().values():
        weights.update(tensor.cpu().flatten().view(torch.uint8).numpy())
    model = [asdict(predictor.model.settings), predictor.classes, weights.hexdigest()]
    return [version("tapetum"), str(predictor.hardware.dtype), *model]
