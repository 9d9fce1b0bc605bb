import math

import numpy as np
import pytest
from PIL import Image

from scenarios import limits
from scenarios.load import load_floor

FREE, UNKNOWN, WALL = 254, 205, 0


def blank(width_m, height_m):
    return np.full((height_m * 10, width_m * 10), FREE)


def rows(desk, file, diameter_m=0.8, **keys):
    return load_floor(desk.scenario(floor={"file": file, **keys}, fleet={"diameter_m": diameter_m})).floor.rows


def test_a_cell_is_free_where_a_round_robot_fits(desk):
    pixels = blank(5, 1)
    pixels[4, 4], pixels[4, 14], pixels[1, 31] = WALL, UNKNOWN, WALL  # the last is 0.42 m from its cell's centre
    pixels[0, 45] = WALL  # 0.4 m
    pixels[:, 20:30] = UNKNOWN
    assert rows(desk, desk.ros("map", pixels)) == ("###..",)
    assert rows(desk, "map.yaml", diameter_m=0.84) == ("###.#",)


def test_no_lane_leads_through_a_fence_between_two_cells(desk):
    pixels = blank(4, 2)
    pixels[:, 20] = WALL
    assert rows(desk, desk.ros("map", pixels)) == ("..#.", "..#.")
    assert rows(desk, desk.ros("map", pixels.T)) == ("..", "..", "##", "..")


@pytest.mark.parametrize("seed", range(12))
def test_against_plain_geometry(desk, seed):
    """Free cells and the lanes between them are clear, and a cell with nothing in it is free."""
    random = np.random.default_rng(seed)
    height, width = random.integers(40, 90, 2)
    pixel_m, cell_m = random.choice([0.03, 0.05, 0.1]), random.uniform(0.3, 0.7)
    radius = cell_m * random.uniform(0.25, 0.5)
    walls = random.random((height, width)) < 0.3 * (pixel_m / cell_m) ** 2
    file = desk.ros("map", np.where(walls, WALL, FREE), resolution=pixel_m)
    free = np.array([list(row) for row in rows(desk, file, float(2 * radius), cell_m=float(cell_m))])[::-1] == "."
    up, across = np.nonzero(np.pad(walls[::-1], 1, constant_values=True))

    def gaps(x0, y0, x1, y1):  # from a box to each blocked pixel
        dx = np.maximum(np.maximum((across - 1) * pixel_m - x1, x0 - across * pixel_m), 0)
        return dx, np.maximum(np.maximum((up - 1) * pixel_m - y1, y0 - up * pixel_m), 0)

    assert free.any()
    for (y, x), is_free in np.ndenumerate(free):
        x_m, y_m = (x + 0.5) * cell_m, (y + 0.5) * cell_m
        on_map = x_m < width * pixel_m and y_m < height * pixel_m
        if is_free:
            assert on_map
            for dx, dy in ((0, 0), (1, 0), (0, 1)):
                if free[y + dy : y + dy + 1, x + dx : x + dx + 1].any():
                    assert np.hypot(*gaps(x_m, y_m, x_m + dx * cell_m, y_m + dy * cell_m)).min() >= radius - 1e-6
        elif on_map:
            assert np.maximum(*gaps(x_m, y_m, x_m, y_m)).min() < cell_m / 2


def test_images_of_every_kind(desk):
    grey = blank(3, 1).astype(np.uint8)
    grey[:, :10] = UNKNOWN
    clear = np.dstack([grey * 0 + 255] * 3 + [np.where(grey == FREE, 255, 0).astype(np.uint8)])
    files = [
        desk.ros("negated", 255 - grey, negate="true"),
        desk.ros("colour", Image.fromarray(grey).convert("RGB"), "png", resolution="1e-1"),
        desk.ros("palette", Image.fromarray(grey).convert("P"), "bmp", mode="Scale"),
        desk.ros("deep", Image.fromarray(grey.astype(np.uint16) * 257), "png"),
        desk.ros("deep-pgm", Image.fromarray(grey.astype(np.uint16) * 257)),
        desk.ros("bits", Image.fromarray(grey == FREE), "png"),
        desk.ros("transparent", Image.fromarray(clear), "png"),
        desk.ros("raw", np.where(grey == FREE, 0, 255), mode="raw"),
    ]
    assert {file: rows(desk, file) for file in files} == dict.fromkeys(files, ("#..",))


def test_the_files_threshold_decides_about_grey_and_the_user_is_told(desk):
    scenario = load_floor(desk.folder / desk.ros("map", blank(2, 1) * 0 + UNKNOWN, free_thresh=0.25))
    assert scenario.floor.rows == ("..",)
    assert "Grey 205 is free space" in scenario.notes[0]


