"""A profile: the datasets and models that conf/<profile>/parameters.yml names."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from tapetum.core.settings import Settings, non_negative
from tapetum.data.public.catalogue import public_datasets
from tapetum.data.settings import (
    LABELS,
    MOST_STOPS,
    AugmentationSettings,
    GeneratorSettings,
    ReadingSettings,
    TeacherSettings,
)
from tapetum.evaluation.protocols import ProtocolName
from tapetum.models.kinds import Kind, settings_class
from tapetum.training.settings import TrainingSettings
from tapetum.workflow.recipe import Recipe
from tapetum.workflow.tables.settings import TableEntry
from tapetum.workflow.validation import SettingError, merge, validate

NAME = "^[a-z][a-z0-9_]*$"  # names become parts of paths, commands and catalog entries
Name = Annotated[str, Field(pattern=NAME)]
Size = Literal["tiny", "small", "base"]
Stops = Annotated[tuple[Annotated[float, Field(ge=0, le=MOST_STOPS)], ...], Field(min_length=1)]


@dataclass(frozen=True)
class DatasetEntry(ReadingSettings):
    """The user's files, a public dataset, generated scenes, or what a model makes of them."""

    public: str | None = None  # a name in data/public/catalogue.yml
    generate: GeneratorSettings | None = None
    darken: str | None = None  # another dataset
    darkener: str | None = None  # a model
    label: str | None = None  # a dataset of photos
    teacher: TeacherSettings | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.darken) != bool(self.darkener):
            raise ValueError("`darken` and `darkener` go together")
        if bool(self.label) != bool(self.teacher):
            raise ValueError("`label` and `teacher` go together")
        if self.label and (self.kind != "masks" or self.darken or self.generate or self.public):
            raise ValueError("`label` makes a dataset of kind masks, which has no other source")
        if self.generate and (self.darken or self.kind == "pairs"):
            raise ValueError("neither dark copies nor pairs can be generated")
        if self.public and (self.generate or self.darken):
            raise ValueError("a `public` dataset is neither generated nor a dark copy")

    @property
    def is_derived(self) -> bool:
        return bool(self.darken or self.label)

    @property
    def is_users(self) -> bool:
        return not (self.public or self.generate or self.is_derived)

    @property
    def reading(self) -> ReadingSettings:
        return ReadingSettings(*(getattr(self, each.name) for each in fields(ReadingSettings)))


@dataclass(frozen=True)
class ModelEntry(Settings):
    kind: Kind
    train_on: dict[str, Annotated[float, Field(ge=0)]]  # datasets, and how often each is drawn from
    night: str | None = None  # the photos whose look a darkener learns
    enhancer: str | None = None  # the trained enhancer that HTC starts from
    start: Name | None = None  # a model file to fine-tune, by its name in conf/local/sources.yml
    score_on: tuple[str, ...] = ()  # the first at each darkness level, and the others as they are
    protocols: tuple[ProtocolName, ...] = ()  # of AP; by default, the cap fits the fullest picture
    explain: bool = False  # draw a NightFormer's phase picture and prototypes
    seeds: tuple[Annotated[int, Field(ge=0)], ...] = ()  # a training for each
    size: Size | None = None
    network: dict[str, Any] = field(default_factory=dict)  # these three change the size's settings
    augmentation: dict[str, Any] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not any(self.train_on.values()):
            raise ValueError("`train_on` needs a dataset with a weight above 0")
        if (self.kind == "cyclegan") != bool(self.night):
            raise ValueError("`night` is needed by a cyclegan, and by nothing else")
        if self.enhancer and self.kind != "htc":
            raise ValueError("only an htc takes an `enhancer`")
        if self.score_on and self.kind == "cyclegan":
            raise ValueError("a cyclegan is audited, not scored, so remove `score_on`")
        if self.protocols and self.kind != "htc":
            raise ValueError("only an htc has `protocols`")
        if self.explain and not (self.kind == "nightformer" and self.score_on):
            raise ValueError("`explain` needs a nightformer with a dataset to `score_on`")
        if len(set(self.seeds)) < len(self.seeds) or (self.seeds and "seed" in self.training):
            raise ValueError("`seeds` must differ, and take the place of `training.seed`")


@dataclass(frozen=True)
class Promotion(Settings):
    margin: float = non_negative(0.01)  # the share by which a model must beat the champion's score
    night: str = "night_val"  # real night pictures, which decide for models that are scored on them


