"""The served folder, kept in step with its files.

Reading a skill's card is quick and scanning it is not, so all cards are read first. A skill is scanned when
it is about to be shown or the server is idle, and again whenever one of its files has changed.
"""

from __future__ import annotations

import itertools
import os
import re
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ga_memory.hubs.model import Query
from ga_memory.hubs.offers import Offer, card_of, find_offers, read_offer
from ga_memory.hubs.privacy import is_private
from ga_memory.hubs.replies import plain
from ga_memory.hubs.server.packing import pack
from ga_memory.hubs.server.shelf import UNSCANNED, WITHHELD, Listing, Shelf
from ga_memory.scan.acceptance import accepted_ids
from ga_memory.skills.finding import Candidate
from ga_memory.store.errors import GaMemoryError
from ga_memory.store.files import digest
from ga_memory.store.home import Home
from ga_memory.store.names import slugify
from ga_memory.store.secrets import mask_secrets

_INDEXED_CHARACTERS = 4000
_MAX_FINDINGS = 20
_SEARCH_ROUNDS = 10
# Below the ten seconds after which clients give up.
_SETTLE_SECONDS = 5


@dataclass(frozen=True)
class Stats:
    """`total` leaves out the withheld skills, and includes those that still await their scan."""

    total: int
    safe_count: int
    categories: dict[str, int]
    withheld: int
    unscanned: int


class Catalog:
    def __init__(self, home: Home, folder: Path) -> None:
        self.root = folder.resolve()
        if not self.root.is_dir():
            raise GaMemoryError(f"There is no folder {folder}.", "Give a folder of skills or SOPs.")
        if is_private(self.root):
            raise GaMemoryError(f"{folder} holds private memory.", "Give a folder of skills or SOPs.")
        self.shelf = Shelf()
        self._home = home
        self._accepted = accepted_ids(home)
        self._known: dict[str, tuple[int, int]] = {}  # An offer's number and stamp, by its path.
        self._numbers = itertools.count()
        self._changing = threading.RLock()

    def __len__(self) -> int:
        return len(self._known)

    def refresh(self, pause: Callable[[], None] = lambda: None) -> None:
        """Take in what was added, changed or removed. `pause` is called between skills."""
        missing = set(self._known)
        for offer in find_offers(self.root):
            missing.discard(offer.path)
            if self._known.get(offer.path, (0, None))[1] != offer.stamp():
                self._read(offer)
            pause()
        for path in missing:
            self._forget(path)

    def scan_one(self) -> bool:
        """Scan a skill that awaits it, and tell whether there was one."""
        waiting = self.shelf.unscanned()
        if waiting:
            self.current(waiting)
        return waiting is not None

    def settle(self) -> None:
        """Scan what awaits it, for as long as a client will wait."""
        deadline = time.monotonic() + _SETTLE_SECONDS
        while time.monotonic() < deadline and self.scan_one():
            pass

    def current(self, listing: Listing | None) -> Listing | None:
        """The skill as its files are now, scanned; None if it is gone or withheld."""
        if listing and (listing.verdict == UNSCANNED or listing.stamp != listing.offer.stamp()):
            with self._changing:
                listing = self.shelf.by_number(listing.number)
                if listing and listing.stamp != listing.offer.stamp():
                    listing = self._read(listing.offer)
                if listing and listing.verdict == UNSCANNED:
                    listing = self._scan(listing)
        return listing if listing and listing.is_served else None

    def served(self, listings: Iterable[Listing | None]) -> Iterator[Listing]:
        return filter(None, map(self.current, listings))

    def search(self, query: Query) -> list[tuple[Listing, float]]:
        """The best matches with their relevance, which is 1 for the first."""
        for _ in range(_SEARCH_ROUNDS):
            scores = dict(self.shelf.matches(query))
            listed = list(filter(None, map(self.shelf.by_number, scores)))
            hits = list(self.served(listed))
            # A match that turns out to be changed or withheld gives its place to another.
            if [hit.stamp for hit in hits] == [listing.stamp for listing in listed]:
                break
        return [(hit, scores[hit.number] / scores[hits[0].number]) for hit in hits]

    def stats(self) -> Stats:
        verdicts: Counter[str] = Counter()
        categories: Counter[str] = Counter()
        for verdict, category, count in self.shelf.counts():
            verdicts[verdict] += count
            if verdict != WITHHELD:
                categories[category] += count
        return Stats(
            categories.total(), verdicts["pass"], dict(categories), verdicts[WITHHELD], verdicts[UNSCANNED]
        )

    def _read(self, offer: Offer) -> Listing | None:
        with self._changing:
            if not os.path.lexists(offer.path):
                self._forget(offer.path)
                return None
            stamp, candidate = offer.stamp(), read_offer(offer)
            number = self._known[offer.path][0] if offer.path in self._known else next(self._numbers)
            card = card_of(candidate, self._key(candidate, number))
            card = replace(card, category=card.category or self._category(candidate))
            listing = Listing(number, offer, stamp, card)
            self.shelf.put(listing, mask_secrets(candidate.page.body[:_INDEXED_CHARACTERS]))
            self._known[offer.path] = number, stamp
            return listing

    def _scan(self, listing: Listing) -> Listing:
        place, notice = os.path.relpath(listing.offer.path, self.root), self._home.listener.notice
        try:
            packed = pack(listing.offer, listing.card, self._accepted)
        except Exception as error:
            # One skill that cannot be read or scanned must not take the others down.
            reason = error.message if isinstance(error, GaMemoryError) else f"{type(error).__name__}: {error}"
            notice(f"Withheld {place}: {reason}")
            listing = replace(listing, verdict=WITHHELD)
            self.shelf.put(listing)
            return listing
        if packed.left_out:
            paths = plain(", ".join(packed.left_out), 200)
            notice(f"Serving {place} without {paths}: private, secret or linked.")
        listing = replace(
            listing,
            verdict=packed.report.verdict,
            findings=packed.report.findings[:_MAX_FINDINGS],
            digest=digest(packed.archive),
            size=len(packed.archive),
        )
        self.shelf.put(listing, archive=packed.archive)
        return listing

    def _forget(self, path: str) -> None:
        with self._changing:
            if known := self._known.pop(path, None):
                self.shelf.drop(known[0])

    def _key(self, candidate: Candidate, number: int) -> str:
        """A name that a well-known index accepts: lower-case ASCII, and no other skill's."""
        words = slugify(candidate.name, fallback="skill", separator="-", limit=64)
        key = "-".join(re.findall("[a-z0-9]+", words))
        if key != words:
            key = _marked(key, candidate.name)
        holder = self.shelf.by_key(key)
        if holder and holder.number != number and not os.path.lexists(holder.offer.path):
            self._forget(holder.offer.path)  # The skill has moved.
        elif holder and holder.number != number:
            key = _marked(key, candidate.place.relative_to(self.root).as_posix())
        return key

    def _category(self, candidate: Candidate) -> str:
        folders = [
            name
            for name in candidate.place.parts[len(self.root.parts) : -1]
            if name not in ("skills", "memory")
        ]
        return plain(folders[-1], 50) if folders else "general"


def _marked(key: str, identity: str) -> str:
    return f"{key[:54].rstrip('-') or 'skill'}-{digest(identity.encode(errors='replace'))[:8]}"
