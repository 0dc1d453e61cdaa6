"""The delay that `flashbulb serve --upstream` adds before the first token, with the real models.

    python benchmarks/proxy_delay.py [URL MODEL]

With no URL, the upstream answers at once, so that what is measured is the proxy's own.
"""

import json
import os
import re
import secrets
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from openai import OpenAI
from talks import chats, lives

from flashbulb import SelectiveMemory

ROUNDS = 30


class AtOnce(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()
        chunk = json.dumps({"choices": [{"delta": {"content": "I see."}}]})
        self.wfile.write(f"data: {chunk}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_: object) -> None:
        pass


def first_token(client: OpenAI, model: str, words: str, **fields: str) -> float:
    began, times = time.perf_counter(), []
    messages = [{"role": "user", "content": words}]
    for chunk in client.chat.completions.create(
        model=model, messages=messages, max_tokens=8, stream=True, **fields
    ):
        if chunk.choices and chunk.choices[0].delta.content:
            times.append(time.perf_counter() - began)
    return times[0]


def main(url: str | None = None, model: str = "any") -> None:
    if url is None:
        upstream = ThreadingHTTPServer(("127.0.0.1", 0), AtOnce)
        threading.Thread(target=upstream.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{upstream.server_port}/v1"
    talk, other = (next(one for one in talks if one.fitted) for talks in (chats(), lives()))
    remarks = [turn.text for turn in other.turns if not turn.speaker and "?" not in turn.text]
    token, seconds = secrets.token_urlsafe(), defaultdict(list)
    with tempfile.TemporaryDirectory() as store:
        with SelectiveMemory(store) as memory:
            talk.keep(memory)
        command = [sys.executable, "-m", "flashbulb", "serve", "--port", "0", "--store", store]
        with subprocess.Popen(
            [*command, "--upstream", url],
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"FLASHBULB_TOKEN": token},
        ) as server:
            try:
                ours = next(m[0] for line in server.stderr if (m := re.search(r"http://\S+", line)))
                direct = OpenAI(base_url=url, api_key="none")
                proxied = OpenAI(base_url=f"{ours}/v1", api_key=token)
                first_token(direct, model, "Hello")
                first = first_token(proxied, model, talk.questions[-1].text, user=talk.name)
                for question, remark in zip(talk.questions[:ROUNDS], remarks, strict=False):
                    for what, client, words, fields in (
                        ("direct", direct, question.text, {}),
                        ("with nobody", proxied, remark, {}),
                        ("a question", proxied, question.text, {"user": talk.name}),
                        ("a remark", proxied, remark, {"user": talk.name}),
                    ):
                        seconds[what].append(first_token(client, model, words, **fields))
            finally:
                server.terminate()
    print(f"{len(talk.turns)} turns are stored. The first question takes {first:.2f} s.")
    base = np.median(seconds["direct"])
    for what, times in seconds.items():
        median, worst = np.percentile(times, [50, 95]) * 1000
        print(
            f"{what:12} median {median:5.0f} ms, 95% within {worst:5.0f} ms, "
            f"{median - 1000 * base:5.0f} ms added, {median / 1000 / base:.1f} times direct"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