@dataclass(frozen=True)
class Profile(Settings):
    datasets: dict[Name, DatasetEntry]
    models: dict[Name, ModelEntry]
    size: Size = "small"
    seed: int = non_negative(0)
    stops: Stops = (0, 2, 4, 6, 8)
    tables: dict[Name, TableEntry] = field(default_factory=dict)
    workspace: Annotated[str, Field(pattern="^[A-Za-z0-9_.-]+$")] | None = None  # in models' names
    promotion: Promotion = Promotion()

    def __post_init__(self) -> None:
        originals = {name: each for name, each in self.datasets.items() if not each.is_derived}
        scorable = {name: each for name, each in self.datasets.items() if not each.label}
        for name, dataset in self.datasets.items():
            _refer(f"datasets.{name}.public", dataset.public, public_datasets(), dataset.kind)
            _refer(f"datasets.{name}.darken", dataset.darken, originals, dataset.kind)
            _refer(f"datasets.{name}.darkener", dataset.darkener, self.models, "cyclegan")
            _refer(f"datasets.{name}.label", dataset.label, originals, "photos")
            for each in dataset.teacher.train_on if dataset.teacher else ():
                _refer(f"datasets.{name}.teacher.train_on", each, originals, "masks")
        for name, model in self.models.items():
            labels = LABELS.get(model.kind)
            for dataset_name in model.train_on:
                _refer(f"models.{name}.train_on", dataset_name, self.datasets, labels)
            for dataset_name in model.score_on:
                _refer(f"models.{name}.score_on", dataset_name, scorable, labels)
            _refer(f"models.{name}.night", model.night, self.datasets, None)
            _refer(f"models.{name}.enhancer", model.enhancer, self.models, "enhancer")
            if taken := set(self.run_names(name)[1:]) & set(self.models):
                raise SettingError(f"`models.{min(taken)}` has the name of a seed of `{name}`.")
        for name, table in self.tables.items():
            self._check_table(f"tables.{name}", table)

    def _check_table(self, setting: str, table: TableEntry) -> None:
        for result in table.results:
            _refer(f"{setting}.results.model", result.model, self.models, None)
            model = self.models[result.model]
            if result.dataset not in model.score_on:
                raise SettingError(
                    f"`{setting}` needs `{result.dataset}` in `{result.model}.score_on`."
                )
            names = result.dataset, *model.train_on
            used = [self.datasets[each] for name in names for each in self.labels_of(name)]
            if table.published and not all(dataset.public for dataset in used):
                raise SettingError(f"`{setting}.published` needs results on public datasets alone.")

    def run_names(self, name: str) -> list[str]:
        """A model's trainings. The first has its name, so that more seeds do not retrain it."""
        return [name, *(f"{name}_seed{seed}" for seed in self.models[name].seeds[1:])]

    def runs(self, name: str) -> dict[str, Recipe]:
        recipe = self.recipe(name)
        seeds = self.models[name].seeds or [recipe.training.seed]
        return {
            run: replace(recipe, training=replace(recipe.training, seed=seed))
            for run, seed in zip(self.run_names(name), seeds, strict=True)
        }

    def nights(self, names: Iterable[str]) -> list[str]:
        """Those of these datasets that are real night."""

        def is_night(name: str) -> bool:
            dataset = self.datasets[name]
            is_public_night = dataset.public and public_datasets()[dataset.public].night
            return bool(is_public_night) or name == self.promotion.night or dataset.kind == "pairs"

        return list(filter(is_night, names))

    def original(self, name: str) -> str:
        """The dataset whose pictures this one has, or is a dark copy of."""
        return self.datasets[name].darken or self.datasets[name].label or name

    def labels_of(self, name: str) -> tuple[str, ...]:
        """The datasets that its labels come from."""
        teacher = self.datasets[name].teacher
        return teacher.train_on if teacher else (self.original(name),)

    def learned_by(self, name: str) -> set[str]:
        """The datasets whose pictures reach a model, also by a teacher, darkener or enhancer."""
        models, used = [name], set()
        for model in map(self.models.__getitem__, models):  # which grows as helpers turn up
            own = [each for each, weight in model.train_on.items() if weight]
            helpers = {model.enhancer, *(self.datasets[each].darkener for each in own)}
            models += [each for each in helpers if each and each not in models]
            used |= {*own, *filter(None, [model.night])}
        return {x for each in used for x in (self.original(each), *self.labels_of(each))}

    def recipe(self, name: str) -> Recipe:
        """The paper's settings, changed by those of the model's size, and then by its own."""
        model = self.models[name]
        preset = _sizes()[model.kind][model.size or self.size]

        def part(key: str, kind: type[Any], **given: Any) -> Any:
            values = merge(merge(asdict(kind()), preset.get(key, {})), given)
            return validate(kind, merge(values, getattr(model, key)), "models", name, key)

        inner = {"enhancer": asdict(self.recipe(model.enhancer).network)} if model.enhancer else {}
        if inner and "enhancer" in model.network:
            raise SettingError(
                f"`models.{name}.network.enhancer` comes from `{model.enhancer}`. Set it there."
            )
        recipe = Recipe(
            model.kind,
            {dataset: weight for dataset, weight in model.train_on.items() if weight},
            part("network", settings_class(model.kind), **inner),
            part("augmentation", AugmentationSettings),
            part("training", TrainingSettings, seed=self.seed),
        )
        if model.kind not in LABELS and (
            recipe.augmentation.camera or not recipe.augmentation.crop
        ):
            raise SettingError(f"`models.{name}.augmentation` needs a `crop`, and no `camera`.")
        if model.kind == "cyclegan" and any(side % 4 for side in recipe.augmentation.crop or ()):
            raise SettingError(f"`models.{name}.augmentation.crop` must be multiples of 4.")
        return recipe


def _refer(setting: str, name: str | None, entries: dict[str, Any], kind: str | None) -> None:
    fitting = [each for each, entry in entries.items() if kind in {None, entry.kind}]
    if name is not None and name not in fitting:
        remedy = f"Use one of: {', '.join(fitting)}." if fitting else f"Add one of kind {kind}."
        raise SettingError(f"`{setting}` cannot be `{name}`. {remedy}")


@cache
def _sizes() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_name("sizes.yml").read_bytes())
