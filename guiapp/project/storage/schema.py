"""The stored form of a project file. The keys here are fixed by the format; the model's field names are not."""

import json
from collections import defaultdict
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct, field

from guiapp.analysis.parameter import Value
from guiapp.editing.anchors import FLANK_LENGTH, Anchor
from guiapp.editing.edits import Edit, UnappliedEdit
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.locus import Locus
from guiapp.genome.orientation import Orientation
from guiapp.project.feature_display import ColourMode, FeatureDisplay, RowLayout
from guiapp.project.project import DEFAULT_TRACKS, Bookmark, Pin, Project, Scale, Track, TrackKind

_ENCODER = msgspec.json.Encoder(enc_hook=lambda numpy_scalar: numpy_scalar.item())
_Integer = Annotated[int, Meta(gt=-(2**53), lt=2**53)]
_Position = Annotated[int, Meta(ge=0, lt=2**53)]
_Piece = tuple[_Position, _Position, Annotated[int, Meta(ge=-1, le=1)]]
_Locus = tuple[str, _Integer, _Integer, _Integer]
_Context = Annotated[str, Meta(min_length=2 * FLANK_LENGTH, max_length=2 * FLANK_LENGTH)]


class _Record(Struct, omit_defaults=True, forbid_unknown_fields=True):
    """msgspec reports a ValueError from `__post_init__` together with the JSON path."""


class _Feature(_Record):
    seqid: str
    kind: str
    pieces: Annotated[tuple[_Piece, ...], Meta(min_length=1)]
    phase: Annotated[int, Meta(ge=0, le=2)] = 0
    partial5: bool = False
    partial3: bool = False
    score: float | None = None
    qualifiers: tuple[tuple[str, str], ...] = ()
    source: str = ""

    def __post_init__(self) -> None:
        if any(end < start for start, end, _ in self.pieces):
            raise ValueError("a piece ends before it starts")

    @classmethod
    def from_model(cls, feature: Feature) -> Self:
        """The public fields of `Feature` are as fixed as the stored keys, and have the same names."""
        return cls(*(getattr(feature, name) for name in cls.__struct_fields__))

    def to_model(self) -> Feature:
        fields = msgspec.structs.asdict(self)
        fields["pieces"] = tuple(map(Piece._make, self.pieces))
        return Feature(**fields)


class _Anchor(_Record):
    positions: tuple[_Position, ...]
    contexts: tuple[_Context, ...]
    checksum: _Integer = 0

    def __post_init__(self) -> None:
        if len(self.positions) != len(self.contexts):
            raise ValueError(f"{len(self.positions)} positions have {len(self.contexts)} contexts")

    @classmethod
    def from_model(cls, anchor: Anchor | None) -> Self | None:
        return cls(anchor.positions, anchor.contexts, anchor.checksum) if anchor else None

    def to_model(self) -> Anchor:
        return Anchor(self.positions, self.contexts, self.checksum)


class _Edit(_Record):
    track_id: str = field(name="lane")
    old: _Feature | None
    new: _Feature | None
    anchor: _Anchor | None = None

    def __post_init__(self) -> None:
        if not (self.old or self.new):
            raise ValueError("an edit has neither an old nor a new feature")

    @classmethod
    def from_model(cls, edit: Edit) -> Self:
        old, new = (_Feature.from_model(feature) if feature else None for feature in (edit.old, edit.new))
        return cls(edit.track_id, old, new, _Anchor.from_model(edit.anchor))

    def to_model(self) -> Edit:
        old, new = (feature.to_model() if feature else None for feature in (self.old, self.new))
        return Edit(self.track_id, old, new, self.anchor.to_model() if self.anchor else None)


class _UnappliedEdit(_Record):
    edit: _Edit
    reason: Literal["sequence", "conflict"]


class _Bookmark(_Record):
    name: str
    locus: _Locus
    anchor: _Anchor | None = None

    @classmethod
    def from_model(cls, bookmark: Bookmark) -> Self:
        return cls(bookmark.name, bookmark.locus, _Anchor.from_model(bookmark.anchor))

    def to_model(self) -> Bookmark:
        return Bookmark(self.name, Locus(*self.locus), self.anchor.to_model() if self.anchor else None)


class _FeatureDisplay(_Record):
    layout: RowLayout = "fitted"
    hidden_types: tuple[str, ...] = ()
    label_qualifier: str | None = ""
    colour_mode: ColourMode = "auto"
    colour_qualifier: str = ""
    colour_values: tuple[str, ...] = ()

    @classmethod
    def from_model(cls, display: FeatureDisplay) -> Self | None:
        """Return None for the default options. Types are sorted, so that equal projects give equal files."""
        fields: dict[str, Any] = vars(display) | {"hidden_types": tuple(sorted(display.hidden_types))}
        return None if display == FeatureDisplay() else cls(**fields)

    def to_model(self) -> FeatureDisplay:
        fields: dict[str, Any] = msgspec.structs.asdict(self) | {"hidden_types": frozenset(self.hidden_types)}
        return FeatureDisplay(**fields)


class _Track(_Record):
    id: str
    kind: TrackKind
    source_name: str = field(name="subject", default="")
    visible: bool = True
    height: Annotated[int, Meta(ge=1, le=10_000)] | None = None
    colour: Annotated[str, Meta(pattern=r"\A#[0-9a-fA-F]{6}\Z")] | None = None
    scale: Scale = "auto"
    overrides: dict[str, Value] = field(default_factory=dict)
    display: _FeatureDisplay | None = None

    @classmethod
    def from_model(cls, track: Track) -> Self:
        appearance = track.visible, track.height, track.colour, track.scale
        overrides, display = dict(track.overrides), _FeatureDisplay.from_model(track.display)
        return cls(track.id, track.kind, track.source_name, *appearance, overrides=overrides, display=display)

    def to_model(self) -> Track:
        fields = msgspec.structs.asdict(self)
        fields["display"] = (self.display or _FeatureDisplay()).to_model()
        return Track(**fields)


