"""Sound by way of the command line, HTTP, a stream, and a server that transcribes."""

import builtins
import tempfile
import time
import wave
from datetime import UTC, datetime
from email.parser import BytesParser
from http.server import BaseHTTPRequestHandler
from io import BytesIO

import pytest

from flashbulb import Config, ConfigError, InputError, ModelError
from flashbulb.models.choice import Models
from flashbulb.records import RATE
from flashbulb.serve.http import senses
from flashbulb.sources.feeds import open_feed
from flashbulb.sources.live import LiveSource
from flashbulb.sources.microphone import microphones
from helpers import START, colour_of, picture, seconds, three_colours
from servers import http_server, until
from voices import ToneRecogniser, talk, write_sound

LAMP = "Look at this lamp that I bought!"
COMPANION = "--person", "ada", "--preset", "companion"


def video(path, delay=0, codec="flac"):
    """The words come from 2 to 3.5 s after the first frame, while the picture is blue."""
    frames = [picture("blue" if 18 < number < 37 else "red") for number in range(45)]
    return write_sound(path, talk(delay + 2, LAMP, 1), codec, pictures=frames, delay=delay)


def words(memory):
    return [scene for scene in memory.scenes("ada") if scene.utterance]


@pytest.mark.parametrize("delay", [0, 3])
def test_watch_listens_to_a_video_and_a_replay_adds_nothing(run, memory, tmp_path, delay):
    file = video(tmp_path / "visit.mkv", delay)
    for _ in "ab":
        run("watch", file, "--listen", "--start", START.isoformat(), *COMPANION)
    (scene,) = words(memory)
    assert (scene.utterance, colour_of(scene.image_path)) == (LAMP, "blue")
    assert seconds(scene.at) == pytest.approx(2 + delay, abs=0.1)


def test_watch_listens_live(run, memory, tmp_path):
    run("watch", video(tmp_path / "visit.mkv"), "--listen", "--realtime", *COMPANION)
    assert [colour_of(scene.image_path) for scene in words(memory)] == ["blue"]


def test_watch_says_once_that_sound_is_unused_or_that_there_is_none(run, tmp_path):
    assert run("watch", video(tmp_path / "a.mkv"), *COMPANION).stderr.count("add --listen") == 1
    silent = three_colours(tmp_path / "b.mp4")
    assert "--listen" not in run("watch", silent, *COMPANION).stderr
    assert "holds no sound" in run("watch", silent, "--listen", *COMPANION, status=1).stderr


def test_the_listen_command(run, memory, tmp_path):
    file = write_sound(tmp_path / "a.wav", talk(LAMP, 3, "Off the record, I was fired."))
    assert "fired" not in run("listen", file, *COMPANION).output
    again = run("listen", file, *COMPANION, "--json")
    assert [decision["obeyed"] for decision in again.json] == [None, "off_record"]
    assert "fired" not in again.output
    assert [scene.utterance for scene in words(memory)] == [LAMP]


def test_a_streams_sound_comes_with_its_frames(tmp_path, caplog):
    content, heard = video(tmp_path / "a.ts", codec="aac").read_bytes(), []

    class Camera(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)
            time.sleep(1)

    with http_server(Camera) as server:
        with LiveSource(open_feed(server.url, Config(), on_sound=lambda *one: heard.append(one))):
            until(lambda: sum(len(samples) for samples, _ in heard) > 4 * RATE)
        assert "not used" not in caplog.text
        with LiveSource(open_feed(server.url, Config(), warn_of_sound=True)):
            until(lambda: "has sound, which is not used" in caplog.text)
    assert LAMP in {ToneRecogniser().transcribe(s) for s, _ in heard if s.std() > 0.1}
    assert abs((datetime.now(UTC) - heard[0][1]).total_seconds()) < 60


def test_an_upload_is_never_on_disk_and_has_a_limit(serve, tmp_path, monkeypatch):
    client = serve(preset="companion")
    content = write_sound(tmp_path / "a.wav", talk(LAMP, 40)).read_bytes()

    def post(audio):
        return client.post("/api/sounds", files={"audio": audio}, data={"person": "ada"})

    monkeypatch.setattr(tempfile.SpooledTemporaryFile, "rollover", lambda _: 1 / 0)
    assert [(one["heard"], one["kept"]) for one in post(content).json()] == [(LAMP, True)]
    assert post(b"no sound").status_code == 422
    monkeypatch.setattr(senses, "HTTP_SOUND_SECONDS", 10)
    assert post(content).status_code == 413


class Transcriber(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        form = BytesParser().parsebytes(
            f"Content-Type: {self.headers['Content-Type']}\n\n".encode() + body
        )
        parts = form.get_payload()
        fields = {
            p.get_param("name", header="content-disposition"): p.get_payload(decode=True)
            for p in parts
        }
        self.server.requests.append((self.path, self.headers["Authorization"], fields))
        status, reply = self.server.reply
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(reply)


@pytest.fixture
def endpoint(monkeypatch):
    monkeypatch.setenv("FLASHBULB_SPEECH_KEY", "key")
    with http_server(Transcriber) as server:
        config = Config(speech={"recogniser": "endpoint"}, speech_endpoint={"url": server.url})
        server.requests, server.transcribe = [], Models(config).recogniser.transcribe
        yield server


def test_an_endpoint_gets_a_wav_and_its_remarks_are_no_words(endpoint):
    endpoint.reply = 200, '{"text": " [Music] Hello. (door slams) ♪ la la ♪\\n"}'.encode()
    assert endpoint.transcribe(talk(LAMP)) == "Hello."
    ((path, key, fields),) = endpoint.requests
    assert (path, key) == ("/v1/audio/transcriptions", "Bearer key")
    assert (fields["model"], fields["language"]) == (b"whisper-1", b"en")
    with wave.open(BytesIO(fields["file"])) as sound:
        assert sound.getparams()[:4] == (1, 2, RATE, 1.5 * RATE)


@pytest.mark.parametrize(
    ("reply", "message"),
    [((401, b"no"), "FLASHBULB_SPEECH_KEY"), ((307, b""), "307"), ((200, b"<p>"), "no transcript")],
)
def test_an_endpoints_faults_name_the_fix(endpoint, reply, message):
    endpoint.reply = reply
    with pytest.raises(ModelError, match=message):
        endpoint.transcribe(talk(LAMP))
    assert len(endpoint.requests) == 1


def test_sound_leaves_the_machine_only_if_allowed():
    with pytest.raises(ConfigError, match=r"speech_endpoint\.allow_remote"):
        Config(speech_endpoint={"url": "https://speech.invalid/v1"})


def test_a_missing_portaudio_is_named_with_its_command(monkeypatch):
    def without(name, *arguments, usual=builtins.__import__):
        if name == "sounddevice":
            raise OSError("PortAudio library not found")
        return usual(name, *arguments)

    monkeypatch.setattr(builtins, "__import__", without)
    with pytest.raises(InputError, match=r"install \w*portaudio"):
        microphones()
