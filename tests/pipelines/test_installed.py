"""The wheel, outside the checkout and with no network."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import edit, run

from tapetum.core.files import file_digest

CHECKOUT = Path(__file__).parents[2]
WATCH = """
import os, socket, sys

def watch(event, arguments):
    is_lookup = event in {"socket.getaddrinfo", "socket.gethostbyname"}
    if is_lookup or (event == "socket.connect" and arguments[0].family != socket.AF_UNIX):
        with open(os.environ["CONNECTIONS"], "a") as log:
            print(event, arguments, file=log)
        raise OSError("no network")

sys.addaudithook(watch)
"""


@pytest.mark.slow
def test_the_wheels_demo_runs_offline_and_writes_nothing_to_its_installation(tmp_path, monkeypatch):
    site = tmp_path / "site"
    run(CHECKOUT, sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path)
    with zipfile.ZipFile(*tmp_path.glob("*.whl")) as wheel:
        wheel.extractall(site)
    (site / "sitecustomize.py").write_text(WATCH)
    monkeypatch.setenv("PYTHONPATH", str(site))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setenv("CONNECTIONS", str(tmp_path / "connections"))
    for name in [
        name for name in os.environ if "TELEMETRY" in name or name.endswith(("_TRACK", "_UPDATE"))
    ]:
        monkeypatch.delenv(name)  # as in a user's shell
    installed = {file: file_digest(file) for file in site.rglob("*") if file.is_file()}
    assert str(site) in run(tmp_path, sys.executable, "-c", "import tapetum; print(tapetum)").stdout

    def shorten(parameters):
        parameters["stops"] = [0, 4]
        for dataset in parameters["datasets"].values():
            dataset |= {"generate": {"train": 4, "val": 2}} if "generate" in dataset else {}
        for model in parameters["models"].values():
            model["training"] = {"steps": 2}

    run(tmp_path, "tapetum", "init", "demo")
    home = tmp_path / "demo"
    edit(home / "conf/default/parameters.yml", shorten)
    run(home, "dvc", "repro")
    pictures = "data/default/generated/aerial/images/val"
    run(home, "tapetum", "predict", "data/default/models/htc.safetensors", pictures, "--out", "out")
    assert (home / "out/predictions.json").exists() and (
        home / "reports/default/index.html"
    ).exists()
    assert installed == {file: file_digest(file) for file in site.rglob("*") if file.is_file()}
    assert not (tmp_path / "connections").exists()
    subprocess.run([sys.executable, "-c", "import socket; socket.getaddrinfo('localhost', 1)"])
    assert "localhost" in (tmp_path / "connections").read_text()  # so the watch does work
