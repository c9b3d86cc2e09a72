from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from support import scenes

from tapetum.data.dataset import Instance
from tapetum.data.looks import Look
from tapetum.data.mask import Mask
from tapetum.workflow.budget import share_out
from tapetum.workflow.defaults import default_parameters
from tapetum.workflow.profile import Profile
from tapetum.workflow.proportion import in_proportion
from tapetum.workflow.validation import SettingError, validate

KINDS = {"instances": "instances", "masks": "masks", "night": "photos"}


def profile_for(datasets):
    return validate(Profile, default_parameters(datasets, "small", None))


@pytest.mark.parametrize("given", list(product([False, True], repeat=3))[1:])
def test_each_option_turns_on_its_models(given):
    instances, masks, night = given
    profile = profile_for(
        {n: scenes(k) for (n, k), on in zip(KINDS.items(), given, strict=True) if on}
    )
    expected = {
        "darkener": night and (instances or masks),
        "enhancer": night and (instances or not masks),
        "htc": instances,
        "nightformer": masks,
    }
    assert set(profile.models) == {name for name, on in expected.items() if on}
    if instances:
        assert bool(profile.recipe("htc").network.enhancer) == night


def test_real_night_is_scored_whole_and_never_trained_on():
    profile = profile_for({"masks": scenes("masks"), "night_val": scenes("masks")})
    model = profile.models["nightformer"]
    assert (list(model.train_on), model.score_on) == (["masks"], ("masks", "night_val"))
    assert profile.datasets["night_val"].hold_out == 0


def test_scale_and_cap_suit_the_objects():
    mask = Mask.from_patch(np.ones((128, 128), bool), 0, 0, (192, 192))
    crowded = (Instance(0, mask, mask.bounds),) * 400
    dataset = scenes("instances").map(lambda sample: replace(sample, instances=crowded))
    network = profile_for({"instances": dataset}).recipe("htc").network
    assert network.scale < 0.5 and network.detections >= 400


@pytest.mark.parametrize("seconds", [60, 1800, 86400])
def test_step_counts_fill_the_time(seconds):
    profile = profile_for({name: scenes(kind) for name, kind in KINDS.items()})
    costs = {"darkener": 0.03, "enhancer": 0.01, "htc": 0.3, "nightformer": 0.15}
    steps = share_out(profile, costs, seconds)
    assert sum(steps[name] * costs[name] for name in costs) == pytest.approx(seconds, rel=0.02)
    assert steps["htc"] * 0.3 > steps["nightformer"] * 0.15 > steps["darkener"] * 0.03
    assert steps["enhancer"] <= profile.recipe("enhancer").training.steps


def test_a_survey_is_scored_and_darkened_in_proportion_to_its_training():
    size = 3648, 5472
    mask = Mask.from_patch(np.ones((30, 30), bool), 0, 0, size)
    changes = {
        "size": size,
        "instances": (Instance(0, mask, mask.bounds),),
        "look": Look(size, None, None),
    }
    photo = replace(scenes("instances").train[0], **changes)
    survey = replace(scenes("instances"), train=(photo,) * 320, val=(photo,) * 80)
    datasets = {"instances": survey, "night": scenes("photos")}
    parameters, kept = default_parameters(datasets, "small", None), []
    for steps in (10_000, 20_000):
        parameters["models"]["htc"]["training"] = {"steps": steps}
        entries = in_proportion(parameters, datasets)["datasets"]
        kept.append(
            [entries["instances"]["keep"]["val"], entries["instances_dark"]["keep"]["train"]]
        )
    assert entries["instances"]["tile"] == 1024 and "train" not in entries["instances"]["keep"]
    assert np.divide(kept[1], kept[0]) == pytest.approx(2, abs=0.01)


def test_night_photos_are_labelled_for_nightformer_and_never_scored():
    datasets = {"masks": scenes("masks"), "masks_2": scenes("masks"), "night": scenes("photos")}
    profile = profile_for(datasets)
    assert "night_labelled" in profile.recipe("nightformer").train_on
    assert profile.learned_by("nightformer") == {"masks", "masks_2", "night"}
    untaught = validate(Profile, default_parameters(datasets, "tiny", None))
    assert "night" in untaught.learned_by("nightformer")  # through the darkener
    assert profile.labels_of("night_labelled") == ("masks", "masks_2")
    assert "night_labelled" not in default_parameters(datasets, "tiny", None)["datasets"]

    parameters = default_parameters(datasets, "small", None)
    parameters["models"]["nightformer"]["score_on"].append("night_labelled")
    with pytest.raises(SettingError, match="score_on` cannot be `night_labelled`"):
        validate(Profile, parameters)


def test_large_night_photos_stay_whole_like_the_days():
    def large(sample):
        return replace(sample, size=(3000, 4000))

    datasets = {"masks": scenes("masks").map(large), "night": scenes("photos").map(large)}
    entries = profile_for(datasets).datasets
    assert entries["night"].tile == entries["masks"].tile > 2000
