"""Gives each feature of a track its visibility, colour and pattern. Safe on any thread, and valid for either theme."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from guiapp.genome.columns import CategoricalColumn
from guiapp.genome.feature import unpack_qualifiers
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import CODING_TRANSCRIPTS
from guiapp.genome.reading_frames import FRAME_NAMES, compute_piece_frames
from guiapp.project.feature_display import FeatureDisplay
from guiapp.project.project import Track
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.ui.tracks.feature_filter import (
    CODING_KINDS,
    PSEUDOGENE,
    flag_shown,
    get_display_types,
    get_linked_parent_rows,
)
from guiapp.ui.widgets.theme import Theme

# Palette indices. Those below DEFAULT_COLOUR are the six frames.
DEFAULT_COLOUR, _NEUTRAL_COLOUR, _RNA_COLOUR, _PSEUDOGENE_COLOUR, _REPEAT_COLOUR = range(6, 11)
FORWARD_COLOUR, REVERSE_COLOUR = 0, 5
CATEGORY_COLOURS = 0, 2, 1, 4, 5, 3, _RNA_COLOUR
_REPEAT_WORDS = "repeat", "transpos", "mobile_", "satellite", "insertion_sequence", "crispr"


class Pattern(IntEnum):
    SOLID = 0
    HOLLOW = 1
    HATCHED = 2
    STRIPED = 3
    DASHED = 4


class KeyEntry(NamedTuple):
    label: str
    colour: int  # An index into `get_palette`.
    pattern: Pattern = Pattern.SOLID


_PATTERN_ENTRIES = (
    KeyEntry("other features", DEFAULT_COLOUR),
    KeyEntry("RNA", _RNA_COLOUR, Pattern.HOLLOW),
    KeyEntry("pseudogene", _PSEUDOGENE_COLOUR, Pattern.HATCHED),
    KeyEntry("repeat", _REPEAT_COLOUR, Pattern.STRIPED),
    KeyEntry("possible", _PSEUDOGENE_COLOUR, Pattern.DASHED),
)
_AUTOMATIC_ENTRIES = *_PATTERN_ENTRIES, KeyEntry("UTR or mRNA", _NEUTRAL_COLOUR)
_FRAME_ENTRIES = tuple(KeyEntry(name, frame) for frame, name in enumerate(FRAME_NAMES))
_STRAND_ENTRIES = (
    KeyEntry("forward", FORWARD_COLOUR),
    KeyEntry("reverse", REVERSE_COLOUR),
    KeyEntry("no strand", _NEUTRAL_COLOUR),
)


@dataclass(frozen=True, eq=False)
class FeatureStyles:
    is_shown: BoolArray  # By feature. False if it is filtered out, or if another feature stands for it.
    pattern: Ints  # By feature.
    piece_colour: Ints  # By piece: an index into `get_palette`. The exons of one CDS can differ in frame.
    piece_entry: Ints  # By piece: an index into `entries`.
    entries: tuple[KeyEntry, ...]

    def list_key_entries(self, features: Features, rows: Ints) -> list[KeyEntry]:
        """Return the entries that explain the colours and patterns of the features `rows`."""
        used_indices = np.unique(self.piece_entry[features.get_piece_indices(rows)]).tolist()
        entries = [self.entries[index] for index in used_indices]
        if entries == [_PATTERN_ENTRIES[Pattern.SOLID]]:
            entries = [KeyEntry("features", DEFAULT_COLOUR)]
        patterns = set(self.pattern[rows].tolist()) - {Pattern.SOLID, *(entry.pattern for entry in entries)}
        return entries + [_PATTERN_ENTRIES[pattern]._replace(colour=_NEUTRAL_COLOUR) for pattern in sorted(patterns)]


def style_features(
    features: Features, track: Track, is_shown: BoolArray | None = None, is_suggestion: BoolArray | None = None
) -> FeatureStyles:
    """Apply the display options of `track`. Pass `is_shown` if `flag_shown` has already been called."""
    display, types = track.display, get_display_types(features)
    is_shown = flag_shown(features, display) if is_shown is None else is_shown
    patterns = np.array([get_pattern(name) for name in types.names], np.int64)[types.index]
    if is_suggestion is not None:
        patterns[is_suggestion] = Pattern.DASHED
    entries: tuple[KeyEntry, ...]
    if display.colour_mode == "strand":
        entries, piece_entry = _STRAND_ENTRIES, np.array([2, 0, 1])[features.piece_strand]
    elif display.colour_mode in ("type", "qualifier"):
        values = types if display.colour_mode == "type" else _read_values(features, is_shown, display.colour_qualifier)
        entries, entry_indices = _assign_categories(values, is_shown, display)
        piece_entry = np.repeat(entry_indices, features.piece_count)
    else:
        is_auto = display.colour_mode == "auto"
        entries = _FRAME_ENTRIES + (_AUTOMATIC_ENTRIES if is_auto else (KeyEntry("no frame", _NEUTRAL_COLOUR),))
        has_frame = np.repeat((types if is_auto else features.kind).is_in(*CODING_KINDS), features.piece_count)
        # The accent colour of an analysis's other features would make its UTRs look like coding exons.
        is_mrna = types.is_in(*CODING_TRANSCRIPTS) & (track.kind == "analysis")
        automatic_entry = np.where(is_mrna, len(_PATTERN_ENTRIES), patterns)
        other_entry = len(_FRAME_ENTRIES) + np.repeat(automatic_entry * is_auto, features.piece_count)
        piece_entry = np.where(has_frame, compute_piece_frames(features), other_entry)
    colours = np.array([entry.colour for entry in entries])
    return FeatureStyles(is_shown, patterns, colours[piece_entry], piece_entry, entries)


def get_palette(track: Track, theme: Theme) -> list[str]:
    """Return the colours that `FeatureStyles.piece_colour` and `KeyEntry.colour` index."""
    default = theme.accent if track.kind == "analysis" else theme.neutral
    palette = [*theme.frames, default, theme.neutral, theme.extra, theme.muted, theme.series[3]]
    return [track.colour] * len(palette) if track.colour and track.display.colour_mode == "auto" else palette


@cache
def get_pattern(display_type: str) -> Pattern:
    if display_type == PSEUDOGENE:
        return Pattern.HATCHED
    if display_type.removesuffix("_gene").endswith(("RNA", "ribozyme")) and display_type not in CODING_TRANSCRIPTS:
        return Pattern.HOLLOW
    is_repeat = display_type == "LTR" or any(word in display_type.lower() for word in _REPEAT_WORDS)
    return Pattern.STRIPED if is_repeat and not display_type.endswith("gene") else Pattern.SOLID


def make_qualifier_reader(features: Features) -> Callable[[int], dict[str, str]]:
    """Return a function from a row to its qualifiers' first values, with those that it inherits from its gene."""
    parents = get_linked_parent_rows(features).tolist()

    def read_qualifiers(row: int) -> dict[str, str]:
        lineage = [row]
        while len(lineage) < 3 and parents[lineage[-1]] >= 0:
            lineage.append(parents[lineage[-1]])
        return dict(reversed(unpack_qualifiers(";".join(features.attributes[member] for member in lineage))))

    return read_qualifiers


