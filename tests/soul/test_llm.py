import json

import pydantic
import pytest
from PIL import Image

from flashbulb import ModelError
from flashbulb.config import endpoints
from flashbulb.selection.disclosure import Disclosure
from flashbulb.soul import Memory, Perception, Soul, WorkingMemory
from flashbulb.soul.llm import LanguageModel
from helpers import START, picture
from servers import ScriptedChat, free_port, http_server
from souls import heard, listen, say, texts

pytestmark = pytest.mark.anyio

IMAGE = {"type": "image_url", "image_url": {"url": "data:image/jpeg;base64,AAAA"}}
SHOWN = WorkingMemory([Memory("user", [{"type": "text", "text": "Seen then: a kite"}, IMAGE])])


@pytest.fixture
def server():
    with http_server(ScriptedChat) as server:
        server.requests, server.pause, server.answer = [], 0, lambda request: "Hello\nthere"
        yield server


def talking(model):
    return Soul(
        "N", lambda working_memory, params: model.reply(working_memory), persona="Be brief."
    )


def has_picture(request):
    return "image_url" in json.dumps(request["messages"])


async def test_a_reply_is_spoken_as_it_comes_and_remembered(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-this-server")
    soul = talking(LanguageModel(server.url))
    events = heard(soul)
    await say(soul, "hi")
    assert [(e.kind, e.content) for e in events] == [
        ("speaking", "Hello\n"),
        ("speaking", "there"),
        ("said", "Hello\nthere"),
    ]
    assert texts(soul)[-1] == "Hello\nthere"
    (request,) = server.requests
    assert (request["model"], request["messages"][0]["role"]) == ("tiny", "system")
    assert not any(word in str(request["headers"]).lower() for word in ("not-for", "stainless"))


async def test_requests_take_strict_turns_and_keep_to_the_budget(server):
    roles = ["user"] * 500 + ["assistant", "system", "user", "user"]
    memories = WorkingMemory(Memory(role, "word") for role in roles)
    persona = Memory("system", "Be brief.")
    await LanguageModel(server.url, context_tokens=27).reply(memories.with_region("core", persona))
    messages = server.requests[0]["messages"]
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]
    assert sum(message["content"].count("word") for message in messages) == 4


@pytest.mark.parametrize(
    ("local", "options", "sent"),
    [
        (True, {}, True),
        (True, {"pictures": False}, False),
        (False, {}, False),
        (False, {"allow_remote": True}, True),
    ],
)
async def test_pictures_leave_this_machine_only_by_a_setting(
    server, monkeypatch, local, options, sent
):
    monkeypatch.setattr(endpoints, "is_loopback", lambda host: local or host == "localhost")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    await LanguageModel(server.url, **options).reply(SHOWN)
    assert has_picture(server.requests[0]) == sent
    assert "a kite" in str(server.requests[0]["messages"])


async def test_a_text_only_model_gets_captions(server):
    server.answer = lambda request: 400 if has_picture(request) else "A kite."
    model = LanguageModel(server.url)
    for _ in range(2):
        assert (await model.reply(SHOWN))[-1].content == "A kite."
    assert [has_picture(request) for request in server.requests] == [True, False, False]


@pytest.mark.parametrize("failures", [1, 3])
async def test_a_passing_500_does_not_turn_pictures_off(server, failures):
    server.answer = lambda request: 500 if len(server.requests) <= failures else "A kite."
    model = LanguageModel(server.url)
    for _ in range(2):
        assert (await model.reply(SHOWN))[-1].content == "A kite."
    assert has_picture(server.requests[-1])


def events(*choices):
    return b"".join(b"data: %b\r\n\r\n" % json.dumps({"choices": c}).encode() for c in choices)


