import runpy

import pytest

from helpers import ROOT

PRINTED = {
    "named_speaker": [
        "Someone said: Hello.",
        "Zoë said: Call me Zoë.",
        "Zoë said: Nice to meet you.",
    ],
    "drop_noise": [
        "Dropped so far: 1",
        'I heard that Ada said: "Good morning"',
        "Dropped so far: 2",
    ],
    "switch_process": [
        "Go to the north exit.",
        "Again: go to the north exit.",
        "You can come back in.",
        "Lovely weather today.",
    ],
}


@pytest.mark.parametrize("name", PRINTED)
def test_example(name, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    assert capsys.readouterr().out.splitlines() == PRINTED[name]