def _read_values(features: Features, is_shown: BoolArray, key: str) -> CategoricalColumn:
    read_qualifiers = make_qualifier_reader(features)
    values = (read_qualifiers(row).get(key, "") if flag else "" for row, flag in enumerate(is_shown.tolist()))
    return CategoricalColumn.from_strings(values)


def _assign_categories(
    values: CategoricalColumn, is_shown: BoolArray, display: FeatureDisplay
) -> tuple[tuple[KeyEntry, ...], Ints]:
    """Return the key and each feature's entry. Values that are not stored in `display` take any spare colours."""
    present_values = sorted(values.take(np.flatnonzero(is_shown)).count_rows())
    names = [name for name in dict.fromkeys((*display.colour_values, *present_values)) if name][: len(CATEGORY_COLOURS)]
    is_type = display.colour_mode == "type"
    entries = [
        KeyEntry(name, colour, get_pattern(name) if is_type else Pattern.SOLID)
        for name, colour in zip(names, CATEGORY_COLOURS, strict=False)
    ]
    entries.append(KeyEntry("other" if is_type else "other or none", _NEUTRAL_COLOUR))
    indices = {name: index for index, name in enumerate(names)}
    return tuple(entries), np.array([indices.get(name, len(names)) for name in values.names], np.int64)[values.index]
