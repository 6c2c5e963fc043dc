import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headtrace.detection.detector import DETECTOR
from headtrace.detection.views import View, upright_views
from headtrace.media.picture import Picture

share = st.floats(0, 1)


@given(st.integers(60, 6000), st.integers(60, 4000), share, share, share)
def test_any_face_lies_mostly_inside_a_view_in_which_it_is_large_enough(width, height, size, x, y):
    side = 52 * (min(width, height) / 52) ** size
    x, y = side / 2 + x * (width - side), side / 2 + y * (height - side)

    def shows(view):
        step = view.region[2] / max(view.input_px)
        reach = step * np.array(view.input_px) / 2 - 0.28 * side
        smallest = {"blazeface-short": 16.6, "blazeface-full": 12.7}[view.network]
        is_inside = (np.abs((x - 0.5, y - 0.5) - view.region[:2]) <= reach).all()
        return is_inside and smallest * step <= side <= 0.75 * view.region[2]

    assert any(map(shows, upright_views(width, height, 52)))


def test_a_small_picture_takes_one_look():
    assert len(upright_views(224, 224, 40)) == 1


@pytest.mark.parametrize("input_px", [(192, 160), (160, 96), (96, 160)])
def test_a_network_cut_to_another_shape_finds_a_face_in_the_same_place(portrait, input_px):
    picture = Picture.from_rgb(portrait)

    def region(input_px):
        view = View("blazeface-full", np.array([260, 120, 6.0 * max(input_px), 0]), input_px)
        return DETECTOR.look(picture, [view]).regions[0, :3]

    assert region(input_px) == pytest.approx(region((192, 192)), abs=12)  # half a cell
