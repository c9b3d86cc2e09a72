"""The stages of a profile, and how they feed each other.

fetch or generate → prepare → check, label, train → darken → audit, train → evaluate → table
→ report → publish
"""

from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from tapetum.data.public.catalogue import public_datasets
from tapetum.data.settings import LABELS
from tapetum.models.kinds import Kind
from tapetum.pipelines.stage import Stage
from tapetum.workflow.profile import Profile


def stages(name: str, profile: Profile) -> list[Stage]:
    """Datasets come first: where a workspace has one profile, DVC keeps to this order."""
    graph = _Graph(name, profile)
    return [
        *(stage for dataset in profile.datasets for stage in graph.reading(dataset)),
        *graph.adopting(),
        *graph.checking(),
        *(stage for dataset in profile.datasets for stage in graph.labelling(dataset)),
        *(stage for dataset in profile.datasets for stage in graph.darkening(dataset)),
        *(stage for model in profile.models for stage in graph.training(model)),
        *(stage for model in profile.models for stage in graph.explaining(model)),
        *(graph.table(table) for table in profile.tables),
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
        if dataset.is_derived:
            return
        settings: dict[str, Any]
        if dataset.generate:
            node, source = "generate", "generated"
            settings = {"kind": dataset.kind, "generator": asdict(dataset.generate)}
        else:
            node, source = "fetch", "manifest"
            settings = {"profile": self.name, "dataset": name, "public": dataset.public}
        yield self.stage(node, name, settings, outputs=[self.at(name, source)])
        yield self.stage(
            "prepare",
            name,
            {"dataset": name, "public": dataset.public, "reading": asdict(dataset.reading)},
            inputs={source: self.at(name, source)},
            outputs=[self.at(name, part) for part in ("pack", "split", "thumbnails")],
        )

    def adopting(self) -> Iterator[Stage]:
        for name in sorted({model.start for model in self.profile.models.values() if model.start}):
            settings = {"profile": self.name, "name": name}
            yield self.stage("adopt", name, settings, outputs=[self.at(name, "start")])

    def checking(self) -> Iterator[Stage]:
        models: dict[str, dict[str, Any]] = {}
        for name, model in self.profile.models.items():
            if model.kind in LABELS:
                recipe = self.profile.recipe(name)
                models[name] = {
                    "train_on": [
                        x for each in recipe.train_on for x in self.profile.labels_of(each)
                    ],
                    "score_on": list(map(self.profile.original, model.score_on)),
                    "prototypes": getattr(recipe.network, "prototypes", None),
                }
        names = [name for each in models.values() for name in each["train_on"] + each["score_on"]]
        inputs = {f"datasets.{name}": self.at(name, "pack") for name in names}
        apart = {name: sides for name in self.profile.models if (sides := self._apart(name))}
        for learned, scored in apart.values():
            inputs |= {f"thumbnails.{x}": self.at(x, "thumbnails") for x in learned + scored}
        if inputs:
            yield self.stage("check", settings={"models": models, "apart": apart}, inputs=inputs)

    def _apart(self, name: str) -> list[list[str]]:
        """The user's datasets that a model learns from and is scored on, if there are several."""
        profile = self.profile
        learned, scored = (
            sorted({each for each in names if profile.datasets[each].is_users})
            for names in (
                profile.learned_by(name),
                map(profile.original, profile.models[name].score_on),
            )
        )
        return [learned, scored] if learned and scored and len({*learned, *scored}) > 1 else []

    def labelling(self, name: str) -> Iterator[Stage]:
        dataset = self.profile.datasets[name]
        if dataset.label and dataset.teacher:
            yield self.stage(
                "label",
                name,
                {"dataset": name, "teacher": asdict(dataset.teacher), "keep": asdict(dataset.keep)},
                inputs={"photos": self.at(dataset.label, "pack")}
                | {f"examples.{each}": self.at(each, "pack") for each in dataset.teacher.train_on},
                outputs=[self.at(name, "pack"), self.at(name, "audit_sheet")],
            )

    def darkening(self, name: str) -> Iterator[Stage]:
        dataset = self.profile.datasets[name]
        if not (dataset.darken and dataset.darkener):
            return
        clear, dark = self.at(dataset.darken, "pack"), self.at(name, "pack")
        yield self.stage(
            "darken",
            name,
            {"keep": asdict(dataset.keep)},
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

    def training(self, name: str) -> Iterator[Stage]:
        model = self.profile.models[name]
        kinds: list[Kind] = [model.kind]
        for run, recipe in self.profile.runs(name).items():
            inputs = {f"datasets.{each}": self.at(each, "pack") for each in recipe.train_on}
            if model.night:
                inputs["night"] = self.at(model.night, "pack")
            if model.enhancer:
                inputs["enhancer"] = self.at(model.enhancer, "model")
            if model.start:
                inputs["start"] = self.at(model.start, "start")
            outputs = [self.at(run, part) for part in ("model", "curve", "record")]
            yield self.stage("train", run, asdict(recipe), inputs, outputs, kinds)
            if model.score_on:
                scoring = {"score_on": model.score_on, "protocols": model.protocols}
                yield self.stage(
                    "evaluate",
                    run,
                    scoring
                    | {"stops": self.profile.stops, "nights": self.profile.nights(model.score_on)},
                    inputs={"model": self.at(run, "model")}
                    | {f"datasets.{each}": self.at(each, "pack") for each in model.score_on},
                    outputs=[
                        self.at(run, part) for part in ("scores", "darkness", "sheet", "failures")
                    ],
                    kinds=kinds,
                )

    def explaining(self, name: str) -> Iterator[Stage]:
        model = self.profile.models[name]
        if model.explain:
            inputs = {
                "model": self.at(name, "model"),
                "dataset": self.at(model.score_on[0], "pack"),
            }
            outputs = [self.at(name, "textures"), self.at(name, "prototypes")]
            yield self.stage("explain", name, inputs=inputs, outputs=outputs, kinds=[model.kind])

    def table(self, name: str) -> Stage:
        table = self.profile.tables[name]
        runs = {result.model: self.profile.run_names(result.model) for result in table.results}
        publics = {
            each.dataset: self.profile.datasets[each.dataset].public for each in table.results
        }
        derived = [each for each, p in publics.items() if p and public_datasets()[p].derived]
        parts = ["markdown", "csv", *["chart"] * bool(table.chart)]
        settings = {"table": asdict(table), "runs": runs, "derived": derived}
        return self.stage(
            "table", name, settings, self._scores(runs), [self.at(name, p) for p in parts]
        )

    def closing(self) -> Iterator[Stage]:
        models = self.profile.models
        runs = {name: self.profile.run_names(name) for name in models if models[name].score_on}
        tables = {f"tables.{name}": self.at(name, "markdown") for name in self.profile.tables}
        charts = {
            f"charts.{n}": self.at(n, "chart") for n, t in self.profile.tables.items() if t.chart
        }
        datasets = self.profile.datasets
        splits = {
            f"splits.{n}": self.at(n, "split") for n in datasets if not datasets[n].is_derived
        }
        settings: dict[str, Any] = {
            "profile": self.name,
            "runs": runs,
            "nights": self.profile.nights(datasets),
        }
        inputs = self._results() | tables | charts | splits
        yield self.stage("report", "", settings, inputs, [self.at("summary"), self.at("page")])
        settings = {
            "workspace": self.profile.workspace,
            "promotion": asdict(self.profile.promotion),
        }
        yield self.stage("publish", "", settings, {"summary": self.at("summary")} | self._results())

    def _scores(self, runs: dict[str, list[str]]) -> dict[str, str]:
        return {f"scores.{run}": self.at(run, "scores") for each in runs.values() for run in each}

    def _results(self) -> dict[str, str]:
        """All that goes into each training's MLflow run."""
        results: dict[str, str] = {}
        for name, model in self.profile.models.items():
            for run in self.profile.run_names(name):
                parts = ["record", "curve", *["scores"] * bool(model.score_on)]
                results |= {f"models.{run}.{part}": self.at(run, part) for part in parts}
                if model.score_on:
                    results[f"models.{run}.sheets.samples"] = self.at(run, "sheet")
                    results[f"models.{run}.sheets.failures"] = self.at(run, "failures")
            for each, weight in model.train_on.items():
                if weight and self.profile.datasets[each].label:
                    results[f"models.{name}.sheets.{each}"] = self.at(each, "audit_sheet")
            for part in ("textures", "prototypes") * model.explain:
                results[f"models.{name}.sheets.{part}"] = self.at(name, part)
        for name, dataset in self.profile.datasets.items():
            if dataset.darkener:
                results[f"models.{dataset.darkener}.audits.{name}"] = self.at(name, "audit")
                results[f"models.{dataset.darkener}.sheets.{name}"] = self.at(name, "audit_sheet")
        return results
