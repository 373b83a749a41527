"""Builds the dialog of each edit that takes a position, a range, a location or a type."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QWidget

from guiapp.editing import gene_operations, structure
from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.gene import Gene
from guiapp.editing.intervals import to_pieces
from guiapp.editing.locations import parse_typed_location
from guiapp.formats.insdc.location import Location, format_location
from guiapp.formats.sequence_ontology import list_feature_types
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.project import editor
from guiapp.project.editor import EditResult
from guiapp.project.snapshot import Snapshot, resolve_project
from guiapp.ui.editing.edit_dialog import EditDialog
from guiapp.ui.editing.edit_request import EditRequest, FeatureEdit, describe_feature
from guiapp.ui.editing.selection_history import SelectionHistory
from guiapp.ui.state.session import Selection, Session, make_selection
from guiapp.ui.widgets.tables import format_range

_LOCATION_HINT = "For example 1214..3013, complement(<100..175) or join(10..90,200..400)."
_COMPLEMENT = re.compile(r"\s*complement\((.*)\)\s*", re.IGNORECASE)
_POSITION = re.compile(r"\d{1,12}|\d{1,3}(?:,\d{3}){1,3}")
_FRAMESHIFTS = {"-1: this base is read twice": -1, "+1: the next base is skipped": 1}


class EditForms:
    def __init__(self, session: Session, parent: QWidget) -> None:
        self._session, self._parent = session, parent
        self._history = SelectionHistory.from_session(session)

    def prompt_new_feature(self) -> None:
        session, selection = self._session, self._session.selection
        sequence = session.genome[selection.locus.seqid] if selection else session.view.sequence
        source = editor.get_working_source(session.snapshot)
        dialog = EditDialog(session, self._parent, "New Feature", f"On {sequence.name}, in the track {source.title}")
        type_field = dialog.add_text_field("&Type", "type", "CDS", list_feature_types())
        location_field = dialog.add_text_field("&Location", "location")
        strand_field = dialog.add_choice_field("&Strand", "strand", {"Forward": 1, "Reverse": -1})
        product_field = dialog.add_text_field("&Product", "product")

        def show_strand(text: str) -> None:
            if text.strip():
                strand_field.setCurrentIndex(int("complement" in text.lower()))

        def apply_strand() -> None:
            if text := location_field.text().strip():
                forward = match[1] if (match := _COMPLEMENT.fullmatch(text)) else text
                location_field.setText(f"complement({forward})" if strand_field.currentData() < 0 else forward)

        def create_feature(snapshot: Snapshot, _: str, feature: Feature) -> EditResult:
            return editor.create_feature(snapshot, source.track.id, feature)

        def build_request() -> EditRequest:
            kind, product = gene_operations.parse_feature_type(type_field.text()), product_field.text().strip()
            pieces, partial5, partial3, _ = parse_typed_location(location_field.text(), sequence)
            qualifiers = (("product", product),) if product else ()
            feature = Feature(sequence.name, kind, pieces, 0, partial5, partial3, qualifiers=qualifiers)
            return EditRequest(session, "add feature", make_selection(feature), create_feature)

        location_field.textChanged.connect(show_strand)
        strand_field.activated.connect(apply_strand)
        if selection:
            feature = selection.feature or Feature(sequence.name, "", (Piece(*selection.locus[1:]),))
            location_field.setText(format_location(feature, sequence.circular_length))
        dialog.accepted.connect(self._reveal_selection)
        dialog.show_form(_LOCATION_HINT, build_request)

    def prompt_location(self, target: Selection, gene: Gene) -> None:
        dialog, sequence, transcript = self._create_dialog("Set Location", target), gene.sequence, gene.transcript
        rows = {"location": gene.selected}
        if transcript and all(part.id != gene.selected.id for part in transcript.parts):
            rows = {"location": transcript.main}
            if transcript.row and transcript.cds:
                pieces = to_pieces(transcript.exons, transcript.row.strand)
                rows["transcript"] = (
                    transcript.row if transcript.row.pieces[1:] else replace(transcript.row, pieces=pieces)
                )
        texts = {name: format_location(row, sequence.circular_length) for name, row in rows.items()}
        labels = {"location": "&CDS" if len(rows) > 1 else "&Location", "transcript": "&Transcript"}
        fields = {name: dialog.add_text_field(labels[name], name, text) for name, text in texts.items()}

        def build_request() -> EditRequest:
            locations = {
                rows[name].kind: parse_typed_location(field.text(), sequence)
                for name, field in fields.items()
                if field.text() != texts[name]
            }
            function = partial(_set_locations, self._session.genome, locations)
            return EditRequest(self._session, "set location", target, function)

        dialog.accepted.connect(self._reveal_selection)
        dialog.show_form(_LOCATION_HINT + " Change one, and the other follows." * (len(rows) > 1), build_request)

    def prompt_type(self, target: Selection) -> None:
        assert target.feature
        dialog = self._create_dialog("Change Type", target)
        field = dialog.add_text_field("&Type", "type", target.feature.kind, list_feature_types())

        def build_request() -> EditRequest:
            kind = gene_operations.parse_feature_type(field.text())
            function = bind_tag_operation(lambda gene, tag: gene_operations.change_type(gene, kind, tag))
            return EditRequest(self._session, "change type", target, function)

        dialog.show_form("An INSDC feature key or a Sequence Ontology term.", build_request)

    def prompt_range(self, title: str, operation: Callable[[Gene, int, int], ChangeSet], target: Selection) -> None:
        dialog, sequence = self._create_dialog(title, target), self._session.genome[target.locus.seqid]
        locus = self._history.last_range
        text = format_range(locus, self._session.genome) if locus and locus.seqid == sequence.name else ""
        field = dialog.add_text_field("&Range", "range", text)

        def build_request() -> EditRequest:
            start, end = _parse_range(field.text(), sequence)
            function = bind_operation(lambda gene: operation(gene, start, end))
            return EditRequest(self._session, _to_undo_text(title), target, function)

        part = title.split()[-1]
        dialog.show_form(f"The first and last base of the {_to_undo_text(part)}, as in 1,201-1,350.", build_request)

    def prompt_position(self, title: str, operation: Callable[[Gene, int], ChangeSet], target: Selection) -> None:
        dialog = self._create_dialog(title, target)
        read_position = self._add_position_field(dialog, "&Base", target)

        def build_request() -> EditRequest:
            position = read_position()
            function = bind_operation(lambda gene: operation(gene, position))
            return EditRequest(self._session, title.lower(), target, function)

        dialog.show_form(f"Any base of the {title.split()[-1].lower()}.", build_request)

    def prompt_split(self, target: Selection) -> None:
        dialog = self._create_dialog("Split Gene", target)
        read_position = self._add_position_field(dialog, "After &base", target)

        def build_request() -> EditRequest:
            boundary = read_position() + 1
            function = bind_tag_operation(lambda gene, tag: gene_operations.split_gene(gene, boundary, tag))
            return EditRequest(self._session, "split gene", target, function)

        dialog.show_form("The 5\u2032 part keeps the name and the locus tag.", build_request)

    def prompt_frameshift(self, target: Selection) -> None:
        dialog = self._create_dialog("Programmed Frameshift", target)
        read_position = self._add_position_field(dialog, "After &base", target)
        shift_field = dialog.add_choice_field("&Shift", "shift", _FRAMESHIFTS)

        def build_request() -> EditRequest:
            position, shift = read_position(), shift_field.currentData()
            function = bind_operation(lambda gene: structure.mark_frameshift(gene, position, shift))
            return EditRequest(self._session, "mark frameshift", target, function)

        dialog.show_form("The last base read in the old frame. The CDS continues to the next stop.", build_request)

    def _create_dialog(self, title: str, target: Selection) -> EditDialog:
        assert target.feature
        return EditDialog(self._session, self._parent, title, describe_feature(target.feature, self._session.snapshot))

    def _add_position_field(self, dialog: EditDialog, label: str, target: Selection) -> Callable[[], int]:
        """Return a function that parses the field as a 0-based position."""
        sequence, position = self._session.genome[target.locus.seqid], self._get_default_position(target)
        text = "" if position is None else f"{position % sequence.length + 1:,}"
        field = dialog.add_text_field(label, "position", text)
        return lambda: _parse_position(field.text(), sequence)

    def _get_default_position(self, target: Selection) -> int | None:
        """Return the centre of the selected range, else the clicked base, else the centre of the last range."""
        session, locus = self._session, self._history.last_range
        clicked: int | None = session.clicked_position
        if clicked is not None and session.selection == target:
            return clicked
        return (locus.start + locus.end - 1) // 2 if locus and locus.seqid == target.locus.seqid else None

    def _reveal_selection(self) -> None:
        selection, view = self._session.selection, self._session.view.locus
        if selection:
            seqid, start, end, _ = selection.locus
            if seqid != view.seqid or end <= view.start or start >= view.end:
                self._session.reveal(selection)


def bind_operation(operation: Callable[[Gene], ChangeSet]) -> FeatureEdit:
    return partial(editor.edit_gene, operation=operation)


def bind_tag_operation(operation: Callable[[Gene, str], ChangeSet]) -> FeatureEdit:
    return partial(editor.edit_gene_with_tag, operation=operation)


def _set_locations(
    genome: Genome, locations: dict[str, Location], snapshot: Snapshot, track_id: str, feature: Feature
) -> EditResult:
    """Set the location of the selected transcript's row of each type in `locations`, in order."""
    result = EditResult(snapshot.project, track_id, feature)
    for index, (kind, location) in enumerate(locations.items()):
        snapshot = resolve_project(genome, result.project, snapshot) if index else snapshot
        operation = partial(_set_row_location, kind, location)
        result = editor.edit_gene(snapshot, track_id, result.selected or feature, operation)
    return result


