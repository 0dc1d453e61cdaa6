"""Settings. Later layers win: defaults, preset, file, environment, flags or keywords."""

from flashbulb.config.layers import load_config
from flashbulb.config.presets import NADINE_EMBEDDER, PRESETS
from flashbulb.config.schema import CaptionEndpoint, Config, Rules

__all__ = ["NADINE_EMBEDDER", "PRESETS", "CaptionEndpoint", "Config", "Rules", "load_config"]
