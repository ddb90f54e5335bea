"""Codes for ids, in order of first appearance. They stay the same from block to block and from day to day.

Arrow and pandas hash one array at a time, so each block would pay again for every id so far. This table stays.
"""

import numpy as np
import pyarrow as pa

from mccf.compiled import inner, kernel, prefetch
from mccf.data.ids import pack_ids, unpack_ids
from mccf.online.events import grow_to_fit
from mccf.storage.files import Arrays

_MAX_SHORT_ID = 7  # bytes. A short id is its own key, and a longer one has a hash that must be confirmed
_AHEAD = 16
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in Knuth's multiplicative hashing


class Numbering:
    """A hash table from ids to codes, with open addressing. It keeps the ids as Arrow does: bytes and offsets."""

    def __init__(self) -> None:
        self.count = 0
        self.utf8 = np.zeros(0, np.uint8)
        self.offsets = np.zeros(1, np.int64)
        self.slots = np.zeros((1024, 2), np.int64)  # a key, which is 0 in a free slot, and its code

    def codes(self, texts: pa.Array, rows: np.ndarray) -> np.ndarray:
        """Return the code of the text at each of these positions, giving new ids the next codes. A blank gets -1."""
        utf8, offsets = pack_ids("", texts).values()
        utf8.flags.writeable = False  # so that one compiled version serves every source
        rows = rows.astype(np.int32, copy=False)
        done = 0
        keys = np.empty(len(texts), np.int64)
        codes = np.empty(len(rows), np.int32)
        _make_keys(utf8, offsets, keys)
        self.utf8 = grow_to_fit(self.utf8, self.offsets[self.count] + len(utf8))
        while done < len(rows):
            if 2 * self.count >= len(self.slots):
                smaller = self.slots
                self.slots = np.zeros((2 * len(smaller), 2), np.int64)
                _rehash(smaller, self.slots)
            self.offsets = grow_to_fit(self.offsets, len(self.slots) // 2 + 1)
            known = self.slots, self.utf8, self.offsets, self.count
            done, self.count = _assign_codes(*known, utf8, offsets, keys, rows, codes, done)
        return codes

    def stored(self, name: str) -> Arrays:
        """Return the ids in the order of their codes, as two arrays whose names start with `name`."""
        return {
            f"{name}_utf8": self.utf8[: self.offsets[self.count]],
            f"{name}_offsets": self.offsets[: self.count + 1],
        }

    @classmethod
    def restore(cls, name: str, arrays: Arrays) -> "Numbering":
        """Make the table again from what `stored` gave."""
        ids = unpack_ids(name, arrays)
        numbering = cls()
        numbering.codes(pa.array(ids), np.arange(len(ids)))
        return numbering


@kernel
def _make_keys(utf8: np.ndarray, offsets: np.ndarray, keys: np.ndarray) -> None:
    """Fill in each id's key: 0 for an empty id, positive for a short one and negative for a long one."""
    for row in range(len(keys)):
        start = np.uint64(offsets[row])
        end = np.uint64(offsets[row + 1])
        key = end - start
        if key <= _MAX_SHORT_ID:
            for i in range(start, end):
                key = key << np.uint64(8) | np.uint64(utf8[i])
        else:
            for i in range(start, end):
                key = (key ^ np.uint64(utf8[i])) * _MULTIPLIER
            key |= np.uint64(1) << np.uint64(63)
        keys[row] = key


@inner
def _first_slot(slots: np.ndarray, key: int) -> int:
    """Return the slot at which the search for a key starts."""
    mixed = np.uint64(key) * _MULTIPLIER
    mixed ^= mixed >> np.uint64(32)
    high_bits = mixed * _MULTIPLIER >> np.uint64(32)
    return np.int64(high_bits) & (len(slots) - 1)  # type: ignore[return-value]


@kernel
def _rehash(smaller: np.ndarray, slots: np.ndarray) -> None:
    for old in range(len(smaller)):
        key = smaller[old, 0]
        if key:
            slot = _first_slot(slots, key)
            while slots[slot, 0]:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot, 0] = key
            slots[slot, 1] = smaller[old, 1]


@inner
def _are_equal(a: np.ndarray, b: np.ndarray) -> bool:
    differences = len(a) ^ len(b)
    for i in range(min(len(a), len(b))):
        differences |= a[i] ^ b[i]
    return not differences


@kernel
def _assign_codes(
    slots: np.ndarray,
    known_utf8: np.ndarray,
    known_offsets: np.ndarray,
    count: int,
    utf8: np.ndarray,
    offsets: np.ndarray,
    keys: np.ndarray,
    rows: np.ndarray,
    codes: np.ndarray,
    done: int,
) -> tuple[int, int]:
    """Fill in codes until the rows end or the table is half full. Return the numbers of rows done and ids known."""
    while done < len(rows) and 2 * count < len(slots):
        # Each of a long id's three look-ups needs the one before, so they are asked for in stages.
        if done + 3 * _AHEAD < len(rows):
            prefetch(slots, 2 * _first_slot(slots, keys[rows[done + 3 * _AHEAD]]))
            if keys[rows[done]] < 0:
                later_slot = _first_slot(slots, keys[rows[done + 2 * _AHEAD]])
                prefetch(known_offsets, slots[later_slot, 1])
                sooner_slot = _first_slot(slots, keys[rows[done + _AHEAD]])
                prefetch(known_utf8, known_offsets[slots[sooner_slot, 1]])
        row = rows[done]
        code = -1
        key = keys[row]
        text = utf8[offsets[row] : offsets[row + 1]]
        slot = _first_slot(slots, key)
        while key and code < 0:
            if not slots[slot, 0]:
                slots[slot, 0] = key
                slots[slot, 1] = count
                code = count
                count += 1
                known_offsets[count] = known_offsets[code] + len(text)
                for i in range(len(text)):
                    known_utf8[known_offsets[code] + i] = text[i]
            elif slots[slot, 0] == key:
                candidate = slots[slot, 1]
                if key > 0 or _are_equal(known_utf8[known_offsets[candidate] : known_offsets[candidate + 1]], text):
                    code = candidate
            slot = (slot + 1) & (len(slots) - 1)
        codes[done] = code
        done += 1
    return done, count
