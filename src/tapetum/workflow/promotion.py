"""Whether a new version of a model replaces the champion."""

from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from mlflow.entities.model_registry import ModelVersion

from mlflow import MlflowClient
from tapetum.core.files import file_digest, value_digest
from tapetum.evaluation.protocols import ProtocolName
from tapetum.evaluation.scorer import MAIN_SCORES, Scores
from tapetum.workflow.registry import CHAMPION, champion_of, downloaded

VERDICT = "verdict"


@dataclass(frozen=True)
class Trial:
    """How two versions are compared."""

    dataset: str
    pack: Path
    stops: list[float]  # empty for real night pictures, which are scored as they are
    protocols: list[ProtocolName]
    margin: float
    code: str  # the hash of the scoring code

    def merit(self, kind: str, scores: Scores) -> float:
        """The score at real night, or else the mean of the clear score and the dark ones' mean."""
        name = MAIN_SCORES[kind]
        levels = scores.get("by_darkness", {f"{scores['stops']:g}": scores})
        clear = [levels["0"][name]] if "0" in levels else []
        dark = [level[name] for stops, level in levels.items() if stops != "0"]
        sides = [clear] if clear and not self.stops else [clear, dark]
        return fmean(fmean(score or 0 for score in side) for side in sides if side)

    def digest(self) -> str:
        """Merits taken under one digest can be compared."""
        from tapetum.data.pack import INDEX

        return value_digest([file_digest(self.pack / INDEX), self.stops, self.protocols, self.code])


def judge(client: MlflowClient, new: ModelVersion, trial: Trial, scores: Scores) -> str:
    """Promote `new` if it has earned it. Each version is judged once, so a rollback stands."""
    if VERDICT in new.tags:
        return new.tags[VERDICT]
    kind, champion = new.tags["kind"], champion_of(client, new.name)
    merit = trial.merit(kind, scores.get("also", {}).get(trial.dataset, scores))
    if champion is None or champion.version == new.version:
        wins, why = True, "it is the first"
    elif any(champion.tags.get(tag) != new.tags[tag] for tag in ("kind", "classes")):
        wins, why = False, "its classes differ from the champion's, so a person must choose"
    else:
        bar = _merit_of(champion, trial)
        wins = merit > bar * (1 + trial.margin)
        why = (
            f"on {trial.dataset} it scores {merit:.4f}, and version {champion.version} "
            f"{bar:.4f}, with a margin of {100 * trial.margin:g}% to beat"
        )
    if wins:
        client.set_registered_model_alias(new.name, CHAMPION, new.version)
    verdict = f"{'promoted' if wins else 'not promoted'}: {why}"
    for key, value in {"merit": merit, "trial": trial.digest(), VERDICT: verdict}.items():
        client.set_model_version_tag(new.name, new.version, key, str(value))
    return verdict


def _merit_of(champion: ModelVersion, trial: Trial) -> float:
    """On today's validation pictures, which may not be those that it was scored on."""
    if champion.tags.get("trial") == trial.digest():
        return float(champion.tags["merit"])
    import tapetum
    from tapetum.data.pack import read_pack
    from tapetum.inference.scoring import evaluate

    with downloaded(f"models:/{champion.name}/{champion.version}") as file:
        predictor = tapetum.load(file)
    scores = evaluate(predictor, read_pack(trial.pack), trial.stops, trial.protocols[:1])
    return trial.merit(predictor.kind, scores)
