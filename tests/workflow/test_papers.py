"""The papers' profiles against the papers, and their tables."""

import io
from pathlib import Path

import pandas as pd
import pytest

from tapetum.workflow.configuration import load_profile
from tapetum.workflow.tables.cells import cells, paper
from tapetum.workflow.tables.charts import chart
from tapetum.workflow.tables.settings import Result, TableEntry
from tapetum.workflow.tables.text import as_csv, as_markdown


@pytest.fixture(autouse=True)
def in_the_checkout(monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])


def unrun(profile, name):
    table = load_profile(profile).tables[name]
    return cells(table, {result.model: [] for result in table.results}, [])


def test_the_published_figures():
    aerial, night, ablations = (paper(name)["rows"] for name in ("aerial", "night", "ablations"))
    assert (len(aerial), len(night), len(ablations)) == (8, 12, 9)
    for index, kind in enumerate(("box", "mask")):
        a2, a3 = (aerial[row + index]["figures"][f"{kind} AP"] for row in (2, 4))
        assert a3 - a2 == pytest.approx(0.9)
        assert all(
            r["figures"][f"{kind} AP50"] >= r["figures"][f"{kind} AP75"] for r in aerial[index::2]
        )
    swin = night[-1]["figures"]
    assert list(ablations[-1]["figures"].values()) == [swin["N1"], swin["N6"]] == [63.5, 55.4]


@pytest.mark.parametrize(
    ("profile", "name", "ours", "models"),
    [
        ("paper", "aerial", "A", 3),
        ("paper", "night", "NightFormer", 10),
        ("ablations", "ablations", "", 18),
    ],
)
def test_every_published_result_of_ours_has_an_experiment(profile, name, ours, models):
    frame = unrun(profile, name)
    published = frame[frame.published.notna() & frame.row.str.startswith(ours)]
    assert published.model.notna().all() and published.model.nunique() == models
    assert frame.ours.isna().all()


def test_each_ablation_has_the_switches_that_its_row_names():
    profile = load_profile("ablations")
    for result in profile.tables["ablations"].results:
        network = profile.recipe(result.model).network
        levels = " ".join(map(str, network.fusion_levels))
        assert result.row == f"{network.texture}, {network.matching}, {levels}"
        assert ("bdd100k" in profile.models[result.model].train_on) == (
            result.column != "NightCity"
        )
    for name, setting in {"prototypes": "prototypes", "points": "reliable_points"}.items():
        for result in profile.tables[name].results:
            assert result.row[4:] == str(getattr(profile.recipe(result.model).network, setting))


def test_the_paper_profile_keeps_to_the_papers():
    profile = load_profile("paper")
    recipes = {name: profile.recipe(name) for name in profile.models}
    assert not any(
        recipe.augmentation.camera or recipe.augmentation.focus for recipe in recipes.values()
    )
    switches = {
        name: (bool(recipe.network.enhancer), recipe.network.residual_masks, *recipe.train_on)
        for name, recipe in recipes.items()
        if recipe.kind == "htc"
    }
    assert switches == {
        "htc_clear": (False, False, "isaid"),
        "htc_dark": (False, False, "isaid_dark"),
        "htc_enhancer": (True, False, "isaid_dark"),
        "htc_residual": (False, True, "isaid_dark"),
        "htc_proposed": (True, True, "isaid_dark"),
    }
    htc, swin = recipes["htc_proposed"].training, recipes["swin_bdd"].training
    assert [round(point * 11, 2) for point in htc.tenths] == [4, 8, 10]
    assert (htc.steps, htc.batch, htc.rate, round(htc.warmup * htc.steps, -1)) == (
        11 * 18_528,
        1,
        0.0031,
        500,
    )
    assert (swin.steps, swin.batch, swin.rate, swin.tenths) == (80_000, 16, 1e-4, (0.75,))
    assert swin == load_profile("ablations").recipe("bdd_full").training


def scored(miou):
    return {
        "dataset": "d",
        "miou": miou,
        "parameters": 2_500_000,
        "by_class": {"$a^": {"iou": miou}},
    }


def test_seeds_give_a_mean_and_a_spread_and_names_stay_text():
    results = (Result("=1+1 | <b>", "a", "d"), Result("unrun", "b", "d"))
    table = TableEntry("Title", {"mIoU": "miou"}, results, chart="classes")
    seeds = {"a": [scored(0.5), scored(0.6), scored(0.7)], "b": []}
    frame = cells(table, seeds, ["d"])
    markdown = " ".join(as_markdown(table, frame, seeds).split())
    assert (
        r"| =1+1 \| &lt;b&gt; | ours | 2.5 | 60.0 ± 10.0 (3) | | unrun | ours | | missing |"
        in markdown
    )
    assert "mIoU †" in markdown
    assert pd.read_csv(io.StringIO(as_csv(frame))).row[0] == "'=1+1 | <b>"
    assert chart(table, frame, seeds).tobytes() != chart(table, frame, seeds | {"a": []}).tobytes()
