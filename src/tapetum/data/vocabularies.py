"""The classes of public datasets whose label pictures do not name them."""

from tapetum.core.classes import Category

CITYSCAPES = {
    "road": 7,
    "sidewalk": 8,
    "building": 11,
    "wall": 12,
    "fence": 13,
    "pole": 17,
    "traffic light": 19,
    "traffic sign": 20,
    "vegetation": 21,
    "terrain": 22,
    "sky": 23,
    "person": 24,
    "rider": 25,
    "car": 26,
    "truck": 27,
    "bus": 28,
    "train": 31,
    "motorcycle": 32,
    "bicycle": 33,
}
CAMVID_NAMES = "sky building pole road pavement tree sign fence car pedestrian bicyclist"
IDS = tuple(Category(number, name) for name, number in CITYSCAPES.items())
TRAIN_IDS = tuple(Category(*each) for each in enumerate(CITYSCAPES))
CAMVID = tuple(Category(*each) for each in enumerate(CAMVID_NAMES.split()))
ISAID_COLOURS = {  # in the devkit's order. Its label files number the classes in three ways
    "ship": (0, 0, 63),
    "storage_tank": (0, 63, 63),
    "baseball_diamond": (0, 63, 0),
    "tennis_court": (0, 63, 127),
    "basketball_court": (0, 63, 191),
    "ground_track_field": (0, 63, 255),
    "bridge": (0, 127, 63),
    "large_vehicle": (0, 127, 127),
    "small_vehicle": (0, 0, 127),
    "helicopter": (0, 0, 191),
    "swimming_pool": (0, 0, 255),
    "roundabout": (0, 191, 127),
    "soccer_ball_field": (0, 127, 191),
    "plane": (0, 127, 255),
    "harbor": (0, 100, 155),
}
