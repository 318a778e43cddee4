import random

import pytest

from tracetwin.report.layout import lay_out


def test_a_box_stands_to_the_right_of_what_it_points_at():
    layout = lay_out(dict.fromkeys("abc", 50), [("c", "b"), ("b", "a"), ("c", "a")], min_columns=1)
    assert [layout.boxes[name].column for name in "abc"] == [0, 1, 2]
    assert [gap.column for gap in layout.passages["c", "a"]] == [1]


def test_boxes_without_lines_fill_rows():
    layout = lay_out(dict.fromkeys("abc", 50), [], min_columns=2)
    assert [(place.column, place.top > 0) for place in layout.boxes.values()] == [
        (0, False),
        (1, False),
        (0, True),
    ]


@pytest.mark.parametrize("seed", range(25))
def test_in_any_graph_nothing_overlaps_a_box(seed):
    chance = random.Random(seed)
    heights = {f"type{n}": chance.randrange(50, 150) for n in range(12)}
    edges = [tuple(chance.choices(list(heights), k=2)) for _ in range(chance.randrange(25))]
    layout = lay_out(heights, edges, min_columns=4)
    gaps = [gap for passage in layout.passages.values() for gap in passage]
    assert layout.boxes.keys() == heights.keys()
    for name, box in layout.boxes.items():
        others = [place for other, place in layout.boxes.items() if other != name] + gaps
        tops = [place.top for place in others if place.column == box.column]
        assert not [top for top in tops if box.top <= top <= box.top + heights[name]]
    for (source, target), passage in layout.passages.items():
        assert len(passage) == abs(layout.boxes[source].column - layout.boxes[target].column) - 1