def _set_row_location(kind: str, location: Location, gene: Gene) -> ChangeSet:
    """Move the row of type `kind`, and leave the selection on the row that has it."""
    rows = [gene.selected, *(gene.transcript.rows if gene.transcript else ())]
    moved_row = next((row for row in rows if row.kind == kind), gene.selected)
    changes = structure.set_location(replace(gene, selected=moved_row), location)
    if moved_row is gene.selected:
        return changes
    return replace(changes, selected=next((row for row in changes.added if row.id == gene.selected.id), gene.selected))


def _to_undo_text(title: str) -> str:
    return " ".join(word if word.isupper() else word.lower() for word in title.split())


def _parse_position(text: str, sequence: Sequence) -> int:
    if not _POSITION.fullmatch(text := text.strip()) or not 0 < int(text.replace(",", "")) <= sequence.length:
        raise EditError(f"{text[:40]!r} is not a position. Type a number from 1 to {sequence.length:,}.")
    return int(text.replace(",", "")) - 1


def _parse_range(text: str, sequence: Sequence) -> tuple[int, int]:
    """Parse two 1-based positions. On a circular sequence, a descending pair crosses the origin."""
    if len(parts := re.split(r"\.\.|[-\u2013]", text.rpartition(":")[2])) != 2:
        raise EditError(f"{text.strip()[:40]!r} is not a range. Type its first and last base, as in 1,201-1,350.")
    first, last = (_parse_position(part, sequence) for part in parts)
    if last < first and not sequence.circular:
        raise EditError(f"{text.strip()} ends before it starts. Type the smaller position first.")
    return first, last + 1 + sequence.length * (last < first)
