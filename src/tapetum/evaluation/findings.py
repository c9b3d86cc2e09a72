"""What one model's scores say of the night."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from tapetum.evaluation.scorer import Scores
from tapetum.evaluation.summary import darkness_rows, headlines

TITLES = {"mask_ap": "mask AP", "box_ap": "box AP", "miou": "mIoU", "iou": "IoU"}
TITLES |= {"psnr": "PSNR", "ssim": "SSIM"}


class Line(NamedTuple):
    dataset: str
    light: str
    pictures: int
    scores: dict[str, float]


@dataclass(frozen=True)
class Findings:
    scores: Scores
    nights: Collection[str]  # the datasets that are real night

    @property
    def main(self) -> str:
        return next(key for key in TITLES if key in self.scores)

    @property
    def datasets(self) -> dict[str, Scores]:
        return {self.scores["dataset"]: self.scores, **self.scores.get("also", {})}

    def lines(self, group: str) -> Iterator[Line]:
        """`group` is `night`, `day` or `simulated`."""
        for name, scores in self.datasets.items():
            for row in darkness_rows(scores):
                stops, own = row.pop("stops"), "night" if name in self.nights else "day"
                light = f"{stops:g} stops darker" if stops else "as taken"
                if not stops and scores["simulated"] and not scores["stops"]:
                    own, light = "simulated", "by the darkener"
                if group == ("simulated" if stops else own):
                    yield Line(name, light, scores["pictures"], row)

    @property
    def views(self) -> dict[str, tuple[str, Scores]]:
        """By a title, each dataset and its detailed scores. The nearest to night comes last."""
        first, views = self.scores["dataset"], {}
        for scores in filter(None, (self.scores, self.scores.get("in_the_dark"))):
            stops = scores["stops"]
            views[f"{first}, {stops:g} stops darker" if stops else first] = first, scores
        for name, scores in self.datasets.items():
            if name in self.nights and not scores["stops"]:
                views.pop(name, None)
                views[f"{name}, real night"] = name, scores
        return views

    @property
    def darkest(self) -> tuple[str, Scores]:
        return list(self.views.values())[-1]

    @property
    def verdict(self) -> str:
        def told(value: float) -> str:
            by_day = next((line.scores.get(self.main) for line in self.lines("day")), None)
            share = f", which is {value / by_day:.0%} of its {by_day:.3f} by day" if by_day else ""
            return f"its {TITLES[self.main]} is {value:.3f}{share}"

        for line in self.lines("night"):
            if self.main in line.scores:
                return f"On {line.pictures:,} real night pictures, {told(line.scores[self.main])}."
        dark = self.scores.get("in_the_dark", self.scores)
        if not (dark["stops"] and headlines(dark)):
            return "It has not been scored in the dark."
        return f"At {dark['stops']:g} stops of simulated darkness, {told(dark[self.main])}."
