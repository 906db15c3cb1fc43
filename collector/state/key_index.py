"""`KeyIndex`: which page of observations holds each key."""

import sqlite3
from bisect import bisect_right
from collections.abc import Container
from itertools import accumulate, repeat

import msgspec

_decode_keys = msgspec.msgpack.Decoder(list[int]).decode
_MOST_SEARCHES = 64  # unpacking every key takes about as long as this many searches


class KeyIndex:
    """Maps keys to pages. The saved keys stay packed until there are many lookups.

    A million keys take 100 MB and a quarter of a second as a dict, and 9 MB as they are stored.
    Most passes look up only a few new calls, which a search of the packed bytes does sooner.
    """

    def __init__(self, db: sqlite3.Connection) -> None:
        rows = db.execute("SELECT id, keys FROM pages").fetchall()
        self._ids = [id for id, _ in rows]
        self._starts = [0, *accumulate(len(keys) for _, keys in rows)]
        self._bytes = b"".join(keys for _, keys in rows)
        self._packed = set(range(len(rows)))  # the positions in `_ids` of pages not yet unpacked
        self._searches = 0
        # The keys of the unpacked pages, and all new keys. Look a key up before changing it here.
        self.unpacked: dict[int, int] = {}

    def __contains__(self, key: object) -> bool:
        return isinstance(key, int) and self.page_of(key) is not None

    def page_of(self, key: int) -> int | None:
        if self._packed and key not in self.unpacked:
            self._search(key)
        return self.unpacked.get(key)

    def for_many_lookups(self) -> Container[int]:
        """Return the container with the fastest `in`, for a loop over many keys."""
        return self if self._packed else self.unpacked

    def _search(self, key: int) -> None:
        """Unpack each page whose bytes have the key's, or all pages after many searches."""
        self._searches += 1
        if self._searches > _MOST_SEARCHES:
            for position in sorted(self._packed):
                self._unpack(position)
            return
        wanted, start = msgspec.msgpack.encode(key), 0
        while key not in self.unpacked and (found := self._bytes.find(wanted, start)) >= 0:
            position = bisect_right(self._starts, found) - 1
            start = self._starts[position + 1]
            if position in self._packed:
                self._unpack(position)

    def _unpack(self, position: int) -> None:
        keys = _decode_keys(self._bytes[self._starts[position] : self._starts[position + 1]])
        self.unpacked.update(zip(keys, repeat(self._ids[position])))
        self._packed.remove(position)
        if not self._packed:
            self._bytes = b""
