"""Where live frames come from: a webcam, a network stream, or a file played as a camera."""

import logging
import math
import re
import ssl
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import certifi

from flashbulb.config import Config
from flashbulb.config.robot import Camera
from flashbulb.errors import ConfigError, InputError
from flashbulb.pictures import read_picture
from flashbulb.records import RATE, Pixels, Samples
from flashbulb.sources import sound
from flashbulb.sources.base import Recording
from flashbulb.sources.choice import open_recording
from flashbulb.sources.drain import STALL
from flashbulb.sources.video import BOUNDED, bound, decode, upright
from flashbulb.text import first_line

log = logging.getLogger(__name__)

Grab = Callable[[], Pixels]
"""A frame that is converted only if it is used."""
OnSound = Callable[[Samples, datetime], object]

UNUSED_SOUND = "%s has sound, which is not used. To keep what is said, add --listen."

_SCHEMES = ("rtsp", "rtsps", "rtmp", "http", "https", "tcp", "udp", "srt")
# Not `file`, or a playlist from the network could name one.
_PROTOCOLS = ",".join((*_SCHEMES, "tls", "rtp", "crypto"))
_NO_PLAYLISTS = "mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,live_flv,mov,matroska,asf,avi,ogg,h264,hevc"
_DRIFT = 1e-4  # seconds for each frame of sound, by which a stream may fall behind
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


def is_webcam(source: str) -> bool:
    return is_live(source) and "://" not in source


def open_feed(
    source: str,
    config: Config,
    *,
    loop: bool = False,
    fps: float | None = None,
    on_sound: OnSound | None = None,
    warn_of_sound: bool = False,
) -> Feed:
    """`on_sound` is given the sound of a file or a stream, as it comes."""
    max_side = config.limits.image_side
    if not is_live(source):
        recording = open_recording(source, max_side=max_side, zone=UTC, fps=fps)
        track = (sound.SoundFile(source), on_sound) if on_sound else None
        return Feed(source, partial(_paced, recording, loop, track), finite=not loop)
    scheme, _, rest = source.partition("://")
    if is_webcam(source):
        return Feed(f"Camera {source}", partial(_webcam, source, max_side))
    if scheme.casefold() not in _SCHEMES:
        raise InputError(f"There is no source for {scheme}://. Use one of {', '.join(_SCHEMES)}.")
    # The host alone: a password may hold any character, and cameras put them in paths too.
    host = re.split(r"[/?#]", rest.rpartition("@")[2])[0] if rest.count("@") < 2 else "..."
    in_path = "@" in rest and bool(re.search(r"[/?#]", rest.partition("@")[0]))
    name = f"The stream at {scheme}://{'...' if in_path else host}"
    url = f"{scheme.casefold()}://{rest}"
    own = _StreamSound(name, on_sound, warned=not (on_sound or warn_of_sound))
    return Feed(name, partial(_stream, url, name, max_side, _trust(url, config.camera), own))


@dataclass
class _StreamSound:
    name: str
    on_sound: OnSound | None
    warned: bool

    def of(self, container: Any) -> list[Any]:
        """The streams to read beside the video."""
        stream, self._resampler = container.streams.best("audio"), sound.Resampler()
        self._lead = math.inf
        if not self.warned and bool(stream) != bool(self.on_sound):
            lacking = "%s has no sound. To listen to a microphone, name it with --microphone."
            log.warning(UNUSED_SOUND if stream else lacking, self.name)
            self.warned = True
        return [stream] if stream and self.on_sound else []

    def take(self, packet: Any) -> None:
        for frame in sound.decode(packet):
            samples = self._resampler.of_frame(frame)
            at = time.time() - len(samples) / RATE
            if frame.time is not None:
                # Packets come in bursts. The least late one tells how the two clocks stand.
                lead = at - frame.time
                self._lead = lead if lead - self._lead > STALL else min(lead, self._lead + _DRIFT)
                at = frame.time + self._lead
            if self.on_sound:
                self.on_sound(samples, datetime.fromtimestamp(at, UTC))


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


def _stream(
    url: str, name: str, max_side: int, trust: dict[str, str], track: _StreamSound
) -> Iterator[Grab]:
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
            for packet in container.demux(stream, *track.of(container)):
                if packet.stream is not stream:
                    track.take(packet)
                    continue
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


def _paced(
    recording: Recording, loop: bool, track: tuple[sound.SoundFile, OnSound] | None
) -> Iterator[Grab]:
    while True:
        began, start = time.monotonic(), datetime.now(UTC)
        offset = step = 0.0
        for at, item in sound.interleaved(recording.frames(), track and track[0]):
            time.sleep(max(0.0, began + at - time.monotonic()))
            if not isinstance(item, sound.Piece):
                yield item.view
                offset, step = at, at - offset
            elif track:
                track[1](item.samples, start + timedelta(seconds=item.offset))
        if not loop:
            return
        time.sleep(step or 0.2)
