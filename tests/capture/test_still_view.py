"""What counts as a change in a camera's view, on drawn rooms at one frame a second."""

import cv2
import numpy as np
import pytest

from flashbulb.capture.still_view import StillView

GRAIN = np.random.default_rng(0).normal(0, 1, (520, 640, 3)).astype(np.float32)


def furnished(seed):
    rng = np.random.default_rng(seed)
    image = np.full((480, 640, 3), (170, 160, 150), np.uint8)
    for x, y, width, height in rng.integers(0, (600, 440, 150, 150), (40, 4)):
        image[y : y + height, x : x + width] = rng.integers(60, 180) + rng.integers(-25, 25, 3)
    return cv2.GaussianBlur(image, (3, 3), 0)


ROOM = furnished(1)


def put(x, y, size=60, colour=(200, 40, 40), on=ROOM):
    image = on.copy()
    image[y : y + size, x : x + size] = colour
    return image


def lit(gain, where=1.0, on=ROOM):
    gains = 1 + np.float32(where)[..., None] * (np.ones(3, np.float32) * gain - 1)
    return (on * gains).clip(0, 255).astype(np.uint8)


def patch(blur):
    mask = np.zeros((480, 640), np.float32)
    cv2.fillConvexPoly(mask, np.array([(200, 150), (330, 170), (300, 280), (180, 250)]), 1)
    return cv2.GaussianBlur(mask, (0, 0), blur)


def moved(right, down=0, turn=0, on=ROOM):
    matrix = cv2.getRotationMatrix2D((320, 240), turn, 1)
    matrix[:, 2] += right, down
    return cv2.warpAffine(on, matrix, (640, 480), borderMode=cv2.BORDER_REFLECT)


def figure(x, on=ROOM):
    return cv2.ellipse(on.copy(), (x, 280), (50, 180), 0, 0, 360, (30, 50, 140), -1)


def screen(seed, on=ROOM):
    image = on.copy()
    shown = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    image[40:130, 440:600] = cv2.resize(shown, (160, 90))
    return image


def boxes(*frames, noise=3, step=1.0, **options):
    """For each change, its boxes in pixels."""
    view, found = StillView(), []
    for index, frame in enumerate(frames):
        grain = GRAIN[index * 7 % 40 :][:480]
        image = cv2.addWeighted(frame, 1, grain, noise, 0, dtype=cv2.CV_8U)
        if change := view.look(image, index * step, **options):
            found.append(np.multiply(change.boxes, (640, 480, 640, 480)))
    return found


def near(*wanted):
    return pytest.approx(np.array(wanted), abs=9)


@pytest.mark.parametrize("size", [30, 100])
@pytest.mark.parametrize("colour", [(200, 40, 40), (15, 15, 15)])
def test_a_thing_is_told_of_once_when_it_comes_and_once_when_it_goes(size, colour):
    there = put(300, 200, size, colour)
    box = near((300, 200, size, size))
    assert boxes(ROOM, *[there] * 6, *[ROOM] * 4) == [box, box]


def test_a_thing_that_is_moved_has_both_its_places():
    (found,) = boxes(put(100, 100), *[put(400, 300)] * 3)
    assert np.array(sorted(found.tolist())) == near((100, 100, 60, 60), (400, 300, 60, 60))


def test_a_thing_that_is_moved_on_a_bare_wall_is_no_pan():
    wall = np.full_like(ROOM, 150)
    assert boxes(put(100, 100, on=wall), *[put(400, 300, on=wall)] * 3)


def test_a_turn_away_from_a_bare_wall_is_no_change_and_hides_none():
    wall = np.full_like(ROOM, 130)
    assert boxes(wall, wall, *[ROOM] * 4, *[put(300, 200)] * 3) == [near((300, 200, 60, 60))]


def test_a_thing_in_front_of_someone_must_lie_for_longer_than_a_hand_rests():
    frames, faces = [ROOM, ROOM, *[put(300, 380)] * 4], [(0.45, 0.1, 0.12, 0.2)]
    assert not boxes(*frames, faces=faces)
    assert boxes(*frames, faces=faces, step=2) == [near((300, 380, 60, 60))]


def test_the_four_largest_come_largest_first():
    image = ROOM
    for index, size in enumerate((50, 90, 30, 70, 40)):
        image = put(10 + 125 * index, 200, size, on=image)
    (found,) = boxes(ROOM, *[image] * 3)
    assert found[:, 2] == pytest.approx([90, 70, 50, 40], abs=9)


