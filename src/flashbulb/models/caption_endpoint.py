"""A captioner for any OpenAI-compatible chat endpoint: Ollama, llama.cpp, vLLM."""

import os
import re

from flashbulb.config import CaptionEndpoint
from flashbulb.errors import ModelUnavailableError
from flashbulb.models.chat import ChatClient
from flashbulb.models.endpoint import Endpoint, RefusedError
from flashbulb.pictures import data_url, encode_jpeg
from flashbulb.records import Pixels
from flashbulb.text import first_sentence

_PREAMBLE = re.compile(
    r"""(?ix)(?:
      (?:sure(?:\ thing)?|certainly|of\ course|absolutely|okay|ok|alright|got\ it)[!.,:]+\s*
    | (?:I(?:'d\ be|\ am|'m)\ (?:happy|glad)|I(?:\ can\ (?:help|do|describe)|'ll|\ will)
         |let(?:'s|\ me))\b[^.!:]*[.!:]\s*
    | (?:here(?:'s|\ is|\ are|\ you\ go)|how\ about)[^:.!]{0,100}:\s*
    | here(?:'s|\ is|\ are)[^:.!]{0,40}(?:caption|description)[^:.!]{0,40}[.!]\s*
    | here\ you\ go[.!]\s*
    | (?:short\ |photo\ |image\ )?(?:caption|description|option\ \d)[^:.!]{0,30}:\s*
    )*"""
)
_DECLINES = re.compile(
    r"(?i)(?:unfortunately,? )?(?:(?:I'm |I am )?(?:sorry|afraid)\b|I apologi[sz]e|as an AI"
    r"|I (?:can't|cannot|won't|don't|do not)|I(?:'m| am) (?:un|not )able)"
)


class EndpointCaptioner:
    """Talks to the configured address alone, with no proxy."""

    def __init__(self, settings: CaptionEndpoint) -> None:
        variable = "FLASHBULB_CAPTION_KEY"
        key = os.environ.get(variable, "")
        endpoint = Endpoint(settings.url, "caption_endpoint", settings.timeout, variable, key)
        self._client = ChatClient(endpoint, settings.model, settings.max_tokens, private=False)
        self._prompt = settings.prompt

    def caption(self, image: Pixels) -> str:
        content = [
            {"type": "image_url", "image_url": {"url": data_url(encode_jpeg(image))}},
            {"type": "text", "text": self._prompt},
        ]
        client, messages = self._client, [{"role": "user", "content": content}]
        try:
            answer = client.endpoint.blocking(lambda: client.whole(messages, temperature=0))
        except RefusedError as error:  # after a 500, the next picture would fare no better
            raise ModelUnavailableError(str(error)) if error.status == 500 else error from None
        # A model that offers several puts each in an item of a list.
        plain = re.sub(r"(?m)^\s*(?:[-*\u2022>]|#+|\d\.)\s+", "\0", answer.text)
        plain = " ".join(re.sub(r"[*`]", "", plain).replace("\u2019", "'").split())
        items = [_PREAMBLE.sub("", item.strip(), count=1) for item in plain.split("\0")]
        first, *rest = [item for item in items if item] or [""]
        quoted = re.match(r'["\u201c]([^"\u201d]+)["\u201d](?!\s*[a-z])', first)
        caption = first_sentence(quoted[1] if quoted else first)
        if _DECLINES.match(caption):
            raise client.declined()
        ended = rest or quoted or caption.endswith((".", "!", "?"))
        if answer.finish == "length" and not ended:
            raise client.cut_off()
        return caption

    def interrupt(self) -> None:
        self._client.endpoint.interrupt()
