"""Where live frames come from: a webcam, a network stream, or a file played as a camera."""

import re
import ssl
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC
from functools import partial
from pathlib import Path

import certifi

from flashbulb.config import Config
from flashbulb.config.robot import Camera
from flashbulb.errors import ConfigError, InputError
from flashbulb.pictures import read_picture
from flashbulb.records import Pixels
from flashbulb.sources.base import Recording
from flashbulb.sources.choice import open_recording
from flashbulb.sources.video import BOUNDED, bound, decode, upright
from flashbulb.text import first_line

Grab = Callable[[], Pixels]
"""A frame that is converted only if it is used."""

STALL = 3.0
"""Seconds without a frame, after which a source counts as lost."""

_SCHEMES = ("rtsp", "rtsps", "rtmp", "http", "https", "tcp", "udp", "srt")
# Not `file`, or a playlist from the network could name one.
_PROTOCOLS = ",".join((*_SCHEMES, "tls", "rtp", "crypto"))
_NO_PLAYLISTS = "mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,live_flv,mov,matroska,asf,avi,ogg,h264,hevc"
_SETTLING = 5  # frames that a webcam takes to find its exposure


@dataclass(frozen=True)
class Feed:
    name: str
    """Fit for a log: it holds no password."""
    connect: Callable[[], Iterator[Grab]]
    """Frames as they come. A failure raises `InputError`: only a file simply ends."""
    finite: bool = False


def is_live(source: str) -> bool:
    if re.fullmatch(r"\d+|/dev/.+", source):  # a recording may be named 0, or lie in /dev/shm
        return not (Path(source).is_file() or Path(source).is_dir())
    return bool(re.match(r"\w{2,}://", source))


def open_feed(source: str, config: Config, *, loop: bool = False, fps: float | None = None) -> Feed:
    max_side = config.limits.image_side
    if not is_live(source):
        recording = open_recording(source, max_side=max_side, zone=UTC, fps=fps)
        return Feed(source, partial(_paced, recording, loop), finite=not loop)
    scheme, is_url, rest = source.partition("://")
    if not is_url:
        return Feed(f"Camera {source}", partial(_webcam, source, max_side))
    if scheme.casefold() not in _SCHEMES:
        raise InputError(f"There is no source for {scheme}://. Use one of {', '.join(_SCHEMES)}.")
    # The host alone: a password may hold any character, and cameras put them in paths too.
    host = re.split(r"[/?#]", rest.rpartition("@")[2])[0] if rest.count("@") < 2 else "..."
    in_path = "@" in rest and bool(re.search(r"[/?#]", rest.partition("@")[0]))
    name = f"The stream at {scheme}://{'...' if in_path else host}"
    url = f"{scheme.casefold()}://{rest}"
    return Feed(name, partial(_stream, url, name, max_side, _trust(url, config.camera)))


def _trust(url: str, camera: Camera) -> dict[str, str]:
    """FFmpeg's options. By default it checks no certificate, and a redirect may lead to TLS."""
    system = ssl.get_default_verify_paths().cafile or certifi.where()
    authorities = Path(camera.ca_file or system).expanduser()
    try:
        ssl.create_default_context(cafile=authorities)
    except OSError as error:
        raise ConfigError(
            f"camera.ca_file cannot be read ({first_line(error)}). Name a PEM file."
        ) from error
    options = {"tls_verify": "1", "ca_file": str(authorities)}
    if camera.certificate_name:
        options["verifyhost"] = camera.certificate_name
    if url.startswith("https:") and "@" in url:
        # It would send the password for a playlist's parts, whose servers it never checks.
        options["format_whitelist"] = _NO_PLAYLISTS
    return options


def _webcam(source: str, max_side: int) -> Iterator[Grab]:
    import cv2

    # Silent, as our error says it. OpenCV 4.11 has the call at its top level.
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    camera = cv2.VideoCapture(int(source) if source.isdecimal() else source)
    try:
        for _ in range(_SETTLING):
            camera.grab()
        while (read := camera.read())[0]:
            yield partial(read_picture, read[1], max_side, bgr=True)
    finally:
        camera.release()
    raise InputError(
        f"Camera {source} gives no picture. Check its number and its permissions, "
        "and that no other program has it open."
    )


def _stream(url: str, name: str, max_side: int, trust: dict[str, str]) -> Iterator[Grab]:
    import av

    options = trust | {
        "protocol_whitelist": _PROTOCOLS,
        "rtsp_transport": "tcp",
        "analyzeduration": "500000",  # by default it holds back five seconds, to learn the format
    }
    cause = "it ended"
    try:
        with av.open(url, options=options | BOUNDED, timeout=(2 * STALL, STALL)) as container:
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream):
                raise InputError(f"{name} holds no video. Check its address.")
            bound(stream, name)
            for packet in container.demux(stream):
                try:
                    frames = decode(stream, packet)
                except av.InvalidDataError:  # a lost packet spoils a frame, and not the stream
                    continue
                shape = stream.sample_aspect_ratio  # now: a frame may outlive its connection
                yield from (partial(upright, frame, shape, max_side) for frame in frames)
    except av.ExitError:
        cause = "it has stalled"
    except av.HTTPUnauthorizedError:
        raise InputError(f"{name} refuses us. Check the user and the password.") from None
    except (av.FFmpegError, OSError) as error:
        cause = error.strerror or "it failed"  # the error itself quotes the whole address
    fix = "Check its address and the network."
    if url.startswith(("https:", "rtsps:")):
        fix += " If it has a certificate of its own, name that in camera.ca_file,"
        fix += " and the name in it in camera.certificate_name if that is not its host."
        fix += " A playlist takes no password." if "format_whitelist" in trust else ""
    raise InputError(f"{name} gives no picture ({cause}). {fix}")


def _paced(recording: Recording, loop: bool) -> Iterator[Grab]:
    while True:
        began = time.monotonic()
        offset = step = 0.0
        for at, image in recording.frames():
            time.sleep(max(0.0, began + at - time.monotonic()))
            yield image.view
            offset, step = at, at - offset
        if not loop:
            return
        time.sleep(step or 0.2)
