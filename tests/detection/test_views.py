import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from headtrace.detection.tiles import INPUT_STEP_PX, SMALLEST_FACE_PX, tile_pyramid

share = st.floats(0, 1)


@given(st.integers(60, 6000), st.integers(60, 4000), share, share, share)
def test_any_face_lies_inside_a_view_at_a_size_that_the_network_knows(width, height, size, x, y):
    side = 52 * (min(width, height) / 52) ** size
    x, y = side / 2 + x * (width - side), side / 2 + y * (height - side)

    def shows(view):
        step = view.region.side_px / max(view.input_px)
        reach = step * np.array(view.input_px) / 2 - side / 2 + 1e-6
        is_inside = (np.abs(np.array([x - 0.5, y - 0.5]) - view.region[:2]) <= reach).all()
        return is_inside and SMALLEST_FACE_PX - 1e-6 <= side / step <= 192 + 1e-6

    assert any(map(shows, tile_pyramid((width, height), 52)))


@given(st.integers(1, 65535), st.integers(1, 2400))
def test_the_first_view_is_the_whole_picture_and_every_input_fits_the_network(width, height):
    views = tile_pyramid((width, height), 52)
    spans = np.array(views[0].input_px) * views[0].region.side_px / max(views[0].input_px)
    assert (spans > np.array([width, height]) - 1e-6).all()
    sides = np.array([view.input_px for view in views])
    assert (sides % INPUT_STEP_PX == 0).all() and sides.min() > 0 and sides.max() <= 384


@pytest.mark.parametrize("size_px", [(1, 1), (224, 224), (450, 450), (640, 480)])
def test_a_small_picture_takes_one_look(size_px):
    assert len(tile_pyramid(size_px, 40)) == 1
