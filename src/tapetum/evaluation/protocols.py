"""The rules by which AP is taken."""

from typing import Literal, NamedTuple

ProtocolName = Literal["coco", "isaid"]


class Protocol(NamedTuple):
    most: int  # detections for each picture
    bands: tuple[int, int, int] = (0, 32, 96)  # the sides from which small, medium and large start


PROTOCOLS: dict[ProtocolName, Protocol] = {
    "coco": Protocol(100),
    "isaid": Protocol(1000, (10, 144, 512)),
}
