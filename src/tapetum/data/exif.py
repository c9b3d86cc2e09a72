"""Where and when a photo was taken. A tag that is absent or malformed reads as None."""

import math
import re
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

MALFORMED = (LookupError, TypeError, ValueError, ArithmeticError)
FILM_WIDTH = 36  # millimetres


class Capture(NamedTuple):
    place: tuple[float, float] | None = None  # longitude and latitude, in WGS84
    altitude: float | None = None  # metres above the sea
    time: datetime | None = None  # by the camera's clock
    footprint: float | None = None  # metres of ground along the long side, if seen from above


def capture_of(image: Image.Image) -> Capture:
    exif = image.getexif()
    gps, details = exif.get_ifd(IFD.GPSInfo), exif.get_ifd(IFD.Exif)
    place = altitude = time = footprint = None
    with suppress(*MALFORMED):
        east = _degrees(gps[GPS.GPSLongitude], gps[GPS.GPSLongitudeRef] == "W")
        north = _degrees(gps[GPS.GPSLatitude], gps[GPS.GPSLatitudeRef] == "S")
        if abs(east) <= 180 and abs(north) <= 90 and (east or north):  # zeros mean no fix
            place = east, north
    with suppress(*MALFORMED):
        is_below = gps.get(GPS.GPSAltitudeRef) in {1, b"\x01"}
        metres = float(gps[GPS.GPSAltitude]) * (-1 if is_below else 1)
        altitude = metres if math.isfinite(metres) else None
    with suppress(*MALFORMED):
        stamp = details.get(Base.DateTimeOriginal) or exif.get(Base.DateTimeOriginal)
        time = datetime.strptime(str(stamp or exif[Base.DateTime])[:19], "%Y:%m:%d %H:%M:%S")
    with suppress(*MALFORMED):  # as drones record their height above the start
        height = re.findall(rb"RelativeAltitude[=\"'>]+([-+\d.]+)", image.info["xmp"])[0]
        footprint = abs(float(height)) * FILM_WIDTH / details[Base.FocalLengthIn35mmFilm]
    return Capture(place, altitude, time, footprint)


def _degrees(parts: tuple[float, ...], is_negative: bool) -> float:
    return sum(float(part) / 60**n for n, part in enumerate(parts)) * (-1 if is_negative else 1)
