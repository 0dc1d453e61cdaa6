"""The settings of a live run: the camera and the broker."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from flashbulb.config.kinds import Positive, Section


class Camera(Section):
    """The live camera."""

    field_of_view: Annotated[Positive, Field(lt=180)] = 65.0
    """Its horizontal angle, in degrees. `look_at` takes its depth from this and a face's size."""
    rotate: Annotated[int, Field(ge=-270, le=270, multiple_of=90)] = 0
    """Degrees by which to turn its frames clockwise. It holds for a recording in `watch` too."""
    ca_file: str | None = None
    """For `https` and `rtsps`: its certificate, or its authority's. Unset, the system's."""
    certificate_name: str | None = None
    """The name in that certificate, if it is not the host in the camera's address."""


class Mqtt(Section):
    """The broker of a live `watch`. Its password, if any, goes in `FLASHBULB_MQTT_PASSWORD`."""

    primary_host: str | None = None
    """Unset, there is no MQTT."""
    fallback_host: str | None = None
    """Used while the primary cannot be reached, or refuses us."""
    port: Annotated[int, Field(gt=0, lt=65536)] | None = None
    """Unset, it is 1883, or 8883 with TLS."""
    keepalive: Annotated[int, Field(gt=0, lt=65536)] = 60
    """The broker announces our last will after one and a half times this much silence."""
    username: str | None = None
    """The user, if the broker wants one."""
    tls: bool = False
    """Encrypt, and check the broker's certificate."""
    ca_file: str | None = None
    """The authority that signed that certificate. Unset, the system's are trusted."""
    cert_file: str | None = None
    """Our own certificate, if the broker wants one. It may hold its key too."""
    key_file: str | None = None
    """The key of that certificate. Any passphrase goes in `FLASHBULB_MQTT_KEY_PASSWORD`."""
    prefix: Annotated[str, Field(pattern=r"^[^#+\x00]*[^#+/\x00]$")] = "nadine"
    """The start of every topic."""
    snapshot_folders: list[str] = Field(default=[])
    """Where `capture_current_view` may write. With none, it is refused."""
    requests: bool = False
    """Answer recall and perception requests. Anyone on the broker can then read memories."""
    max_payload_kb: Positive = 256.0
    """A larger message is skipped."""

    @model_validator(mode="after")
    def _check_hosts(self) -> Self:
        # Of the whole section, so that the error does not repeat a password.
        if any(mark in f"{self.primary_host} {self.fallback_host}" for mark in "@/"):
            raise ValueError("A host is a bare name: set port and username apart")
        return self

    @property
    def actual_port(self) -> int:
        return self.port or (8883 if self.tls else 1883)
