"""The stages of a profile, and how they feed each other.

fetch or generate → prepare → check, train → darken → audit, train → evaluate → report → publish
"""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from tapetum.data.settings import LABELS
from tapetum.models.kinds import Kind
from tapetum.pipelines.stage import Stage
from tapetum.workflow.profile import Profile


def stages(name: str, profile: Profile) -> list[Stage]:
    """Datasets come first, so that DVC meets any bad file before it trains anything."""
    graph = _Graph(name, profile)
    return [
        *(stage for dataset in profile.datasets for stage in graph.reading(dataset)),
        *graph.checking(),
        *(stage for dataset in profile.datasets for stage in graph.darkening(dataset)),
        *(stage for model in profile.models for stage in graph.modelling(model)),
        *graph.closing(),
    ]


class _Graph:
    def __init__(self, name: str, profile: Profile) -> None:
        self.name, self.profile, self.stage = name, profile, partial(Stage, name)

    def at(self, *parts: str) -> str:
        """The name of a catalog entry."""
        return ".".join([self.name, *parts])

    def reading(self, name: str) -> Iterator[Stage]:
        dataset = self.profile.datasets[name]
        if dataset.darken:
            return
        settings: dict[str, Any]
        if dataset.generate:
            node, source = "generate", "generated"
            settings = {"kind": dataset.kind, "generator": asdict(dataset.generate)}
        else:
            node, source = "fetch", "manifest"
            settings = {"profile": self.name, "dataset": name}
        yield self.stage(node, name, settings, outputs=[self.at(name, source)])
        yield self.stage(
            "prepare",
            name,
            {"dataset": name, "reading": asdict(dataset.reading)},
            inputs={source: self.at(name, source)},
            outputs=[self.at(name, "pack")],
        )

    def checking(self) -> Iterator[Stage]:
        models: dict[str, dict[str, Any]] = {}
        for name, model in self.profile.models.items():
            if model.kind in LABELS:
                recipe = self.profile.recipe(name)
                models[name] = {
                    "train_on": list(map(self.profile.original, recipe.train_on)),
                    "score_on": list(map(self.profile.original, model.score_on)),
                    "prototypes": getattr(recipe.network, "prototypes", None),
                }
        names = [name for each in models.values() for name in each["train_on"] + each["score_on"]]
        if models:
            inputs = {f"datasets.{name}": self.at(name, "pack") for name in names}
            yield self.stage("check", settings={"models": models}, inputs=inputs)

    def darkening(self, name: str) -> Iterator[Stage]:
        dataset = self.profile.datasets[name]
        if not (dataset.darken and dataset.darkener):
            return
        clear, dark = self.at(dataset.darken, "pack"), self.at(name, "pack")
        yield self.stage(
            "darken",
            name,
            inputs={"clear": clear, "darkener": self.at(dataset.darkener, "model")},
            outputs=[dark],
            kinds=["cyclegan"],
        )
        yield self.stage(
            "audit",
            name,
            inputs={"clear": clear, "dark": dark},
            outputs=[self.at(name, "audit"), self.at(name, "audit_sheet")],
        )

    def modelling(self, name: str) -> Iterator[Stage]:
        model, recipe = self.profile.models[name], self.profile.recipe(name)
        kinds: list[Kind] = [model.kind]
        inputs = {f"datasets.{each}": self.at(each, "pack") for each in recipe.train_on}
        if model.night:
            inputs["night"] = self.at(model.night, "pack")
        if model.enhancer:
            inputs["enhancer"] = self.at(model.enhancer, "model")
        outputs = [self.at(name, part) for part in ("model", "curve", "record")]
        yield self.stage("train", name, asdict(recipe), inputs, outputs, kinds)
        if model.score_on:
            yield self.stage(
                "evaluate",
                name,
                {"score_on": model.score_on, "stops": self.profile.stops},
                inputs={"model": self.at(name, "model")}
                | {f"datasets.{each}": self.at(each, "pack") for each in model.score_on},
                outputs=[self.at(name, part) for part in ("scores", "darkness", "sheet")],
                kinds=kinds,
            )

    def closing(self) -> Iterator[Stage]:
        scores, results = {}, {"summary": self.at("summary")}
        for name, model in self.profile.models.items():
            results |= {
                f"models.{name}.{part}": self.at(name, part) for part in ("record", "curve")
            }
            if model.score_on:
                scores[f"scores.{name}"] = results[f"models.{name}.scores"] = self.at(
                    name, "scores"
                )
                results[f"models.{name}.sheets.{name}"] = self.at(name, "sheet")
        for name, dataset in self.profile.datasets.items():
            if dataset.darkener:
                results[f"models.{dataset.darkener}.audits.{name}"] = self.at(name, "audit")
                results[f"models.{dataset.darkener}.sheets.{name}"] = self.at(name, "audit_sheet")
        yield self.stage("report", inputs=scores, outputs=[self.at("summary")])
        yield self.stage("publish", settings={"profile": self.name}, inputs=results)
