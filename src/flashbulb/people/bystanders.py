"""Which faces are painted out of a picture before it is embedded, captioned or written."""

import logging
from contextlib import suppress

from flashbulb.config import Config
from flashbulb.errors import StoreAwayError
from flashbulb.models.choice import Models
from flashbulb.people.faces import rivals
from flashbulb.people.gallery import Gallery
from flashbulb.records import Detection, Pixels
from flashbulb.store.base import MASK_STRANGERS, Store

log = logging.getLogger(__name__)


class Masking:
    """Someone who has withdrawn may be side-on, and someone who was erased is a stranger.

    So once there is such a person, only a face that is recognised as another's stays.
    """

    def __init__(self, config: Config, store: Store, models: Models, gallery: Gallery) -> None:
        self._privacy = config.privacy
        self._store = store
        self._models = models
        self._gallery = gallery
        self._told = False

    def rule(self) -> str | None:
        """It changes whenever another picture would come of `apply`. None if nothing is masked."""
        if self._privacy.masks:
            return "others"
        wanted, withdrawn = self._privacy.mask_strangers, self._gallery.withdrawn()
        if wanted is None:
            with suppress(StoreAwayError):
                wanted = MASK_STRANGERS in self._store.blobs(None, "modes")
        if (wanted or withdrawn) and not self._models.faces_on:
            if not self._told:
                self._told = True
                log.warning("With models.faces at none, those who opted out cannot be masked.")
            return None
        return f"strangers {withdrawn}" if wanted or withdrawn else None

    def apply(self, image: Pixels, person: str | None) -> Pixels:
        """The same array, if there is nothing to mask. In doubt, the person's own face goes too."""
        if (rule := self.rule()) is None:
            return image
        gallery = self._gallery
        spared = [_face_of(gallery, person, image) if person else None]
        if rule != "others":
            gallery.refresh()
            faces = (face.detection for face in gallery.find(image, still=True))
            spared += [f for f in faces if gallery.match(gallery.embed(image, f)).identity.person]
        return gallery.mask_all_but(image, *filter(None, spared))


def _face_of(gallery: Gallery, person: str, image: Pixels) -> Detection | None:
    if not (faces := gallery.find(image, still=True)):
        return None
    gallery.refresh()
    if not gallery.has_face(person):  # the caller's word for who is nearest is all there is
        nearest = faces[0].detection
        scores = gallery.similarities(gallery.embed(image, nearest)).values()
        alone = rivals(faces) == 1 and max(scores, default=0) < gallery.threshold
        return nearest if alone else None
    readings = {f.detection: gallery.match(gallery.embed(image, f.detection)) for f in faces}
    theirs = {face: r.identity for face, r in readings.items() if r.identity.person == person}
    return max(theirs, key=lambda face: theirs[face].confidence, default=None)
