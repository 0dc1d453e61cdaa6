"""What of the camera's view may be written outside the store."""

from flashbulb.errors import ConsentError
from flashbulb.people.bystanders import Masking
from flashbulb.privacy.permissions import Permissions
from flashbulb.records import Pixels


def snapshot(
    image: Pixels, active: str | None, permissions: Permissions, masking: Masking
) -> Pixels:
    if permissions.paused:
        raise ConsentError("The store is paused, so no picture is written. Resume it first.")
    consents = active and not permissions.refusal(permissions.terms(active))
    return masking.apply(image, active if consents else None)
