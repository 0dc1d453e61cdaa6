"""The settings that a store remembers, so that a command without them still keeps to them."""

from flashbulb.config import Config
from flashbulb.store.base import MASK_STRANGERS, Store

MODES = {
    "modes/opt-in": ("privacy", "opt_in"),
    "modes/mask-others": ("privacy", "mask_others"),
    MASK_STRANGERS: ("privacy", "mask_strangers"),
    "modes/full-log": ("study", "full_log"),
    "modes/log-recall": ("study", "log_recall"),
}


def with_modes(config: Config, store: Store) -> Config:
    """The settings, with the store's modes where they say nothing."""
    for flag in modes_of(store):
        name, key = MODES[flag]
        if getattr(section := getattr(config, name), key) is None:
            config = config.model_copy(update={name: section.model_copy(update={key: True})})
    return config


def remember_modes(config: Config, store: Store) -> None:
    held = modes_of(store)
    for flag, (name, key) in MODES.items():
        wanted = getattr(getattr(config, name), key)
        if wanted and flag not in held:
            store.put_blob(None, flag, b"")
        elif wanted is False and flag in held:
            store.remove_blob(None, flag)


def modes_of(store: Store) -> list[str]:
    return sorted(MODES.keys() & store.blobs(None, "modes"))
