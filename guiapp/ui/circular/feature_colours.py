"""The shown features of a track with their colours on the map, and the legend entries for those."""

from dataclasses import dataclass

import numpy as np

from guiapp.genome.features import Features
from guiapp.genome.reading_frames import FRAME_NAMES
from guiapp.project.project import Track
from guiapp.runtime.arrays import BoolArray, Ints
from guiapp.ui.tracks.feature_styles import (
    FORWARD_COLOUR,
    REVERSE_COLOUR,
    FeatureStyles,
    KeyEntry,
    Pattern,
    style_features,
)
from guiapp.ui.widgets.legend import LegendEntry, LegendSymbol

_CDS_ENTRIES = KeyEntry("CDS, forward", FORWARD_COLOUR), KeyEntry("CDS, reverse", REVERSE_COLOUR)
_SYMBOLS: dict[Pattern, LegendSymbol] = {Pattern.SOLID: "box", Pattern.DASHED: "dashed outline"}


@dataclass(frozen=True, eq=False)
class FeatureColours:
    features: Features
    styles: FeatureStyles
    rows: Ints  # Of the shown features.
    pieces: Ints  # The indices of their pieces.
    piece_colour: Ints  # For each of `pieces`: an index into the track's palette.
    key: tuple[KeyEntry, ...]

    @classmethod
    def from_features(cls, features: Features, track: Track, is_suggestion: BoolArray | None = None) -> FeatureColours:
        """Use the track's style. Its automatic frame colours become strand colours, as frames mean little here."""
        styles = style_features(features, track, is_suggestion=is_suggestion)
        rows = np.flatnonzero(styles.is_shown)
        pieces, key = features.get_piece_indices(rows), styles.list_key_entries(features, rows)
        piece_colour = styles.piece_colour[pieces]
        if track.display.colour_mode == "auto":
            strand_colour = np.where(piece_colour < len(FRAME_NAMES) // 2, FORWARD_COLOUR, REVERSE_COLOUR)
            piece_colour = np.where(piece_colour < len(FRAME_NAMES), strand_colour, piece_colour)
            cds_key = [entry for entry in _CDS_ENTRIES if entry.colour in piece_colour]
            key = [] if track.colour else cds_key + [entry for entry in key if entry.colour >= len(FRAME_NAMES)]
        return cls(features, styles, rows, pieces, piece_colour, tuple(key))

    def flag_pieces(self, *kinds: str) -> BoolArray:
        """Flag those of `pieces` whose feature is of one of `kinds`."""
        return np.repeat(self.features.kind.is_in(*kinds)[self.rows], self.features.piece_count[self.rows])

    def get_legend_entry(self, title: str, palette: list[str]) -> LegendEntry:
        """Return the entry of the whole ring, in the colour of most of its CDS or, without any, its features."""
        is_cds = self.flag_pieces("CDS")
        colour = palette[np.bincount(self.piece_colour[is_cds | ~is_cds.any()], minlength=1).argmax()]
        return LegendEntry(title if len(self.rows) else f"{title} (no features)", colour)

    def list_key_entries(self, palette: list[str]) -> list[LegendEntry]:
        if [entry.colour for entry in self.key] == [len(FRAME_NAMES)]:  # The default, which the ring's entry explains.
            return []
        return [
            LegendEntry(entry.label, palette[entry.colour], _SYMBOLS.get(entry.pattern, "outline"))
            for entry in self.key
        ]
