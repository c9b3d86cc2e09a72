"""Where MLflow keeps runs: SQLite in the workspace, unless MLFLOW_TRACKING_URI says otherwise."""

import logging
import os
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from tapetum.core.errors import UserError
from tapetum.core.files import replacing, value_digest

if TYPE_CHECKING:
    from mlflow import MlflowClient

FOLDER = Path("mlflow")
DATABASE = FOLDER / "mlflow.db"


def local_uri() -> str:
    return _uri_of(DATABASE)


def is_server() -> bool:
    return not _uri().startswith("sqlite:")


def local_state() -> str | None:
    """A mark that changes whenever the workspace's own store does, if that is the one in use."""
    if _uri() != local_uri() or not DATABASE.exists():
        return None
    stat = DATABASE.stat()
    return value_digest([_uri(), os.environ.get("MLFLOW_EXPERIMENT_NAME"), stat.st_mtime_ns])


def existing_store() -> "MlflowClient":
    if _uri() == local_uri() and not DATABASE.exists():
        raise UserError(
            "No model is registered here. Go to a workspace, or set MLFLOW_TRACKING_URI."
        )
    return _client()


def open_store(profile: str) -> tuple["MlflowClient", str]:
    """A client, and the id of the profile's experiment, which is made if need be."""
    name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or f"tapetum-{profile}"
    FOLDER.mkdir(exist_ok=True)
    with FileLock(FOLDER / "store.lock"):  # the first use of a SQLite store races
        client = _client()
        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            artifacts = None if _uri().startswith("http") else _artifacts()
            tags = {"mlflow.experimentKind": "custom_model_development"}
            return client, client.create_experiment(name, artifacts, tags)
        if experiment.lifecycle_stage == "deleted":
            client.restore_experiment(experiment.experiment_id)
        return client, experiment.experiment_id


def _uri() -> str:
    return os.environ.get("MLFLOW_TRACKING_URI") or local_uri()


def _uri_of(database: Path) -> str:
    return "sqlite:///" + database.absolute().as_posix().replace("%", "%25").replace("?", "%3F")


def _artifacts() -> str:
    return (FOLDER / "artifacts").absolute().as_uri()


def _client() -> "MlflowClient":
    from mlflow import MlflowClient

    for name in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(name).setLevel(logging.ERROR)
    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # the default waits minutes
    os.environ.setdefault("MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR", "false")
    if _uri() == local_uri():
        if not DATABASE.exists():
            _create()
        _follow_move()
    return MlflowClient(_uri(), _uri())


def _create() -> None:
    """MLflow cannot open a database whose making was cut short, so it is made as a draft."""
    from mlflow import MlflowClient

    with replacing(DATABASE) as draft:
        client = MlflowClient(_uri_of(draft))
        client.search_experiments()
        client._tracking_client.store.engine.dispose()


def _follow_move() -> None:
    """MLflow stores absolute paths, and has no call to change them when a workspace is moved."""
    places = {
        "experiments": ["artifact_location"],
        "runs": ["artifact_uri"],
        "model_versions": ["source", "storage_location"],
    }
    query = "SELECT artifact_location FROM experiments WHERE artifact_location LIKE ?"
    with closing(sqlite3.connect(DATABASE)) as database, database:
        for (old,) in set(database.execute(query, [f"file:%/{FOLDER}/artifacts"])) - {
            (_artifacts(),)
        }:
            for table, columns in places.items():
                changes = ", ".join(f"{name} = replace({name}, :old, :new)" for name in columns)
                database.execute(f"UPDATE {table} SET {changes}", {"old": old, "new": _artifacts()})
