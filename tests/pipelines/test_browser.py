"""What a user sees in a real browser: the report, and MLflow's comparison of two runs."""

import os
import re
import shutil
import socket
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support import commit, edit, run, scenes, wait_for

from tapetum.data.writing import write_dataset

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium"),
]
PARAMETERS = "conf/default/parameters.yml"
ODD_CLASS = "<b id=ran>sky & $x$"


@pytest.fixture
def page():
    with sync_playwright() as playwright:
        no_hosts = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=[no_hosts]
        )
        expect.set_options(timeout=30_000)
        yield browser.new_page(viewport={"width": 1400, "height": 1400})
        browser.close()


def look(page, name):
    if folder := os.environ.get("TAPETUM_SCREENSHOTS"):
        page.wait_for_timeout(3000)
        page.screenshot(path=Path(folder, f"{name}.png"), full_page=True)


def test_a_user_reads_the_report_and_compares_runs(tmp_path, page):
    for name, counts in {"day": (5, 2), "night": (1, 6)}.items():
        dataset = scenes("masks", *counts)
        write_dataset(
            dataset if name == "day" else replace(dataset, train=(), val=dataset.val[2:]),
            tmp_path / name,
        )
        names = tmp_path / name / "classes.txt"
        names.write_text(names.read_text().replace("sky", ODD_CLASS))
    run(
        tmp_path,
        "tapetum",
        "init",
        "ws",
        "--masks",
        "day",
        "--night-val",
        "night",
        "--size",
        "tiny",
    )
    home = tmp_path / "ws"

    edit(home / PARAMETERS, lambda parameters: parameters.update(stops=[0, 4]))

    def train(**settings):
        edit(home / PARAMETERS, lambda p: p["models"]["nightformer"].update(training=settings))
        return run(home, "dvc", "repro").stdout

    assert "Report: reports/default/index.html" in train(steps=20)
    commit(home)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((home / "reports/default/index.html").as_uri())
    look(page, "report")
    expect(page.get_by_text("On 4 real night pictures, its mIoU is")).to_be_visible()
    expect(page.locator(".confusion tbody th", has_text=ODD_CLASS)).to_be_visible()
    assert not page.locator("#ran").count() and all(
        url.startswith(("file:", "data:")) for url in requests
    )
    widths = page.locator("img").evaluate_all("all => all.map(each => each.naturalWidth)")
    assert len(widths) == 4 and all(widths)

    train(steps=20, rate=0.001)
    run(home, "dvc", "plots", "diff")
    assert "score by darkness" in (home / "dvc_plots/index.html").read_text()
    commit(home)
    for key, value in {"user.name": "a", "user.email": "a@localhost"}.items():
        run(home, "git", "config", key, value)
    run(home, "dvc", "exp", "run", "-S", f"{PARAMETERS}:++models.nightformer.training.steps=30")
    table = run(home, "dvc", "exp", "show", "--only-changed", "--csv").stdout
    assert "train_nightformer.settings.training.steps" in table and "miou" in table

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = ["tapetum", "ui", "--port", str(port)]
    with subprocess.Popen(command, cwd=home, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1]
            wait_for(lambda: socket.socket().connect_ex(("127.0.0.1", port)) == 0)
            page.goto(address)
            page.get_by_role("button", name="Close").click()  # MLflow's assistant
            names = ["nightformer-2 rate=0.001", "nightformer-3 steps=30"]
            for name in names:
                row = page.get_by_role("row").filter(has=page.get_by_role("link", name=name))
                row.get_by_role("checkbox").first.check()
            look(page, "runs")
            page.get_by_role("button", name="Compare", exact=True).click()
            expect(page.get_by_text(re.compile("Comparing 2 Runs"))).to_be_visible()
            look(page, "comparison")
            expect(page.get_by_text("training.steps: 20 → 30")).to_be_visible()
            page.get_by_text("nightformer.jpg", exact=True).click()
            expect(page.get_by_alt_text("nightformer.jpg")).to_have_count(2)
            look(page, "pictures")
            page.get_by_role("link", name="miou_by_stops").click()
            for name in names:
                expect(page.get_by_text(f"{name} (miou_by_stops)")).to_be_visible()
            look(page, "darkness")
        finally:
            server.terminate()
