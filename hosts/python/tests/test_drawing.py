"""Plans from DXF, drawn in the ways that people draw them."""

import itertools
import math
import os
import random
from pathlib import Path

import ezdxf
import pytest
import shapely
from shapely import box

import teem


def corners(shape):
    return shape.exterior.coords[:-1]


def drawn(draw, units=6, **keywords):
    """Saves a drawing and reads it. `units` is DXF's code: 6 is metres, and 4 is millimetres."""
    document = ezdxf.new(units=units)
    draw(document, document.modelspace())
    document.saveas("plan.dxf")
    return teem.Drawing("plan.dxf", **keywords)


def outline(space, shape, layer="A"):
    return space.add_lwpolyline(corners(shape), close=True, dxfattribs={"layer": layer})


def assert_same(shapes, expected, tolerance=1e-6):
    assert shapely.hausdorff_distance(shapely.union_all(shapes), expected) <= tolerance
    assert shapely.union_all(shapes).area == pytest.approx(
        expected.area, abs=expected.length * tolerance
    )


@pytest.mark.parametrize(("units", "metres"), [(6, 1), (4, 0.001), (1, 0.0254), (2, 0.3048)])
def test_shapes_are_in_metres(units, metres):
    plan = drawn(lambda _, space: outline(space, box(0, 0, 10 / metres, 4 / metres)), units)
    assert_same(plan.areas("a"), box(0, 0, 10, 4))


def test_units_are_never_guessed():
    with pytest.raises(teem.LoadError, match=r"plan\.dxf.*give `units`"):
        drawn(lambda _, space: outline(space, box(0, 0, 500, 300)), units=0)
    assert_same(teem.Drawing("plan.dxf", units="cm").areas("A"), box(0, 0, 5, 3))


def test_an_old_file_has_no_units():
    document = ezdxf.new("R12")
    document.modelspace().add_polyline2d(corners(box(0, 0, 5, 3)), close=True)
    document.saveas("old.dxf")
    with pytest.raises(teem.LoadError, match="give `units`"):
        teem.Drawing("old.dxf")
    assert_same(teem.Drawing("old.dxf", units="m").areas("0"), box(0, 0, 5, 3))


def test_a_site_in_a_national_grid_keeps_its_millimetres():
    x = 512_345_678
    y = 5_412_345_678
    site = box(x + 1, y + 2, x + 9001, y + 4002)
    plan = drawn(lambda _, space: outline(space, site), 4, origin=(x, y))
    assert_same(plan.areas("A"), box(0.001, 0.002, 9.001, 4.002))


def test_a_binary_file_is_as_a_text():
    document = ezdxf.new(units=6)
    outline(document.modelspace(), box(0, 0, 5, 3), "Büro")
    document.saveas("binary.dxf", fmt="bin")
    assert_same(teem.Drawing("binary.dxf").areas("BÜRO"), box(0, 0, 5, 3))


def test_loose_lines_that_miss_and_overshoot_enclose_a_room():
    def draw(_, space):
        for ends in [(0, 0), (8, 0)], [(8.0004, 0.0003), (8, 5.02)], [(0, 5), (8.01, 5)]:
            space.add_line(*ends)
        space.add_line((0, 0), (0, 4.9995))
        space.add_text("a room")

    assert_same(drawn(draw).areas("0"), box(0, 0, 8, 5), 0.001)


def test_a_gap_in_an_outline_is_an_error_that_says_where():
    points = [(0, 0), (8000, 0), (8000, 5000), (0, 5000), (0, 900)]
    plan = drawn(lambda _, space: space.add_lwpolyline(points), 4)
    with pytest.raises(teem.LoadError, match=r"plan\.dxf: layer 0: .* ends at \(0, (900|0)\)"):
        plan.areas("0")