class _Pin(_Record):
    settings: dict[str, Value]
    overrides: dict[str, dict[str, Value]]

    @classmethod
    def from_model(cls, pin: Pin) -> Self:
        return cls(dict(pin.settings), {track_id: dict(values) for track_id, values in pin.overrides.items()})


class StoredProject(_Record):
    settings: dict[str, Value] = field(default_factory=dict)
    tracks: tuple[_Track, ...] | None = None  # None selects the default tracks.
    circular: dict[str, bool] = field(default_factory=dict)
    edits: tuple[_Edit, ...] = ()
    bookmarks: tuple[_Bookmark, ...] = ()
    locus_tag_prefix: str = ""
    unapplied_edits: tuple[_UnappliedEdit, ...] = ()
    working_track: str = ""
    # For each sequence, its genes as "strand position number", joined by commas. A list would take a line per value.
    locus_tags: dict[str, Annotated[str, Meta(pattern=r"\A(?:-?[01] \d{1,15} \d{1,9},)*+\Z")]] = field(
        default_factory=dict
    )
    reviewed: tuple[tuple[str, _Integer, _Position], ...] = ()
    orientations: dict[str, tuple[_Position, bool]] = field(default_factory=dict)
    trimmed_repeats: dict[str, _Position] = field(default_factory=dict)
    pin: _Pin | None = None

    def __post_init__(self) -> None:
        if self.tracks and len({track.id for track in self.tracks}) < len(self.tracks):
            raise ValueError("two tracks have the same id")

    @classmethod
    def from_model(cls, project: Project) -> Self:
        """Return the record for encoding. Its edits are already encoded, so it has no `to_model`."""
        locus_tags = defaultdict[str, list[str]](list)
        for (seqid, strand, position), number in project.locus_tag_numbers.items():
            locus_tags[seqid].append(f"{strand} {position} {number},")
        return cls(
            working_track=project.working_track_id,
            locus_tags={seqid: "".join(entries) for seqid, entries in locus_tags.items()},
            reviewed=tuple(sorted(project.reviewed)),
            orientations=dict(project.orientations),
            trimmed_repeats=dict(project.trimmed_repeats),
            pin=_Pin.from_model(project.pin) if project.pin else None,
            settings=dict(project.settings),
            tracks=tuple(map(_Track.from_model, project.tracks)),
            circular=dict(project.circular),
            edits=tuple(_encode_edit(edit, edit.anchor) for edit in project.edits),
            bookmarks=tuple(map(_Bookmark.from_model, project.bookmarks)),
            locus_tag_prefix=project.locus_tag_prefix,
            unapplied_edits=tuple(
                _UnappliedEdit(_Edit.from_model(item.edit), item.reason) for item in project.unapplied_edits
            ),
        )

    def to_model(self) -> Project:
        return Project(
            working_track_id=self.working_track,
            locus_tag_numbers={
                (seqid, strand, position): number
                for seqid, text in self.locus_tags.items()
                for strand, position, number in (map(int, entry.split()) for entry in text.split(",")[:-1])
            },
            reviewed=frozenset(self.reviewed),
            orientations={name: Orientation(*values) for name, values in self.orientations.items()},
            trimmed_repeats=self.trimmed_repeats,
            pin=Pin(self.pin.settings, self.pin.overrides) if self.pin else None,
            settings=self.settings,
            tracks=DEFAULT_TRACKS if self.tracks is None else tuple(map(_Track.to_model, self.tracks)),
            circular=self.circular,
            edits=tuple(map(_Edit.to_model, self.edits)),
            bookmarks=tuple(map(_Bookmark.to_model, self.bookmarks)),
            locus_tag_prefix=self.locus_tag_prefix,
            unapplied_edits=tuple(UnappliedEdit(item.edit.to_model(), item.reason) for item in self.unapplied_edits),
        )


class StoredSource(_Record):
    name: str
    path: str = ""
    size: _Integer = 0
    checksum: str = ""
    mtime: _Integer = field(name="modified", default=0)
    text: str = ""
    example: bool = False

    def __post_init__(self) -> None:
        if not ((self.path and "\0" not in self.path) or self.text or self.example):
            raise ValueError("a source has no valid path and no text")


class StoredDocument(_Record):
    format: str
    version: int
    sources: Annotated[tuple[StoredSource, ...], Meta(min_length=1)]
    names: dict[str, str] = field(default_factory=dict)
    circular: bool = False
    view: _Locus | None = None
    parameter_files: tuple[StoredSource, ...] = field(name="models", default=())
    project: StoredProject = field(default_factory=StoredProject)

    @classmethod
    def from_json(cls, content: dict[str, Any]) -> Self:
        """Raises ValueError, which names the invalid key and the expected type."""
        # JSON can hold lone surrogates, which no writer accepts.
        json.dumps(content, ensure_ascii=False).encode()
        return msgspec.convert(content, cls)

    def to_json(self, is_indented: bool) -> bytes:
        content = _ENCODER.encode(self)
        return (msgspec.json.format(content, indent=1) if is_indented else content) + b"\n"


@lru_cache(maxsize=50_000)
def _encode_edit(edit: Edit, anchor: Anchor | None) -> Any:
    """Every edit rewrites the recovery copy, so each is encoded once. `anchor` is no part of an edit's equality."""
    return msgspec.Raw(_ENCODER.encode(_Edit.from_model(edit)))
