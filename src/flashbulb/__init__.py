"""A selective memory of what a robot or an LLM agent saw and heard.

from flashbulb import SelectiveMemory

with SelectiveMemory("./memory") as memory:
    memory.see("frame.jpg", person="ada")
    memory.feel("joy", 0.9, utterance="I got the job!")
    for hit in memory.recall("ada", "Remember when I told you about the job?"):
        print(hit.scene.image_path, hit.scene.description, hit.confidence)
"""

from flashbulb.config import Config
from flashbulb.errors import (
    ConfigError,
    ConsentError,
    FlashbulbError,
    InputError,
    ModelError,
    NotFoundError,
    StoreError,
)
from flashbulb.memory import SelectiveMemory
from flashbulb.recall.messages import as_messages
from flashbulb.records import (
    Brief,
    Day,
    Decision,
    Dropped,
    Event,
    Face,
    Identity,
    Plan,
    Profile,
    Receipt,
    Recollection,
    Scene,
    Screening,
    Sighting,
    Status,
    Terms,
    Transfer,
    Visit,
)

__all__ = [
    "Brief",
    "Config",
    "ConfigError",
    "ConsentError",
    "Day",
    "Decision",
    "Dropped",
    "Event",
    "Face",
    "FlashbulbError",
    "Identity",
    "InputError",
    "ModelError",
    "NotFoundError",
    "Plan",
    "Profile",
    "Receipt",
    "Recollection",
    "Scene",
    "Screening",
    "SelectiveMemory",
    "Sighting",
    "Status",
    "StoreError",
    "Terms",
    "Transfer",
    "Visit",
    "as_messages",
]