def test_outlines_nest_as_holes_and_a_hatch_adds_nothing():
    def draw(_, space):
        for inset in 0, 2, 4:
            outline(space, box(inset, inset, 10 - inset, 10 - inset))
        space.add_circle((20, 5), 1, dxfattribs={"layer": "A"})
        hatch = space.add_hatch(dxfattribs={"layer": "A"})
        hatch.paths.add_polyline_path([(20, 4, 1), (20, 6, 1)])
        hatch.paths.add_polyline_path(corners(box(0, 0, 10, 10)))

    areas = drawn(draw).areas("A")
    assert [area.area for area in areas] == pytest.approx([64, 4, math.pi], abs=0.03)


def test_a_bulge_is_an_arc():
    points = [(0, 0, 0), (4, 0, 1), (4, 2, 0), (0, 2, 0)]
    plan = drawn(lambda _, space: space.add_lwpolyline(points, "xyb", close=True))
    assert_same(plan.areas("0"), box(0, 0, 4, 2) | shapely.Point(4, 1).buffer(1, 64), 0.005)


def test_blocks_are_turned_mirrored_and_repeated_on_their_references_layer():
    def draw(document, space):
        outline(document.blocks.new("pillar"), box(1, 0, 3, 1), "0")
        document.blocks.new("pair").add_blockref("pillar", (0, 0), {"rotation": 90})
        space.add_blockref("pair", (10, 0), {"layer": "A"})
        space.add_blockref("pillar", (0, 0), {"layer": "A", "xscale": -1})
        space.add_blockref("pillar", (0, 9), {"layer": "A"}).grid((1, 2), (0, 5))

    expected = [box(9, 1, 10, 3), box(-3, 0, -1, 1), box(1, 9, 3, 10), box(6, 9, 8, 10)]
    plan = drawn(draw)
    assert plan.layers == ["A"]
    assert_same(plan.areas("A"), shapely.union_all(expected))


def test_a_block_that_holds_itself_is_refused():
    def draw(document, space):
        document.blocks.new("loop").add_blockref("loop", (1, 0))
        space.add_blockref("loop", (0, 0))

    with pytest.raises(teem.LoadError, match=r"plan\.dxf"):
        drawn(draw)


def test_walls_that_meet_as_separate_lines_leave_only_the_door():
    def draw(_, space):
        outline(space, box(0, 0, 10, 6), "FLOOR")
        outline(space, box(2, 2, 3, 3), "PILLARS")
        space.add_line((5, 0), (5, 2), {"layer": "WALLS"})
        space.add_lwpolyline([(5, 3), (5, 6)], dxfattribs={"layer": "WALLS", "const_width": 0.4})

    floor = drawn(draw).floor("FLOOR", solids=["PILLARS"], lines="WALLS", thickness=0.2)
    walls = box(2, 2, 3, 3) | box(4.9, 0, 5.1, 2) | box(4.8, 3, 5.2, 6)
    assert_same([floor], box(0, 0, 10, 6) - walls)
    people = {"count": 10, "area": box(0, 0, 4, 6), "exits": box(9, 0, 10, 6)}
    results = teem.Simulation(teem.Scenario(level=floor, group=[people])).run(900)
    assert results.report["left"] == 10


def test_a_layer_that_is_not_there_is_an_error_that_lists_those_that_are():
    plan = drawn(lambda _, space: outline(space, box(0, 0, 1, 1), "Walls"))
    with pytest.raises(teem.ArgumentError, match="^solids: .*'Wals'.*'Walls'"):
        plan.floor("walls", solids="Wals")


def test_a_file_that_is_cut_short_or_no_drawing_is_refused():
    drawn(lambda _, space: [outline(space, box(x, 0, x + 1, 1)) for x in range(0, 80, 2)])
    whole = Path("plan.dxf").read_bytes()
    cut = whole[: whole.rindex(b"LWPOLYLINE") - 400]
    for content in cut, b"", b"AC1032\0\0\0\0\0" + bytes(range(256)):
        Path("bad.dxf").write_bytes(content)
        with pytest.raises(teem.LoadError, match=r"bad\.dxf"):
            teem.Drawing("bad.dxf", units="m")


