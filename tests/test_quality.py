import numpy as np
import pytest
from PIL import Image, ImageFilter

from flashbulb.demo.recording import PHOTOS, photo_path
from flashbulb.pictures import read_picture
from flashbulb.quality import assess


@pytest.mark.parametrize("name", PHOTOS)
def test_a_photo_is_usable_until_it_is_badly_blurred_or_dark(name):
    photo = read_picture(photo_path(name), 640)
    blurred = np.asarray(Image.fromarray(photo).filter(ImageFilter.GaussianBlur(8)))
    assert assess(photo).flaw is None
    assert assess(photo // 3).flaw is None
    assert assess(blurred).flaw == "blurred"
    assert assess(photo // 16).flaw == "dark"


@pytest.mark.parametrize(("level", "flaw"), [(4, "dark"), (128, "blank"), (250, "blank")])
def test_sensor_noise_is_no_content(level, flaw):
    noise = np.random.default_rng(0).normal(level, 2, (480, 640, 3))
    assert assess(noise.clip(0, 255).astype(np.uint8)).flaw == flaw
