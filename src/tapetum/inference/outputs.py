"""The files that one picture, scene or video becomes."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import astuple, dataclass
from itertools import islice
from typing import Any

import numpy as np

from tapetum.core.errors import UserError
from tapetum.data.limits import MOST_PIXELS
from tapetum.data.scenes import Scene
from tapetum.inference.drawing import MOST_SIDE, draw_labels
from tapetum.inference.journal import Journal
from tapetum.inference.planning import Job
from tapetum.inference.predictor import Predictor
from tapetum.inference.results import Instances, Relit, Result, Segmentation
from tapetum.inference.tiling import Strip
from tapetum.inference.writing import write_geotiff

OVERLAY = ".overlay.jpg"
FRAMES_AT_ONCE = 4

Record = dict[str, Any]  # what the files for a whole run need of one input, as JSON


@dataclass(frozen=True)
class Options:
    min_score: float = 0.5
    scale: float = 1
    bands: tuple[int, ...] | None = None
    overlay: bool = False
    vector: str = "geojson"


def wants_tiff(scene: Scene) -> bool:
    return bool(scene.ground) or scene.size[0] * scene.size[1] > MOST_PIXELS


@dataclass
class Outputs:
    predictor: Predictor
    options: Options
    journal: Journal

    def of_result(self, job: Job, result: Result) -> Record:
        endings = [OVERLAY] * (self.options.overlay and not isinstance(result, Relit))
        if not isinstance(result, Instances):
            endings.append(".png")
        elif result.scene.ground:
            endings.append(f".{self.options.vector}")
        for ending in endings:
            with self.journal.writing(job.output(ending), job.source) as draft:
                result.save(draft)
        if not isinstance(result, Instances):
            return {}
        return {
            "size": result.scene.size,
            "levels": result.scene.levels,
            "instances": list(map(astuple, result.instances)),
            "rows": [row | {"file": job.name} for row in result.to_rows()],
        }

    def of_scene(self, job: Job, scene: Scene) -> Record:
        """Labels and pixels of a map go straight to their file."""
        predictor, options = self.predictor, self.options
        if predictor.kind == "htc" or not wants_tiff(scene):
            return self.of_result(job, predictor.predict(scene, options.min_score, options.scale))
        step, sparse = -(-max(scene.size) // MOST_SIDE), []

        def sampled() -> Iterator[Strip]:
            for top, rows in predictor.strips(scene, options.scale):
                if options.overlay and predictor.classes:
                    sparse.append(rows[-top % step :: step, ::step].copy())
                yield top, rows

        with self.journal.writing(job.output(".tif"), job.source) as draft:
            write_geotiff(draft, scene, sampled(), predictor.classes)
        if sparse:
            with self.journal.writing(job.output(OVERLAY), job.source) as draft:
                draw_labels(scene, np.concatenate(sparse), predictor.classes).save(
                    draft, quality=90
                )
        return {}

    def of_video(self, job: Job) -> Record:
        from tapetum.inference.video import Frame, Video, filming

        video, options, kind = Video(job.source), self.options, self.predictor.kind
        with ExitStack() as stack:

            def draft(ending: str) -> Any:
                return stack.enter_context(self.journal.writing(job.output(ending), job.source))

            is_labelled = bool(self.predictor.classes)
            film = stack.enter_context(
                filming(draft(".overlay.mp4" if is_labelled else ".mp4"), video)
            )
            lines = is_labelled and stack.enter_context(draft(".jsonl").open("w", encoding="utf-8"))
            folder = draft(".frames") if kind == "nightformer" else None
            frames = enumerate(video.frames())
            while some := list(islice(frames, FRAMES_AT_ONCE)):
                pictures = [frame.pixels for _, frame in some]
                results = self.predictor.predict(pictures, options.min_score, options.scale)
                for (number, frame), result in zip(some, results, strict=True):
                    film(Frame(np.asarray(result.draw(max(result.scene.size))), frame.time))
                    if folder:
                        result.save(folder / f"{number:06}.png")
                    if lines:
                        line = {"frame": number, "time": round(float(frame.time), 6)}
                        print(json.dumps(line | _of_frame(result)), file=lines)
        if video.damage:
            raise UserError(f"{job.source} {video.damage}. The frames that could be read are done.")
        return {}


def _of_frame(result: Result) -> Record:
    if isinstance(result, Segmentation):
        return {"shares": result.to_shares()}
    assert isinstance(result, Instances)
    listed = zip(result.instances, result.to_coco()["annotations"], strict=True)
    keys = "category_id", "score", "bbox", "area", "segmentation"
    return {
        "objects": [
            {"class": result.classes[each.label].name} | {key: annotation[key] for key in keys}
            for each, annotation in listed
        ]
    }
