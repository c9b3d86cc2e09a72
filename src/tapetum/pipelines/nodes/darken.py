"""Darken both splits of a dataset with a trained darkener. No pixel moves, so labels are kept."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tapetum.core import ranks
from tapetum.core.interruption import Interrupted, deferring_signals
from tapetum.core.progress import progress
from tapetum.data.dataset import Dataset, Sample
from tapetum.data.pictures import Rendered, Stored
from tapetum.data.preparing import kept
from tapetum.data.settings import Keep
from tapetum.inference.predictor import Predictor
from tapetum.models.model import Model

PNG_END = b"IEND\xaeB`\x82"


def darken(clear: Dataset, darkener: Model, work: Path, keep: dict[str, Any]) -> Dataset:
    """Each picture is kept in `work` once it is done, so that a second run goes on from there."""
    clear, predictor = kept(clear, Keep.from_dict(keep)), Predictor(darkener)
    ranks.join(predictor.hardware.device)
    jobs = [(sample, work / f"{number}.png") for number, sample in enumerate(clear.samples)]
    with deferring_signals() as asked:
        for sample, file in progress(_undone(ranks.own_share(jobs)), "darkening"):
            if asked.is_set():
                break
            dark = predictor.dense_output(sample.picture.pixels())
            file.write_bytes(Rendered(dark.view).encoded())
        if ranks.largest(asked.is_set()) == [1]:
            raise Interrupted("Darkening stopped.")
    done = tuple(replace(sample, picture=Stored(file)) for sample, file in jobs)
    count = len(clear.train)
    return replace(clear, train=done[:count], val=done[count:], darkened=True)


def _undone(jobs: Sequence[tuple[Sample, Path]]) -> list[tuple[Sample, Path]]:
    """A kill or a full disk can leave a file cut short."""

    def is_whole(file: Path) -> bool:
        size = file.stat().st_size if file.exists() else 0
        return size > len(PNG_END) and Stored(file, size - len(PNG_END)).read_bytes() == PNG_END

    return [(sample, file) for sample, file in jobs if not is_whole(file)]
