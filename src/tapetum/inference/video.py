"""Read and write video a frame at a time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import av
import numpy as np

from tapetum.core.errors import UserError
from tapetum.core.progress import progress
from tapetum.data.limits import check_pixels

# Other containers, such as playlists, can point to other files and hosts.
READING = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf", "protocol_whitelist": "file"}
BT709 = 1  # FFmpeg's number for it


class Frame(NamedTuple):
    pixels: np.ndarray  # (H, W, 3) uint8, upright
    time: Fraction  # seconds since the first


class Video:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._blamed():
            self.file = av.open(str(path.absolute()), options=READING, metadata_errors="ignore")
        if not (self.file.streams.video and self.file.streams.video[0].codec_context):
            raise UserError(f"{path} holds no video that can be decoded. Replace or remove it.")
        self.stream, self.damage = self.file.streams.video[0], ""
        self.rate = self.stream.guessed_rate or self.stream.average_rate or Fraction(25)
        self.aspect = self.stream.sample_aspect_ratio or Fraction(1)  # of a pixel
        check_pixels(path, (self.stream.height, self.stream.width))

    def frames(self) -> Iterator[Frame]:
        """Each keeps its own time, since phones vary their rate. Afterwards, see `damage`."""
        start, last, seconds = None, None, (self.file.duration or 0) / av.time_base
        with self._blamed(), self.file:
            for frame in progress(
                self._decoded(), "frames", total=self.stream.frames or None, leave=False
            ):
                time = None if frame.pts is None else frame.pts * (frame.time_base or 1)
                if time is None or (last is not None and time <= last):
                    time = Fraction(0) if last is None else last + 1 / self.rate
                start, last = time if start is None else start, time
                pixels = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                yield Frame(np.ascontiguousarray(pixels), Fraction(time - start))
        if last is None or start is None:
            raise UserError(f"{self.path} holds no frames. Replace or remove it.")
        if (length := float(last - start + 1 / self.rate)) < 0.9 * seconds - 0.3:
            self.damage = f"ends after {length:.1f} of its {seconds:.1f} seconds"

    def _decoded(self) -> Iterator[Any]:
        for packet in self.file.demux(self.stream):
            try:
                yield from packet.decode()
            except av.InvalidDataError:
                self.damage = "has damaged frames"

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        try:
            yield
        except av.FFmpegError as error:
            raise UserError(f"Cannot read {self.path} ({error.strerror}). Replace it.") from error


@contextmanager
def filming(path: Path, like: Video) -> Iterator[Callable[[Frame], None]]:
    """Yield a function that adds a frame to an H.264 file, in the colours of BT.709."""
    rate = like.rate
    tick = Fraction(1, rate.numerator * max(1, 90_000 // rate.numerator))
    with av.open(str(path), "w", "mp4") as file:
        stream: Any = file.add_stream("h264", rate, {"preset": "veryfast", "crf": "18"})
        stream.time_base = stream.codec_context.time_base = tick
        context = stream.codec_context
        context.sample_aspect_ratio = like.aspect
        context.colorspace = context.color_primaries = context.color_trc = BT709

        def add(frame: Frame) -> None:
            if not frame.time:
                stream.height, stream.width = height, width = frame.pixels.shape[:2]
                stream.pix_fmt = "yuv444p" if height % 2 or width % 2 else "yuv420p"
            picture = av.VideoFrame.from_ndarray(frame.pixels, "rgb24")
            picture = picture.reformat(
                format=stream.pix_fmt, dst_colorspace="ITU709", dst_color_range="MPEG"
            )
            picture.pts, picture.time_base = round(frame.time / tick), tick
            mux(stream.encode(picture))

        def mux(packets: list[Any]) -> None:
            for packet in packets:
                packet.duration = packet.duration or round(1 / rate / tick)
                file.mux(packet)

        yield add
        mux(stream.encode())
