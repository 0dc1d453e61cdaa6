"""Schemathesis, on a real server with a scene in it."""

import json
import os

from helpers import meet, python

EXAMPLES = os.environ.get("FLASHBULB_EXAMPLES", "4")
PHASES = "coverage,fuzzing" if "FLASHBULB_EXAMPLES" in os.environ else "fuzzing"


def test_no_request_gives_a_server_error(serve, tmp_path, monkeypatch):
    api = serve()
    scene = meet(meet(api.memory), "bo").scenes("ada")[0]
    monkeypatch.chdir(tmp_path)
    command = "from schemathesis.cli import schemathesis; schemathesis()"
    common = ["run", f"{api.url}/openapi.json", "--checks", "not_a_server_error", "--seed", "1"]
    common += ["--max-examples", EXAMPLES, "--exclude-path", "/api/events"]
    common += ["--header", f"Authorization: {api.headers['Authorization']}"]
    # First with ids that exist, or few requests would get past the 404.
    known = f"[parameters]\n'path.id' = 'ada'\n'path.scene_id' = {json.dumps(scene.id)}\n"
    (tmp_path / "known.toml").write_text(known)
    runs = [
        [
            "--config-file",
            "known.toml",
            *common,
            "--exclude-method",
            "DELETE",
            "--phases",
            PHASES,
        ],
        [*common, "--phases", "fuzzing"],
    ]
    for arguments in runs:
        result = python("-c", command, *arguments, NO_PROXY="127.0.0.1")
        assert result.returncode == 0, result.stdout[-6000:] + result.stderr
    assert 'route="/api/people/{id}/recall",status="200"' in api.get("/metrics").text
