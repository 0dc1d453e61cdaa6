"""Whom we trust to be the broker, and how we prove who we are."""

import os
import ssl
from pathlib import Path

from flashbulb.config import Mqtt
from flashbulb.errors import ConfigError
from flashbulb.text import first_line


def tls_context(settings: Mqtt) -> ssl.SSLContext | None:
    names = "ca_file", "cert_file", "key_file"
    files = {n: Path(file).expanduser() for n in names if (file := getattr(settings, n))}
    if not settings.tls:
        if name := next(iter(files), None):
            raise ConfigError(f"mqtt.{name} is set, and mqtt.tls is not. Set mqtt.tls to true.")
        return None
    if "key_file" in files and "cert_file" not in files:
        raise ConfigError("mqtt.key_file is set alone. Name its certificate in mqtt.cert_file.")
    try:
        context = ssl.create_default_context(cafile=files.get("ca_file"))
    except OSError as error:
        raise ConfigError(
            f"mqtt.ca_file cannot be read ({first_line(error)}). Name a PEM file."
        ) from error
    if "cert_file" in files:
        # Never None, for which OpenSSL would ask at the terminal and hold up a service for ever.
        password = os.environ.get("FLASHBULB_MQTT_KEY_PASSWORD", "")
        try:
            context.load_cert_chain(files["cert_file"], files.get("key_file"), password)
        except OSError as error:
            raise ConfigError(
                f"mqtt.cert_file or mqtt.key_file cannot be used ({first_line(error)}). Name a PEM "
                "certificate and its own key, with any passphrase in FLASHBULB_MQTT_KEY_PASSWORD."
            ) from error
    return context