def test_a_thing_that_does_not_stay_is_no_change():
    assert not boxes(ROOM, *[put(300, 200)] * 15, *[ROOM] * 30, step=0.1)


LAMP = np.exp(-((np.arange(640) / 250) ** 2)) * np.ones((480, 1))
NO_CHANGE = {
    "darker": lambda: [lit(0.5)],
    "brighter": lambda: [lit(1.8)],
    "dusk": lambda: [lit(gain) for gain in (0.9, 0.7, 0.5, 0.35, 0.25)],
    "lamp": lambda: [lit(np.array([1.9, 1.7, 1.3]), LAMP)],
    "cast": lambda: [lit(np.array([1.2, 1, 0.7]))],
    "exposure": lambda: [(255 * (ROOM / 255) ** 0.6).astype(np.uint8)],
    "off and on": lambda: [*[lit(0.03)] * 3, ROOM],
    "soft shadow": lambda: [lit(0.5, patch(10))],
    "hard shadow": lambda: [lit(0.5, patch(0.5))],
    "sun": lambda: [lit(np.array([1.7, 1.6, 1.4]), patch(1))],
    "glare": lambda: [cv2.add(ROOM, (patch(1)[..., None] * (60, 60, 60)).astype(np.uint8))],
    "jpeg": lambda: [
        cv2.imdecode(cv2.imencode(".jpg", ROOM, [cv2.IMWRITE_JPEG_QUALITY, 15])[1], 1)
    ],
    "out of focus": lambda: [cv2.GaussianBlur(ROOM, (0, 0), 3)],
    "screen": lambda: [screen(seed) for seed in range(5)],
    "passer-by": lambda: [ROOM, figure(80), *[figure(300)] * 5, figure(560), ROOM],
    "tremble": lambda: [moved(2, -1), moved(-2, 2), moved(1.5, 2)],
    "bump": lambda: [moved(9, -7, 1.5)],
    "pan": lambda: [moved(40), moved(90), moved(150)],
    "another room": lambda: [furnished(2)],
}


@pytest.mark.parametrize("name", NO_CHANGE)
def test_what_is_no_change_does_not_hide_the_next_one(name):
    frames = NO_CHANGE[name]()
    after = put(60, 380, colour=(20, 160, 30), on=frames[-1])
    assert boxes(ROOM, *frames, *frames[-1:] * 3, *[after] * 3) == [near((60, 380, 60, 60))]


def test_heavy_noise_is_no_change():
    assert boxes(*[ROOM] * 4, *[put(300, 200)] * 4, noise=15) == [near((300, 200, 60, 60))]


def test_a_thing_is_noticed_while_a_screen_plays_and_the_camera_trembles():
    frames = [screen(n, put(100, 300) if n > 2 else ROOM) for n in range(8)]
    frames = [moved(n % 3 - 1, n % 2, on=frame) for n, frame in enumerate(frames)]
    assert boxes(*frames) == [near((100, 300, 60, 60))]


@pytest.mark.parametrize("between", [lit(0.02), figure(330, put(300, 200))], ids=["dark", "hidden"])
def test_a_thing_that_is_put_down_unseen_is_noticed_when_it_shows(between):
    assert boxes(ROOM, ROOM, *[between] * 4, *[put(300, 200)] * 3) == [near((300, 200, 60, 60))]


def test_a_large_thing_must_stay_for_longer_than_a_person_stands_still():
    frames = [ROOM, ROOM, *[put(200, 150, 220)] * 5]
    assert not boxes(*frames, step=5)
    assert boxes(*frames, step=10) == [near((200, 150, 220, 220))]


def test_someone_who_was_passing_in_the_first_frame_leaves_no_change():
    assert not boxes(figure(300), *[ROOM] * 6, step=10)


def test_photos_count_only_if_they_are_plainly_of_one_view():
    assert boxes(ROOM, *[put(300, 200)] * 3, photo=True)
    wall = np.full_like(ROOM, 230)
    assert not boxes(put(300, 200, on=wall), *[put(280, 190, 90, 20, wall)] * 3, photo=True)


@pytest.mark.parametrize("shape", [(1, 1), (2, 900), (900, 3), (97, 131), (1080, 1920)])
def test_any_size_of_frame_will_do(shape):
    view = StillView()
    frames = [ROOM, *[cv2.resize(frame, shape[::-1]) for frame in (ROOM, *[put(300, 200)] * 3)]]
    changes = [view.look(frame, second) for second, frame in enumerate(frames)]
    assert changes[:-1] == [None] * 4
    assert changes[-1] or min(shape) < 10