def deltas(*texts, finish="stop"):
    said = ([{"delta": {"content": text}, "finish_reason": None}] for text in texts)
    return events(*said, *[[{"finish_reason": finish}]] * bool(finish))


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (deltas("<th", "ink>Hm, a", " secret</thi", "nk>\n\nHello", " there"), "Hello there"),
        (deltas("<", "3 you"), "<3 you"),
        (events([], [{"content_filter_results": {}}], [{"delta": None}]) + deltas("Hi"), "Hi"),
        (deltas([{"type": "thinking", "text": "Hm"}, {"type": "text", "text": "Hi"}]), "Hi"),
        (events([{"delta": {"content": None, "refusal": "I won't."}}]), "I won't."),
        (b'{"choices": [{"message":\n {"content": "Not streamed"}}]}', "Not streamed"),
    ],
    ids=lambda value: "",
)
async def test_only_the_answer_is_spoken(server, body, said):
    server.answer = lambda request: body
    soul = talking(LanguageModel(server.url))
    spoken = heard(soul)
    await say(soul, "hi")
    assert "".join(e.content for e in spoken if e.kind == "speaking") == said == texts(soul)[-1]


async def test_an_answer_that_is_cut_off_says_so(server, caplog):
    model = LanguageModel(server.url)
    server.answer = lambda request: deltas('{"kites":', finish="length")
    assert (await model.reply(SHOWN))[-1].text == '{"kites":'
    assert "Raise chat_endpoint.max_tokens" in caplog.text
    with pytest.raises(ModelError, match=r"Raise chat_endpoint\.max_tokens"):
        await model.ask([], "How many?", Count)


class Count(pydantic.BaseModel):
    kites: int


async def test_a_structured_answer_survives_a_fence_a_slip_and_a_server_without_schemas(server):
    answers = iter(['{"kites": "many"}', 'Sure!\n```json\n{"kites": 2}\n```'])
    server.answer = lambda request: 400 if "response_format" in request else next(answers)
    assert await LanguageModel(server.url).ask([], "How many?", Count) == Count(kites=2)


async def test_an_appraisal_is_stamped_with_the_time_of_the_utterance(server):
    server.answer = lambda request: '{"label": "Happy", "intensity": 0.9}'
    model, said = (
        LanguageModel(server.url),
        Perception("said", 'A "job": "yes"', timestamp=START, person="ada"),
    )
    soul = Soul("N", listen)
    await soul.perceive(said)
    for utterance in (said, soul.working_memory.with_monologue("Wow")):
        affect = await model.appraise(utterance)
        assert (affect.label, affect.intensity, affect.at) == ("joy", 0.9, START)
        assert (affect.utterance, affect.person) == (said.content, "ada")


@pytest.mark.parametrize(
    "answer", ['{"label": "smug", "intensity": 1}', '{"label": "joy", "intensity": 80}', "joy!"]
)
async def test_an_appraisal_gives_known_labels_only(server, answer):
    server.answer = lambda request: answer
    with pytest.raises(ModelError, match="does not fit"):
        await LanguageModel(server.url).appraise("I got the job!")


@pytest.mark.parametrize(
    ("answer", "pause", "message"),
    [
        ("slow\n" * 200, 0.05, "did not finish within 1 s"),
        (b"<html>", 0, "no chat completion"),
        (b"data: {not json\n\n", 0, "no chat completion"),
        (b'data: {"choices": 7}\n\n', 0, "no chat completion"),
        (deltas("I was about to", finish=None), 0, "broke off"),
        (deltas("Well") + b'data: {"error": {"message": "No RAM"}}\n\n', 0, r"\(No RAM\)"),
        (deltas(finish="content_filter"), 0, "declined"),
        (401, 0, "answered 401.*FLASHBULB_CHAT_KEY"),
        (307, 0, "answered 307"),
    ],
    ids=lambda value: "",
)
async def test_a_failing_endpoint_leaves_working_memory_as_it_was(server, answer, pause, message):
    soul = talking(LanguageModel(server.url, "tiny", timeout=1))
    server.answer, server.pause = lambda request: answer, pause
    with pytest.raises(ModelError, match=message):
        await say(soul, "one")
    server.answer, server.pause = lambda request: "Yes?", 0
    await say(soul, "two")
    assert texts(soul)[1:] == ["one", "two", "Yes?"]


