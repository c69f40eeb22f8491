"""The encoders and the canvas, judged by Pillow and by area."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from footfall.review.camera import CameraTrack, aim, frame
from footfall.review.canvas import Canvas
from footfall.review.gif import encode_gif
from footfall.review.png import encode_png

seeds, sides = st.integers(0, 2**32 - 1), st.integers(1, 40)


def decoded(gif):
    image = Image.open(io.BytesIO(gif))
    assert image.info["loop"] == 0
    frames = [(np.array(each.convert("RGB")), each.info["duration"]) for each in ImageSequence.Iterator(image)]
    return np.array([pixels for pixels, _ in frames]), [delay for _, delay in frames]


def noise(seed, colours, shape):
    random = np.random.default_rng(seed)
    packed = random.choice(1 << 24, colours, replace=False)
    return (packed[:, None] >> [16, 8, 0] & 255).astype(np.uint8)[random.integers(0, colours, shape)]


@given(seeds, sides, sides, st.sampled_from([1, 2, 17, 256]))
def test_a_gif_keeps_up_to_256_colours_exactly(seed, height, width, colours):
    frames = noise(seed, colours, (3, height, width))
    assert np.array_equal(decoded(encode_gif(frames, 1))[0], frames)


@given(seeds, st.sampled_from([4, 256]))
@pytest.mark.thorough
def test_noise_that_fills_the_code_table_survives(seed, colours):
    frames = noise(seed, colours, (1, 150, 150))
    assert np.array_equal(decoded(encode_gif(frames, 1))[0], frames)


@pytest.mark.parametrize("codes", [255, 767, 1791, 3839])
def test_a_gif_may_end_just_where_its_codes_widen(codes):
    unrepeated = np.concatenate([np.arange(256) * step % 256 for step in range(1, 33, 2)])  # No pair comes twice.
    for count in range(codes - 2, codes + 3):
        frames = np.repeat(unrepeated[:count].astype(np.uint8).reshape(1, 1, -1, 1), 3, axis=3)
        assert np.array_equal(decoded(encode_gif(frames, 1))[0], frames)


def test_more_colours_come_out_close_and_a_flat_background_stays_exact():
    frames = np.full((2, 200, 128, 3), (186, 190, 196), np.uint8)
    frames[:, :64, :, 0], frames[:, :64, :, 1] = np.mgrid[0:128:2, 0:128]
    seen = decoded(encode_gif(frames, 1))[0]
    assert np.abs(seen.astype(int) - frames).max() <= 8
    assert np.array_equal(seen[:, 64:], frames[:, 64:])


@given(st.integers(2, 48), st.floats(0.02, 0.2))
def test_delays_add_up_to_the_stride_and_differ_by_a_hundredth_at_most(count, each):
    _, delays = decoded(encode_gif(noise(0, 200, (count, 2, 2)), count * each))
    assert sum(delays) == pytest.approx(1000 * count * each, abs=5.001)
    assert max(delays) - min(delays) <= 10


def test_no_delay_is_so_short_that_a_browser_would_slow_it():
    assert decoded(encode_gif(noise(0, 9, (8, 2, 2)), 0.01))[1] == [20] * 8


@given(seeds, sides, sides)
def test_a_png_is_exact(seed, height, width):
    picture = noise(seed, 5000, (height, width))
    assert np.array_equal(Image.open(io.BytesIO(encode_png(picture))), picture)


def inked(draw):
    canvas = Canvas(40, 30, (0, 0, 0), font=None)
    draw(canvas)
    return canvas.pixels()[..., 0].sum() / 255


@given(st.floats(8, 20), st.floats(8, 20))
def test_shapes_cover_their_true_area_wherever_they_fall_between_pixels(x, y):
    white = (255, 255, 255)
    assert inked(lambda c: c.polygon([(x, y), (x + 12, y + 1), (x, y + 8)], white)) == pytest.approx(48, rel=0.03)
    assert inked(lambda c: c.line([(x, y), (x + 8, y + 6)], 4, white)) == pytest.approx(40 + 4 * np.pi, rel=0.03)


def test_drawing_stops_at_the_edges_and_at_gaps():
    white = (255, 255, 255)
    assert inked(lambda c: c.box(-50, -50, 10, 90, white)) == pytest.approx(300)
    assert inked(lambda c: c.box(50, 50, 60, 60, white)) == 0
    assert inked(lambda c: c.line([(-9, 5), (99, 5), (np.nan, 9), (5, 20)], 2, white)) == pytest.approx(80)


@given(st.floats(-3, 3), st.floats(-0.5, 0.5), st.floats(-1, 1))
def test_a_track_ends_where_the_stride_does(bearing, turn, rise):
    start = np.array([3.0, -2.0, 1.0])
    end = start + (2 * np.cos(bearing), 2 * np.sin(bearing), rise)
    track = CameraTrack.between(start, end, turn, tightest_radius=1)
    assert track.at([0, track.distance])[:, :3, 3] == pytest.approx(np.array([start, end]))


@given(seeds, st.floats(-3, 3), st.sampled_from([0.01, 1, 100]), st.sampled_from(["SIDE", "FRONT", "THREE_QUARTER"]))
def test_the_camera_holds_a_body_of_any_size_shape_and_heading(seed, heading, scale, view):
    random = np.random.default_rng(seed)
    body = random.uniform((-1, -1, 0), 1, (50, 3)) * random.uniform(0.2, 2, 3) * scale
    places = aim(CameraTrack(np.zeros(3), heading, 0, 0, 0), np.zeros(1), heading, view, np.zeros(2))
    camera = frame(places, [body], 200)
    seen = camera.project(0, body)[:, :2] / (camera.width, camera.height)
    assert seen.min() > 0 and seen.max() < 1
    assert np.ptp(seen, axis=0).max() > 0.6
