import json
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image
from support import terrain, tiny_trainer

from tapetum.inference.files import predict_files
from tapetum.inference.outputs import Options
from tapetum.inference.predictor import Predictor

RATE = Fraction(30000, 1001)


def write_video(path, size=(48, 64), count=6):
    path.parent.mkdir(exist_ok=True)
    with av.open(path, "w") as file:
        stream = file.add_stream("ffv1" if path.suffix == ".avi" else "mpeg4", RATE)
        stream.height, stream.width = size
        for seed in range(count):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(terrain(*size, seed), "rgb24")))
        file.mux(stream.encode())
    return path


def frames(path):
    with av.open(path) as file:
        pictures = [frame.to_ndarray(format="rgb24") for frame in file.decode(video=0)]
        return pictures, file.streams.video[0].average_rate


def predict(kind, path, out):
    predictor = Predictor(tiny_trainer(kind).model)
    return predictor, predict_files(predictor, [path], out, Options(0)).failures


@pytest.mark.parametrize(("name", "size"), [("a.MP4", (48, 64)), ("a.avi", (47, 65))])
def test_an_enhanced_video_keeps_its_frames_size_and_rate(tmp_path, name, size):
    video = write_video(tmp_path / "in" / name, size)
    predictor, _ = predict("enhancer", video, tmp_path / "out")
    pictures, rate = frames(tmp_path / "out/a.mp4")
    assert rate == RATE
    for before, after in zip(frames(video)[0], pictures, strict=True):
        assert abs(predictor.predict(before).pixels - after.astype(int)).mean() < 4


@pytest.mark.parametrize("kind", ["htc", "nightformer"])
def test_each_frame_gets_its_results(tmp_path, kind):
    video = write_video(tmp_path / "in/a.mp4")
    predictor, _ = predict(kind, video.parent, tmp_path / "out")
    lines = list(map(json.loads, (tmp_path / "out/a.jsonl").read_text().splitlines()))
    assert [line["time"] for line in lines] == pytest.approx([n / RATE for n in range(6)], abs=1e-5)
    assert len(frames(tmp_path / "out/a.overlay.mp4")[0]) == 6
    last = predictor.predict(frames(video)[0][4:], 0)[1]
    if kind == "htc":
        assert [each["score"] for each in lines[5]["objects"]] == [x.score for x in last.instances]
    else:
        assert np.array_equal(Image.open(tmp_path / "out/a.frames/000005.png"), last.labels)


@pytest.mark.parametrize("text", ["broken", "ffconcat version 1.0\nfile b.avi\n"])
def test_a_file_that_is_no_video_is_named_and_leaves_nothing(tmp_path, text):
    write_video(tmp_path / "in/b.avi")
    (tmp_path / "in/a.mp4").write_text(text)
    _, (failure,) = predict("enhancer", tmp_path / "in", tmp_path / "out")
    assert "a.mp4" in failure and [f.name for f in (tmp_path / "out").glob("*.mp4")] == ["b.mp4"]


def test_a_video_that_is_cut_short_is_named_and_its_frames_are_kept(tmp_path):
    video = write_video(tmp_path / "in/a.mkv", count=60)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    _, (failure,) = predict("enhancer", video, tmp_path / "out")
    assert "a.mkv ends after" in failure and 10 < len(frames(tmp_path / "out/a.mp4")[0]) < 60