def test_chat_shows_what_was_kept_and_recalled(run, server, tmp_path):
    felt = '{"label": "joy", "intensity": 0.9}'
    server.answer = lambda request: felt if "response_format" in request else "Nice\x1b[2J!"
    Image.fromarray(picture()).save(tmp_path / "view.png")
    flags = "--person", "ada", "--endpoint", server.url, "--camera", tmp_path / "view.png"
    typed = "I got the job!\n\nDo you remember the job?\nDo you remember Paris?\n"
    lines = run("chat", *flags, typed=typed).stdout.splitlines()
    starts = "kept Nice kept kept recalled Nice recalled Nice"
    assert " ".join(line.split()[0] for line in lines) == starts
    assert '"I got the job!"' in lines[2] and 'agent: "Nice' in lines[3]
    assert '"I got the job!"' in lines[4]
    assert (lines[6], lines[7]) == ("  recalled nothing", "Nice [2J!")


def test_chat_gives_the_model_the_brief_and_shows_it(run, server):
    run("keep", "ada", "--utterance", "The vet is tomorrow.")
    flags = "--person", "ada", "--endpoint", server.url, "--no-appraisal"
    printed = run("chat", *flags, typed="Tell me a joke.\n").stdout
    assert "  briefed  Coming up:" in printed and "recalled" not in printed
    assert "The vet is tomorrow." in json.dumps(server.requests[-1]["messages"])


@pytest.mark.parametrize("case", ["no appraisal", "called neutral", "the reply fails"])
def test_chat_keeps_news_by_its_words(run, server, tmp_path, monkeypatch, case):
    monkeypatch.setattr(Disclosure, "of", lambda *_: 0.99)
    neutral = '{"label": "neutral", "intensity": 0}'
    server.answer = lambda request: neutral if "response_format" in request else "Nice!"
    if case == "the reply fails":
        server.answer = lambda request: 401
    Image.fromarray(picture()).save(tmp_path / "view.png")
    flags = ["--person", "ada", "--endpoint", server.url, "--camera", tmp_path / "view.png"]
    flags += ["--no-appraisal"] * (case == "no appraisal")
    run("chat", *flags, typed="I got the job!\n", status=int(case == "the reply fails"))
    assert run("scenes", "ada", "--json").json[-1]["utterance"] == "I got the job!"
    assert len(server.requests) == 1 + (case == "called neutral")


def test_doctor_tries_both_endpoints(run, server, tmp_path):
    def findings(url, model):
        settings = {
            "models": {"captioner": "endpoint"},
            "caption_endpoint": {"url": url},
            "chat_endpoint": {"url": url, "model": model},
        }
        (tmp_path / "config.yaml").write_text(json.dumps(settings))
        found = run("doctor", "--config", tmp_path / "config.yaml", "--json", status=None).json
        return [f["state"] for f in found if f["check"] in ("captions", "chat")]

    server.answer = lambda request: b'{"choices": [{"message": {"content": "Grey."}}]}'
    assert findings(server.url, "tiny") == ["ok", "ok"]
    assert findings(server.url, "huge") == ["ok", "warning"]
    assert findings(f"http://127.0.0.1:{free_port()}/v1", "tiny") == ["failed", "failed"]


def test_a_server_with_no_model_yet_says_how_to_get_one(run, server, monkeypatch):
    empty = 200, "application/json", [b'{"object": "list", "data": null}']
    monkeypatch.setattr(ScriptedChat, "do_GET", lambda handler: handler._send(*empty))
    result = run("chat", "--person", "ada", "--endpoint", server.url, status=1)
    assert "ollama pull" in result.stderr


def test_chat_with_no_endpoint_says_how_to_start_one(run):
    for flags in ([], ["--endpoint", f"http://127.0.0.1:{free_port()}/v1"]):
        assert "ollama serve" in run("chat", "--person", "ada", *flags, status=1).stderr
