"""Which pictures may show the same ground. Each function gives (L, 2) pairs of their places."""

import re
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from scipy import fft
from scipy.signal.windows import tukey
from scipy.spatial import KDTree

from tapetum.data.dataset import Sample
from tapetum.data.looks import THUMBNAIL

EARTH = 6_371_000  # metres
STEPS_IN_VIEW = 5  # a survey with 80% overlap sees the same ground from this many steps away
REACH = 5, 300  # metres: the bounds of that guess
MOST_NEIGHBOURS = 200
SECONDS = 10  # between frames that show much the same
COMPARISONS = 100_000  # of thumbnails: all pairs of 450, and for more the nearest by name
ALIKE = 0.24  # the peak of a phase correlation; unrelated pictures stay under about 0.17
ALIKE_IN_TURN = 0.18  # for neighbours by name

Links = np.ndarray


def natural(name: str) -> list[str | int]:
    """Text and numbers in turn, so that frame 9 comes before frame 10."""
    return [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]


def by_folder(samples: Sequence[Sample]) -> Links:
    return _equal(sample.name.rpartition("/")[0] for sample in samples)


def by_name(samples: Sequence[Sample]) -> Links:
    """Names that agree up to their first number, as the tiles of a scene or a drive's frames do."""
    parts = (sample.name.rpartition("/") for sample in samples)
    return _equal((folder, *natural(file)[:2]) for folder, _, file in parts)


def by_scene(samples: Sequence[Sample]) -> Links:
    """Names that differ only in a tile's coordinates at their end."""
    return _equal(re.sub(r"([-_]\d+){2,}\.\w+$", "", sample.name) for sample in samples)


def by_original(samples: Sequence[Sample]) -> Links:
    """Roboflow's turned and flipped copies of one picture."""
    return _equal(re.sub(r"\.rf\.\w+\.\w+$", "", sample.name) for sample in samples)


def positions(samples: Sequence[Sample]) -> np.ndarray:
    """(N, 3) metres from the Earth's centre, or NaN."""
    places = [(s.look and s.look.capture.place) or (np.nan, np.nan) for s in samples]
    east, north = np.radians(places).T
    across = np.cos(north)
    return EARTH * np.column_stack([across * np.cos(east), across * np.sin(east), np.sin(north)])


def by_place(samples: Sequence[Sample]) -> Links:
    """Nearer than a footprint. Where photos do not tell theirs, their spacing suggests it."""
    points = positions(samples)
    known = np.flatnonzero(np.isfinite(points[:, 0]))
    if len(known) < 2:
        return _links([])
    nearest = range(1, min(MOST_NEIGHBOURS, len(known)) + 1)
    distances, others = KDTree(points[known]).query(points[known], list(nearest))
    guess = np.clip(STEPS_IN_VIEW * np.median(distances[:, 1]), *REACH)
    looks = (samples[place].look for place in known.tolist())
    reach = np.array([(look and look.capture.footprint) or guess for look in looks])
    rows, columns = np.nonzero(distances < (reach[:, None] + reach[others]) / 2)
    return np.column_stack([known[rows], known[others[rows, columns]]])


def by_time(samples: Sequence[Sample]) -> Links:
    """Photos with no position that were taken within seconds of each other."""
    captures = {place: s.look.capture for place, s in enumerate(samples) if s.look}
    timed = sorted((c.time, place) for place, c in captures.items() if c.time and not c.place)
    if not timed or timed[0][0] == timed[-1][0]:  # a clock that stands still tells nothing
        return _links([])
    return _links(
        (place, other)
        for start, (time, place) in enumerate(timed)
        for later, other in timed[start + 1 : start + 30]
        if (later - time).total_seconds() <= SECONDS
    )


def by_likeness(samples: Sequence[Sample]) -> Links:
    """Thumbnails that agree after a shift, and perhaps the half turn between a survey's lines."""
    thumbnails = {n: s.look.thumbnail for n, s in enumerate(samples) if s.look}
    places, found = np.array(list(thumbnails)), []
    span = len(places) if len(places) ** 2 <= 2 * COMPARISONS else COMPARISONS // len(places) + 1
    window = np.outer(*[tukey(THUMBNAIL, 0.3)] * 2).astype(np.float32)
    for first in range(0, len(places), 1024):
        greys = np.array([thumbnails[n] for n in places[first : first + 1024 + span]], np.float32)
        phases = fft.rfft2((greys - greys.mean((1, 2), keepdims=True)) * window)
        phases /= abs(phases) + 1
        for step in range(1, min(span + 1, len(phases))):
            ours, theirs = phases[:-step][:1024], phases[step:][:1024]
            peaks = fft.irfft2(np.stack([ours * theirs.conj(), ours * theirs])).max((0, 2, 3))
            is_alike = peaks > (ALIKE_IN_TURN if step <= 2 else ALIKE)
            found += [(n, n + step) for n in (first + np.flatnonzero(is_alike)).tolist()]
    return places[_links(found)] if found else _links([])


def _equal(keys: Iterable[Hashable]) -> Links:
    firsts: dict[Hashable, int] = {}
    return _links((firsts.setdefault(key, place), place) for place, key in enumerate(keys))


def _links(pairs: Iterable[tuple[int, int]]) -> Links:
    return np.array(list(pairs), int).reshape(-1, 2)