def test_stations_and_zones_in_metres(desk):
    stations = [{"name": "A", "kind": "pick", "at_m": [-9.9, 20.1]}, {"name": "Z", "kind": "drop", "at_m": [-6, 22]}]
    zones = [{"rect_m": [-9, 21, -7, 22]}, {"rect_m": [-8.9, 23.5, -7.9, 22.9], "closed": [[0, 9]]}]
    file = desk.ros("map", blank(5, 3), origin=[-10, 20, 0])
    scenario = desk.load(floor={"file": file}, stations=stations, zones=zones)
    assert scenario.floor.rows == ("....D", ".....", "P....")
    assert [zone.rect for zone in scenario.spec.zones] == [[1, 1, 2, 1], [1, 0, 2, 0]]
    assert scenario.to_metres(0, 2) == (-9.5, 20.5)


def test_a_turned_map(desk):
    """A quarter turn anticlockwise: the image's bottom edge runs north from the origin."""
    stations = [{"name": "A", "kind": "pick", "at_m": [9.5, 0.5]}, {"name": "Z", "kind": "drop", "at_m": [8.5, 3.5]}]
    file = desk.ros("map", blank(4, 2), origin=[10, 0, math.pi / 2])
    scenario = desk.load(floor={"file": file}, stations=stations, zones=[{"rect_m": [9, 2, 10, 4]}])
    assert scenario.floor.rows == ("...D", "P...")
    assert scenario.spec.zones[0].rect == [2, 1, 3, 1]
    assert scenario.to_metres(3, 0) == (8.5, 3.5)


def test_a_mask_is_placed_by_its_own_origin_and_resolution(desk):
    file = desk.ros("map", blank(5, 3), origin=[-1, -1, 0])
    coarse = desk.ros("coarse", [[WALL, FREE], [FREE, UNKNOWN]], resolution=1.5, origin=[0, -1, 0])
    assert rows(desk, file, keepout=coarse) == (".XX..", ".XX..", ".....")
    speck = desk.ros("speck", [[WALL]], resolution=0.01, origin=[0.99, 0, 0])
    assert rows(desk, file, keepout=speck) == (".....", ".X...", ".....")
    turned = desk.ros("turned", [[WALL] * 9], resolution=1, origin=[4, 0, math.pi / 2])
    assert rows(desk, file, keepout=turned) == ("....X", "....X", ".....")
    far = desk.ros("far", [[WALL]], origin=[-50, 0, 0])
    assert "restricts no drivable cell" in load_floor(desk.scenario(floor={"file": file, "keepout": far})).notes[0]


def test_the_walls_that_a_mask_repeats_are_no_zone(desk):
    pixels = blank(3, 1)
    pixels[0] = WALL
    file = desk.ros("map", pixels)
    pixels[9, 29] = WALL
    assert rows(desk, file, keepout=desk.ros("mask", pixels)) == ("..X",)


def test_a_mask_on_a_drawn_floor(desk):
    mask = desk.ros("mask", [[WALL]], origin=[11, 0, 0])
    assert desk.load(floor={"map": "P.D\n...", "origin_m": [10, 0], "keepout": mask}).floor.rows == ("P.D", ".X.")
    covered = {"map": "P.D", "origin_m": [9, 0], "keepout": mask}
    assert "floor.keepout: it covers the drop station at [2, 0]" in desk.refusal(floor=covered)


def test_bad_maps(desk, monkeypatch):
    def refusal(keys=None, **about):
        return desk.refusal(floor={"file": desk.ros("map", blank(3, 1), **about), **(keys or {})})

    assert refusal(resolution=None) == "map.yaml: resolution: a ROS map needs this"
    assert refusal(resolution=0).startswith("map.yaml: resolution: should be greater")
    assert refusal(origin="[0, .nan, 0]").startswith("map.yaml: origin[2]: should be a valid number")
    assert refusal(origin="[0, 0").startswith("map.yaml: line 4: not valid YAML")
    assert refusal(image="gone.pgm").startswith("gone.pgm: cannot be read")
    assert refusal(image="map.yaml") == "map.yaml: not a PGM, PNG, BMP or JPEG image"
    assert refusal(image=desk.write("cut.pgm", b"P5 30 10 255 abc")).startswith("cut.pgm: ")
    assert "a robot of 0.8 m fits nowhere" in refusal(negate=1)
    assert "limit of 4,000,000 cells at 0.0005 m a cell" in refusal({"cell_m": 0.0005})
    assert "floor.legend: this does not apply" in refusal({"legend": {}})
    assert "Name the map's YAML file" in desk.refusal(floor={"file": "map.pgm"})
    for side in (9_000, 90_000):  # refused by its header alone
        assert "limit of 80,000,000 pixels" in refusal(image=desk.write("big.pgm", f"P5 {side} {side} 255 "))
    monkeypatch.setattr(limits, "PIXELS", 299)
    assert "limit of 299 pixels" in refusal(suffix="png")
