"""MLflow's model registry: a version for each finished model, and an alias for the best."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from mlflow import MlflowClient
from tapetum.core.errors import UserError
from tapetum.workflow.store import existing_store
from tapetum.workflow.tracking import Run

CHAMPION = "champion"
ARTIFACT, FILE = "model", "model.safetensors"


def register(run: Run, name: str, file: Path, tags: Mapping[str, object]) -> ModelVersion:
    """Find or add the version of this run."""
    client = run.client
    if not client.search_registered_models(f"name = '{name}'"):
        client.create_registered_model(name)
    found = client.search_model_versions(f"name = '{name}' and run_id = '{run.id}'")
    if not found:
        _log_model(run, file)
        source = f"{client.get_run(run.id).info.artifact_uri}/{ARTIFACT}"
        found.append(client.create_model_version(name, source, run.id))
    for key, value in tags.items():
        client.set_model_version_tag(name, found[0].version, key, str(value))
    return client.get_model_version(name, found[0].version)


def champion_of(client: MlflowClient, name: str) -> ModelVersion | None:
    number = client.get_registered_model(name).aliases.get(CHAMPION)
    return client.get_model_version(name, number) if number else None


def crown(name: str, number: int) -> None:
    with _explained(f"Cannot make version {number} of {name} the champion"):
        existing_store().set_registered_model_alias(name, CHAMPION, str(number))


@contextmanager
def downloaded(uri: str) -> Iterator[Path]:
    """The model file of `models:/NAME@ALIAS` or `models:/NAME/VERSION`."""
    name, by_alias, alias = uri.removeprefix("models:/").partition("@")
    with TemporaryDirectory() as folder:
        with _explained(f"Cannot fetch {uri}"):
            client = existing_store()
            if by_alias:
                found = client.get_model_version_by_alias(name, alias)
            else:
                found = client.get_model_version(*name.rpartition("/")[::2])
            path = client.download_artifacts(str(found.run_id), f"{ARTIFACT}/data/{FILE}", folder)
        yield Path(path)


@contextmanager
def _explained(what: str) -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        raise UserError(f"{what}. `tapetum ui` lists the models. {error}") from error


def _log_model(run: Run, file: Path) -> None:
    """With a loader module, MLflow stores the file as it is, and no pickle."""
    from mlflow import pyfunc
    from tapetum.workflow.scratch import link

    with TemporaryDirectory() as folder:
        link(file, Path(folder, FILE))
        pyfunc.save_model(
            f"{folder}/{ARTIFACT}",
            loader_module="tapetum.workflow.serving",
            data_path=f"{folder}/{FILE}",
            pip_requirements=[f"tapetum=={version('tapetum')}"],
        )
        run.client.log_artifacts(run.id, f"{folder}/{ARTIFACT}", ARTIFACT)
