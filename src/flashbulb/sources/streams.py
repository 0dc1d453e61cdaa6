"""A network address as a camera: a live stream, a playlist, or a file behind a URL."""

import logging
import math
import re
import ssl
import time
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import certifi

from flashbulb.config import Config
from flashbulb.config.robot import Camera
from flashbulb.errors import ConfigError, InputError
from flashbulb.records import RATE, Samples
from flashbulb.sources import sound
from flashbulb.sources.decoding import BOUNDED, Grab, Grabs, bound, decode, first_stamp
from flashbulb.sources.drain import STALL
from flashbulb.text import first_line

log = logging.getLogger(__name__)

OnSound = Callable[[Samples, datetime], object]

UNUSED_SOUND = "%s has sound, which is not used. To keep what is said, add --listen."

_SCHEMES = ("rtsp", "rtsps", "rtmp", "http", "https", "tcp", "udp")
# Not `file`, or a playlist from the network could name one.
_PROTOCOLS = ",".join((*_SCHEMES, "tls", "rtp", "crypto"))
_NO_PLAYLISTS = "mpjpeg,mjpeg,jpeg_pipe,mpegts,flv,live_flv,mov,matroska,asf,avi,ogg,h264,hevc"
_DRIFT = 1e-4  # seconds for each frame of sound, by which a stream may fall behind
_NEXT_PART = 30.0  # seconds for which a playlist may have nothing new
_JUMP = 10.0  # seconds between two timestamps, past which they have started anew


class Stream:
    """It outlasts its connections, so that a file goes on where it broke off."""

    def __init__(self, source: str, config: Config, track: "Track", *, loop: bool = False) -> None:
        scheme, _, rest = source.partition("://")
        if scheme.casefold() not in _SCHEMES:
            raise InputError(
                f"There is no source for {scheme}://. Use one of {', '.join(_SCHEMES)}, "
                "through a relay such as MediaMTX if need be."
            )
        # The host alone: a password may hold any character, and cameras put them in paths too.
        host = re.split(r"[/?#]", rest.rpartition("@")[2])[0] if rest.count("@") < 2 else "..."
        in_path = "@" in rest and bool(re.search(r"[/?#]", rest.partition("@")[0]))
        self.name = f"The stream at {scheme}://{'...' if in_path else host}"
        self._url = f"{scheme.casefold()}://{rest}"
        self._trust = _trust(self._url, config.camera)
        self._max_side, self._track, self._loop = config.limits.image_side, track, loop
        self._patience = STALL
        self._played, self._reached = -math.inf, 0.0

    def frames(self) -> Iterator[Grab]:
        """A failure raises `InputError`: only a file simply ends."""
        import av

        cause = "it ended"
        try:
            while True:
                with self._open() as container:
                    if container.format.name == "hls" and self._patience == STALL:
                        self._patience = _NEXT_PART  # which can only be given on opening
                        continue
                    yield from self._read(container)
                    # A playlist that is still growing gives no length.
                    if not container.duration or self._reached < container.duration / 1e6 - 1:
                        break
                if not self._loop:
                    return
                self._played = -math.inf
        except av.ExitError:
            cause = "it has stalled"
        except av.HTTPUnauthorizedError:
            raise InputError(f"{self.name} refuses us. Check the user and the password.") from None
        except (av.FFmpegError, OSError) as error:
            cause = error.strerror or "it failed"  # the error itself quotes the whole address
        fix = "Check its address and the network."
        if self._url.startswith(("https:", "rtsps:")):
            fix += " If it has a certificate of its own, name that in camera.ca_file,"
            fix += " and the name in it in camera.certificate_name if that is not its host."
            fix += " A playlist takes no password." if "format_whitelist" in self._trust else ""
        raise InputError(f"{self.name} gives no picture ({cause}). {fix}")

    def _open(self) -> Any:
        import av

        options = self._trust | {
            "protocol_whitelist": _PROTOCOLS,
            "rtsp_transport": "tcp",
            "analyzeduration": "500000",  # by default it takes five seconds to learn the format
        }
        return av.open(self._url, options=options | BOUNDED, timeout=(2 * STALL, self._patience))

    def _read(self, container: Any) -> Iterator[Grab]:
        import av

        stream = container.streams.best("video")
        if not isinstance(stream, av.VideoStream):
            raise InputError(f"{self.name} holds no video. Check its address.")
        bound(stream, self.name)
        is_file, origin = bool(container.duration), first_stamp(container) or 0.0
        # These come faster than they play. A camera's own frames are never held back.
        pace = _Pace() if is_file or container.format.name == "hls" else None
        heard, played = self._track.of(container, self.name), self._played
        self._reached, grabs = 0.0, Grabs(stream, self._max_side)
        for packet in container.demux():
            if packet.pts is not None:
                end = (packet.pts + (packet.duration or 0)) * packet.time_base
                self._reached = max(self._reached, float(end) - origin)
            if packet.stream is heard and self._reached > played:
                self._track.take(packet)
            if packet.stream is not stream:
                continue
            try:
                frames = decode(stream, packet)
            except av.InvalidDataError:  # a lost packet spoils a frame, and not the stream
                continue
            for frame in frames:
                if pace and frame.time is not None:
                    if frame.time - origin <= played:
                        continue
                    pace.wait_for(frame.time)
                    self._played = frame.time - origin if is_file else -math.inf
                yield grabs.of(frame)


class _Pace:
    def __init__(self) -> None:
        self._lead = -math.inf

    def wait_for(self, stamp: float) -> None:
        early = stamp + self._lead - time.monotonic()
        if -1 < early < _JUMP:
            time.sleep(max(0.0, early))
        else:
            self._lead = time.monotonic() - stamp


class Track:
    """A stream's sound, which goes to `on_sound` as it comes."""

    def __init__(self, on_sound: OnSound | None, *, warns: bool) -> None:
        self._on_sound, self._warns = on_sound, warns

    def of(self, container: Any, name: str) -> Any:
        """The stream to read beside the video, if any."""
        stream, self._resampler = container.streams.best("audio"), sound.Resampler()
        self._lead = math.inf
        if self._warns and bool(stream) != bool(self._on_sound):
            lacking = "%s has no sound. To listen to a microphone, name it with --microphone."
            log.warning(UNUSED_SOUND if stream else lacking, name)
            self._warns = False
        return stream if self._on_sound else None

    def take(self, packet: Any) -> None:
        for frame in sound.decode(packet):
            samples = self._resampler.of_frame(frame)
            at = time.time() - len(samples) / RATE
            if frame.time is not None:
                # Packets come in bursts. The least late one tells how the two clocks stand.
                lead = at - frame.time
                self._lead = lead if lead - self._lead > STALL else min(lead, self._lead + _DRIFT)
                at = frame.time + self._lead
            if self._on_sound:
                self._on_sound(samples, datetime.fromtimestamp(at, UTC))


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
