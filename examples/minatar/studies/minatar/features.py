"""Binary features of a MinAtar screen, the same for every game."""

import numpy as np

from swiftgq import compiled

SIDE = 10  # a screen is indexed by row, column and channel, with SIDE rows and SIDE columns
SPAN = 2 * SIDE - 1  # how many offsets there are along one axis
OFFSETS = SPAN * SPAN
NEAR = 2  # the reach of an anchor, in rows and in columns
SLOTS = 2**17


def lit_cells(screen):
    """Their indices in the flattened screen."""
    flat = screen.ravel()
    cells, count = np.empty(len(flat), np.int64), 0
    for cell in range(len(flat)):
        if flat[cell]:
            cells[count] = cell
            count += 1
    return cells[:count]


def seen_from(origin, place, channel):
    """One number for a cell's channel and its offset from `origin`."""
    return channel * OFFSETS + OFFSETS // 2 + place - origin


@compiled
class Cells:
    """The raw screen: each lit cell, and a bias."""

    def __init__(self, n_channels):
        self.n_features = SIDE * SIDE * n_channels + 1

    def __call__(self, screen):
        return np.append(lit_cells(screen), self.n_features - 1)


@compiled
class Relations:
    """Each lit cell, a bias, each pair of lit cells, and hashed triples that hold an anchor.

    An anchor is a cell that is the only one lit in its channel, as the player or a ball is.
    """

    def __init__(self, n_channels):
        self.n_channels = n_channels
        self.bias = SIDE * SIDE * n_channels
        self.first_pair = self.bias + 1
        self.first_slot = self.first_pair + n_channels * n_channels * OFFSETS
        self.n_features = self.first_slot + SLOTS
        # Tabulation hashing: a triple's slot is the XOR of a fixed random key for each member.
        rng, shape = np.random.default_rng(1), (3, n_channels * OFFSETS)
        self.position_keys = rng.integers(SLOTS, size=shape, dtype=np.int32)
        self.offset_keys = rng.integers(SLOTS, size=shape, dtype=np.int32)
        # The features found so far on one screen, as a list and as a mask.
        self.found, self.count = np.zeros(self.n_features, np.int64), 0
        self.is_found = np.zeros(self.n_features, np.bool_)

    def __call__(self, screen):
        cells = lit_cells(screen)
        channels, squares = cells % self.n_channels, cells // self.n_channels
        rows, columns = squares // SIDE, squares % SIDE
        places = rows * SPAN + columns  # each offset is then a difference of its own
        anchors = np.flatnonzero(np.bincount(channels)[channels] == 1)

        self.count = 0
        self.add(self.bias)
        for cell in cells:
            self.add(cell)
        self.add_pairs(places, channels)
        self.add_triples_by_position(cells, anchors)
        for anchor in anchors:
            self.add_triples_around(anchor, rows, columns, places, channels)
        features = self.found[: self.count].copy()
        self.is_found[features] = False
        return features

    def add(self, feature):
        if not self.is_found[feature]:
            self.is_found[feature] = True
            self.found[self.count] = feature
            self.count += 1

    def add_pairs(self, places, channels):
        """Two lit cells, by their channels and their offset."""
        seconds, is_found = seen_from(0, places, channels), self.is_found
        for i in range(len(places)):
            first = self.first_pair + channels[i] * self.n_channels * OFFSETS - places[i]
            for second in seconds[:i]:
                if not is_found[first + second]:  # most repeat, and this spares them the call
                    self.add(first + second)

    def add_triples_by_position(self, cells, anchors):
        """Two anchors and a lit cell."""
        keys = self.position_keys
        for i in range(len(anchors)):
            for j in range(i):
                both = keys[0, cells[anchors[i]]] ^ keys[1, cells[anchors[j]]]
                for cell in cells:
                    self.add(self.first_slot + (both ^ keys[2, cell]))

    def add_triples_around(self, anchor, rows, columns, places, channels):
        """An anchor's channel, and two other lit cells near it by their channels and offsets."""
        keys, near, n_near = self.offset_keys, np.empty_like(places), 0
        for i in range(len(places)):
            distance = max(abs(rows[i] - rows[anchor]), abs(columns[i] - columns[anchor]))
            if i != anchor and distance <= NEAR:
                near[n_near] = seen_from(places[anchor], places[i], channels[i])
                n_near += 1
        for i in range(n_near):
            both = keys[0, channels[anchor]] ^ keys[1, near[i]]
            for j in range(i):
                self.add(self.first_slot + (both ^ keys[2, near[j]]))
