"""Train any model."""

from typing import TYPE_CHECKING, Any

from tapetum.data.dataset import Dataset
from tapetum.models.model import Model
from tapetum.training.history import Row
from tapetum.workflow.assembly import assemble
from tapetum.workflow.recipe import Recipe

if TYPE_CHECKING:  # so that a change to tracking retrains nothing
    from tapetum.workflow.job import Job


def train(
    job: "Job",
    datasets: dict[str, Dataset],
    night: Dataset | None = None,
    enhancer: Model | None = None,
    start: Model | None = None,
    **recipe: Any,
) -> tuple[Model, list[Row], dict[str, Any]]:
    trainer = assemble(Recipe.from_dict(recipe), datasets, night, enhancer, start)
    with job.running():
        curve = trainer.fit(job.checkpoint, job.log)
    return trainer.model, curve, job.record | {"classes": sorted(trainer.model.classes)}
