"""Two CPU processes under DDP, and a batch taken in parts, against one process."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import rank_work
import torch

from tapetum.pipelines.launching import Devices, spread
from tapetum.pipelines.stage import Stage


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folders, threads = [tmp_path_factory.mktemp("ranks") for _ in range(2)], torch.get_num_threads()
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"TAPETUM_PRECISION": "float32", "TAPETUM_DEVICE": "cpu"}.items():
            patch.setenv(name, value)
        patch.setenv("OMP_NUM_THREADS", "1")
        torch.set_num_threads(1)
        for count, folder in enumerate(folders, 1):
            spread(Devices(1, count, 0), rank_work.everything, folder)
    torch.set_num_threads(threads)
    return [torch.load(folder / "results.pt") for folder in folders]


def assert_same_training(one, other):
    assert other["losses"] == pytest.approx(one["losses"], rel=1e-4)
    assert (other["moves"] - one["moves"]).norm() < 2e-3 * one["moves"].norm()


@pytest.mark.parametrize("kind", rank_work.NETWORKS)
def test_two_ranks_train_as_one_does(kind, results):
    """In each of HTC's batches, one rank's picture has no objects."""
    assert_same_training(results[0][kind], results[1][kind])


@pytest.mark.parametrize(
    "name", ["htc scores", "nightformer scores", "enhancer scores", "dark pictures"]
)
def test_two_ranks_score_and_darken_as_one_does(name, results):
    assert results[0][name] == results[1][name]


@pytest.mark.slow
def test_two_nodes_train_as_one_does(results, tmp_path, monkeypatch):
    """Each node has a launcher of its own, and they meet over TCP."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        first = f"127.0.0.1:{free.getsockname()[1]}"
    for name, value in {"PRECISION": "float32", "DEVICE": "cpu", "FIRST_NODE": first}.items():
        monkeypatch.setenv(f"TAPETUM_{name}", value)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda n: spread(Devices(2, 1, n), rank_work.everything, tmp_path), (0, 1)))
    assert_same_training(results[0]["htc"], torch.load(tmp_path / "results.pt")["htc"])


def test_a_batch_in_parts_trains_as_a_whole_one(results, tmp_path, monkeypatch):
    for name, value in {"PRECISION": "float32", "DEVICE": "cpu", "AT_ONCE": "1"}.items():
        monkeypatch.setenv(f"TAPETUM_{name}", value)
    assert_same_training(results[0]["enhancer"], rank_work.trained("enhancer", tmp_path))


@pytest.mark.parametrize(
    ("batch", "offered", "used"),
    [(16, (1, 3), (1, 2)), (1, (2, 4), (1, 1)), (16, (2, 4), (2, 4)), (6, (2, 0), (2, 0))],
)
def test_a_stage_uses_only_devices_that_share_its_batch_evenly(batch, offered, used):
    assert Stage("p", "train", settings={"training": {"batch": batch}}).shared_by(*offered) == used
