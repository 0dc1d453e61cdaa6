"""ROS 1 and ROS 2 bags, written by `rosbags`."""

from types import SimpleNamespace

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

from flashbulb import InputError
from flashbulb.pictures import encode_jpeg
from flashbulb.sources.ros_images import pixels_of
from helpers import COLOURS, START, colour_of, difference, picture

WHO = "--person", "ada", "--agent", "/robot/say", "--speaker", "asr=ada", "--preset", "companion"


def write_bag(path, cameras=("/cam/image_raw",), start=START.timestamp()):  # noqa: B008
    old = path.suffix == ".bag"
    store = get_typestore(Stores.ROS1_NOETIC if old else Stores.LATEST)
    kinds, plugins = store.types, rosbag2.StoragePlugin
    stamp = kinds["builtin_interfaces/msg/Time"](0, 0)
    header = kinds["std_msgs/msg/Header"](*[0] * old, stamp, "")
    said = kinds["std_msgs/msg/String"]
    messages = [
        (1, "/robot/say", said("What did you bring?")),
        (3, "/asr", said("Look at this lamp.")),
    ]
    messages.append((0, "/robot_description", said("<robot/>")))
    for tenth, camera in ((n, camera) for n in range(0, 60, 2) for camera in cameras):
        pixels = picture(COLOURS[tenth // 20])
        if camera.endswith("compressed"):
            data = np.frombuffer(encode_jpeg(pixels), np.uint8)
            message = kinds["sensor_msgs/msg/CompressedImage"](header, "jpeg", data)
        else:
            message = kinds["sensor_msgs/msg/Image"](
                header, 96, 128, "bgr8", 0, 384, pixels[..., ::-1].ravel()
            )
        messages.append((tenth / 10, camera, message))
    plugin = plugins.MCAP if "mcap" in path.name else plugins.SQLITE3
    with (
        rosbag1.Writer(path)
        if old
        else rosbag2.Writer(path, version=9, storage_plugin=plugin) as bag
    ):
        topics = {topic: message.__msgtype__ for _, topic, message in messages}
        links = {
            topic: bag.add_connection(topic, kind, typestore=store)
            for topic, kind in topics.items()
        }
        for offset, topic, message in sorted(messages, key=lambda one: one[0]):
            data = (store.serialize_ros1 if old else store.serialize_cdr)(message, topics[topic])
            bag.write(links[topic], int(start) * 10**9 + round(offset * 1e9), data)
    return path


@pytest.mark.parametrize(
    ("name", "camera", "inner"),
    [
        ("a.bag", "/cam/image_raw", ""),
        ("sqlite", "/cam/image_raw/compressed", ""),
        ("mcap", "/cam/image_raw", "mcap.mcap"),
    ],
)
def test_a_bag_gives_pictures_and_words(run, tmp_path, name, camera, inner):
    result = run("watch", write_bag(tmp_path / name, [camera]) / inner, *WHO, "--json")
    first, *_, shown = scenes = result.json["scenes"]
    assert (first["at"], colour_of(first["image_path"])) == ("2025-04-03T12:30:00Z", "red")
    assert (shown["utterance"], colour_of(shown["image_path"])) == ("Look at this lamp.", "green")
    assert [s["utterance"] for s in scenes if s["speaker"]] == ["What did you bring?"]
    assert "not used, on /robot_description" in result.stderr


def test_of_several_cameras_none_is_guessed(run, tmp_path):
    bag = write_bag(tmp_path / "a.bag", ["/left/image", "/right/image", "/depth/image"], start=12)
    assert "/left/image, /right/image." in run("watch", bag, *WHO, status=1).stderr
    summary = run("watch", bag, *WHO, "--topic", "left/image", "--json").json
    assert (summary["frames"], summary["start_from"]) == (30, "its modification time")


def test_a_bag_of_words_alone_and_a_damaged_one(run, tmp_path):
    bag = write_bag(tmp_path / "a.bag", [])
    assert "/asr, /robot/say" in run("watch", bag, "--person", "ada", status=1).stderr
    assert "(2 turns)" in run("watch", bag, *WHO).stdout
    bag.write_bytes(bag.read_bytes()[:5000])
    assert "rosbag reindex" in run("watch", bag, *WHO, status=1).stderr


RGB = picture()
MOSAIC = np.where(
    np.indices((96, 128)).sum(0) % 2,
    RGB[..., 1],
    np.where(np.arange(96)[:, None] % 2, RGB[..., 2], RGB[..., 0]),
)


@pytest.mark.parametrize(
    ("encoding", "values", "expected"),
    [
        ("rgb8", np.pad(RGB.reshape(96, -1), ((0, 0), (0, 4))), RGB),
        ("bgra8", np.dstack([RGB[..., ::-1], 0 * RGB[..., 0]]), RGB),
        ("mono16", (RGB[..., 0].astype(int) * 257).astype(">u2"), RGB[..., [0, 0, 0]]),
        ("yuv422", np.tile(np.uint8([90, 81, 240, 81]), (96, 64)), np.full_like(RGB, (255, 0, 0))),
        ("bayer_rggb8", MOSAIC, RGB),
    ],
)
def test_raw_encodings(encoding, values, expected):
    message = SimpleNamespace(
        encoding=encoding, height=96, width=128, is_bigendian=1, data=values.tobytes()
    )
    assert difference(pixels_of(message, 1280), expected) < 6
    message.data = message.data[:-97]
    with pytest.raises(InputError, match="not of the size"):
        pixels_of(message, 1280)