def test_a_damaged_drawing_is_read_or_refused_with_its_name():
    def draw(document, space):
        block = document.blocks.new("PILLAR")
        block.add_circle((0, 0), 0.3)
        outline(space, box(0, 0, 12, 8))
        space.add_blockref("PILLAR", (3, 3), dxfattribs={"layer": "B"}).grid((2, 2), (2, 2))
        space.add_lwpolyline([(8, 1, 0, 0, 0.5), (10, 1), (10, 3)], dxfattribs={"layer": "C"})
        space.add_spline([(1, 7), (3, 6), (5, 7)], dxfattribs={"layer": "C"})
        space.add_ellipse((9, 6), (1, 0), 0.5, dxfattribs={"layer": "B"})
        space.add_hatch(dxfattribs={"layer": "B"}).paths.add_polyline_path(corners(box(6, 1, 7, 2)))

    drawn(draw)
    lines = Path("plan.dxf").read_text().split("\n")
    # Those of the blocks and the entities, which are all that we read ourselves.
    values = range(lines.index("BLOCKS") + 2, lines.index("OBJECTS"), 2)
    damage = ["0", "-1", "1e-9", "1e9", "1e308", "nan", "inf", "32767", "", "PILLAR", "LINE"]
    refusals = 0
    seeds = range(int(os.environ.get("TEEM_SEEDS", "200")))
    for seed in seeds:
        draws = random.Random(seed)
        damaged = lines.copy()
        for _ in range(3):
            damaged[draws.choice(values)] = draws.choice(damage)
        Path("bad.dxf").write_text("\n".join(damaged))
        try:
            assert teem.Drawing("bad.dxf").floor("A", solids="B", lines="C").is_valid, seed
        except teem.TeemError as error:
            refusals += 1
            assert "bad.dxf" in str(error), seed
    assert 0 < refusals < len(seeds)


def test_a_block_with_no_height_is_read():
    def draw(document, space):
        document.blocks.new("pillar").add_circle((0, 0), 1)
        document.blocks.new("pair").add_blockref("pillar", (1, 0), {"zscale": 7.25})
        space.add_blockref("pair", (10, 0), {"xscale": 2, "yscale": 2, "zscale": 7.25})

    drawn(draw)
    # ezdxf itself would not write it.
    Path("plan.dxf").write_text(Path("plan.dxf").read_text().replace("\n7.25\n", "\n0\n"))
    assert_same(teem.Drawing("plan.dxf").areas("0"), shapely.Point(12, 0).buffer(2, 64), 0.005)


@pytest.mark.parametrize("size", [1, 40])
def test_metres_that_are_called_millimetres_are_an_error_that_names_the_units(size):
    plan = drawn(lambda _, space: outline(space, box(0, 0, size, size)), 4)
    with pytest.raises(teem.LoadError, match="not in mm, give `units`"):
        plan.floor("A")


@pytest.mark.parametrize(
    "points", [[(5, 0), (5, 4)], [(2, 2), (3, 2), (3, 3), (2, 3), (2, 2.01)]], ids=["stub", "gap"]
)
def test_a_wall_within_the_outline_is_not_silently_lost(points):
    def draw(_, space):
        outline(space, box(0, 0, 20, 10), "0")
        space.add_lwpolyline(points)

    with pytest.raises(teem.LoadError, match="edge of no area"):
        drawn(draw).floor("0")


@pytest.mark.parametrize("is_closed", [True, False])
def test_a_partition_against_a_wall_with_two_faces_is_solid_or_refused(is_closed):
    def draw(_, space):
        outline(space, box(0, 0, 20, 10), "FLOOR")
        for face in box(0, 0, 20, 10), box(-0.2, -0.2, 20.2, 10.2):
            for ends in itertools.pairwise(face.exterior.coords):
                space.add_line(*ends)
        space.add_line((3, 0), (3.2, -0.2))
        space.add_lwpolyline([(10, 0), (10, 8), (10.2, 8), (10.2, 0)], close=is_closed)

    plan = drawn(draw)
    if is_closed:
        assert_same([plan.floor("FLOOR", solids="0")], box(0, 0, 20, 10) - box(10, 0, 10.2, 8))
    else:
        with pytest.raises(teem.LoadError, match=r"edge of no area.* \(10"):
            plan.floor("FLOOR", solids="0")
