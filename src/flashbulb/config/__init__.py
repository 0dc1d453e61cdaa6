"""Settings. Later layers win: defaults, preset, file, environment, flags or keywords."""

from flashbulb.config.endpoints import CaptionEndpoint, ChatEndpoint, Serve, is_loopback
from flashbulb.config.layers import as_companion, load_config, with_model_defaults
from flashbulb.config.presets import NADINE_EMBEDDER, PRESETS
from flashbulb.config.robot import Mqtt
from flashbulb.config.schema import POLICIES, Config, Rules

__all__ = [
    "NADINE_EMBEDDER",
    "POLICIES",
    "PRESETS",
    "CaptionEndpoint",
    "ChatEndpoint",
    "Config",
    "Mqtt",
    "Rules",
    "Serve",
    "as_companion",
    "is_loopback",
    "load_config",
    "with_model_defaults",
]
