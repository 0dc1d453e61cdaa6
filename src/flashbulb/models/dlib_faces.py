"""The second face model: dlib. It is slower and less sure, but its weights come from PyPI."""

import threading
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from flashbulb.errors import ModelUnavailableError, install_hint
from flashbulb.records import Detection, Pixels, Vector
from flashbulb.text import first_line

_SEARCH_SIDE = 900  # its detector needs faces 80 pixels wide, so small frames are enlarged
_MOST_ZOOM = 1.5


def installed() -> bool:
    return bool(find_spec("dlib") and find_spec("face_recognition_models"))


class DlibFaces:
    name = "dlib"
    # About a distance of 0.43, where its own is 0.6: two people in one room can reach 0.95.
    threshold = 0.955
    margin = 0.008

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def prepare(self) -> None:
        with self._lock:
            _ = self._networks

    def detect(self, image: Pixels) -> list[Detection]:
        picture = Image.fromarray(image).convert("L")
        zoom = min(_MOST_ZOOM, _SEARCH_SIDE / max(picture.size))
        width, height = (max(1, round(side * zoom)) for side in picture.size)
        grey = np.array(picture.resize((width, height), Image.Resampling.BILINEAR))
        with self._lock:
            _, detector, landmarks, _ = self._networks
            return [_detection(landmarks(grey, box)).moved(1 / zoom) for box in detector(grey)]

    def embed(self, image: Pixels, face: Detection) -> Vector:
        left, top, width, height = map(round, face.box)
        image = np.array(image, order="C")
        with self._lock:
            dlib, _, landmarks, recogniser = self._networks
            shape = landmarks(image, dlib.rectangle(left, top, left + width, top + height))
            return np.array(recogniser.compute_face_descriptor(image, shape), np.float32)

    @cached_property
    def _networks(self) -> tuple[Any, Any, Any, Any]:
        # The package of weights fails on import, so its files are opened by path.
        weights = find_spec("face_recognition_models")
        if not (weights and weights.origin and installed()):
            raise ModelUnavailableError(f"dlib is missing. To get it, {install_hint('dlib')}.")
        folder = Path(weights.origin).with_name("models")
        try:
            import dlib

            return (
                dlib,
                dlib.get_frontal_face_detector(),
                dlib.shape_predictor(str(folder / "shape_predictor_5_face_landmarks.dat")),
                dlib.face_recognition_model_v1(
                    str(folder / "dlib_face_recognition_resnet_model_v1.dat")
                ),
            )
        except (ImportError, RuntimeError) as error:
            raise ModelUnavailableError(
                f"dlib cannot be loaded ({first_line(error)}). "
                f"Uninstall dlib-bin and face-recognition-models, then {install_hint('dlib')}."
            ) from error


def _detection(shape: Any) -> Detection:
    """Its five points are two corners of each eye, the picture's right first, and the nose."""
    points = np.array([(point.x, point.y) for point in shape.parts()], float)
    box = shape.rect.left(), shape.rect.top(), shape.rect.width(), shape.rect.height()
    marks = points[2:4].mean(axis=0), points[:2].mean(axis=0), points[4]
    return Detection(box, tuple((float(x), float(y)) for x, y in marks))
