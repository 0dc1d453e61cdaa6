"""What of the camera's view may be written outside the store."""

from flashbulb.config import Config
from flashbulb.errors import ConsentError
from flashbulb.people.bystanders import with_only, without_withdrawn
from flashbulb.people.gallery import Gallery
from flashbulb.privacy.permissions import Permissions
from flashbulb.records import Pixels


class Snapshots:
    def __init__(self, config: Config, permissions: Permissions, gallery: Gallery) -> None:
        self._masks = config.privacy.masks
        self._permissions = permissions
        self._gallery = gallery

    def of(self, image: Pixels, active: str | None) -> Pixels:
        if self._permissions.paused:
            raise ConsentError("The store is paused, so no picture is written. Resume it first.")
        if not self._masks:
            return without_withdrawn(self._gallery, image)
        consents = active and not self._permissions.refusal(self._permissions.terms(active))
        return with_only(self._gallery, active if consents else None, image)
