"""Edits, saves and exports a project from scripts, through the same operations as the window."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import index
from pathlib import Path
from typing import Unpack

from guiapp.api.arguments import LocusArgument, resolve_locus_argument
from guiapp.api.edit_arguments import (
    QualifierValue,
    bind_range,
    build_qualifiers,
    convert_position,
    select_qualifier_row,
)
from guiapp.api.keywords import AnalysisKeywords
from guiapp.api.log import log_load_warnings
from guiapp.api.project_state import FeatureLike, ProjectState, build_project_genome
from guiapp.api.project_writer import ProjectWriter
from guiapp.api.signatures import expand_keywords
from guiapp.api.sources import GenomeProvider, Source, flatten_sources
from guiapp.editing import gene_operations, qualifier_operations, structure
from guiapp.editing.change_sets import ChangeSet, EditError
from guiapp.editing.consistency import LINK_KEYS, without_qualifiers
from guiapp.editing.gene import Gene
from guiapp.editing.locations import parse_typed_location
from guiapp.editing.validation.issues import ValidationIssue
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence as DnaSequence
from guiapp.plugins.registry import get_registry
from guiapp.project import editor, sequence_operations
from guiapp.project.hit_import import HitImportReport, import_hits
from guiapp.project.loading import LoadResult, open_sources
from guiapp.project.locus_tags import set_locus_tag_prefix
from guiapp.project.qualifier_edits import check_qualifiers
from guiapp.project.snapshot import Snapshot
from guiapp.project.source_qualifiers import set_source_qualifiers
from guiapp.project.submission import list_submission_paths
from guiapp.project.track_sources import FeatureSource
from guiapp.runtime.errors import InputError
from guiapp.runtime.input_guard import PathLike
from guiapp.runtime.reprs import format_repr


def open_project(*sources: Source, circular: bool = False) -> OpenProject:
    """Open sequence and annotation files, or a `.framescope` file, for editing. Returns an `OpenProject`.

    `sources` are as for `load`. The input files are never modified. `circular` makes every sequence circular.
    """
    opened = open_sources(items := flatten_sources(sources), circular)
    log_load_warnings(opened.warnings, items)
    return OpenProject(opened)


class OpenProject(GenomeProvider):
    """A project that a script edits. Create one with `open_project`.

    Edits apply to the working annotation: the first annotation file or, for a bare sequence, the predicted genes.
    A `feature` is an ID, a locus tag, a protein or transcript ID, a gene name, or a `Feature` from `list_features`.
    Locations are INSDC text, and positions are 1-based and inclusive. An edit that makes no sense raises
    `InputError` with the reason, and changes nothing.
    """

    def __init__(self, opened: LoadResult) -> None:
        self._opened, self._state = opened, ProjectState(opened.genome, opened.snapshot)
        self._writer = ProjectWriter(opened, self._state)

    def __repr__(self) -> str:
        return format_repr(self, self.genome.name, edits=len(self._snapshot.project.edits))

    def build_genome(self) -> Genome:
        """Return what `load` and `view` make of this project: `genome`, and the predicted genes if they are edited."""
        return build_project_genome(self._snapshot, self.warnings)

    @property
    def genome(self) -> Genome:
        """The sequences and the annotations, with the edits."""
        return self._snapshot.genome

    @property
    def warnings(self) -> list[str]:
        """The warnings from opening, such as rows that were left out or edits that no longer apply."""
        return self._opened.warnings

    @property
    def working_track(self) -> str:
        """The ID of the working annotation's track."""
        return editor.get_working_source(self._snapshot).track.id

    def list_tracks(self) -> dict[str, str]:
        """Return the titles of the feature tracks by ID. A `track` parameter takes either."""
        return {source.track.id: source.title for source in self._snapshot.list_sources(FeatureSource)}

    def set_working_track(self, track: str) -> None:
        """Make `track` the working annotation."""
        self._state.commit_project(
            replace(self._snapshot.project, working_track_id=self._state.get_source(track).track.id)
        )

    @expand_keywords(AnalysisKeywords)
    def set_parameters(self, **parameters: Unpack[AnalysisKeywords]) -> None:
        """Set parameters of the analyses, as the window's sliders do."""
        self._state.commit_project(self._snapshot.project.with_settings(get_registry().check_settings(parameters)))

    def set_locus_tag_prefix(self, prefix: str) -> None:
        """Start the locus tags of new and predicted genes with `prefix`."""
        self._state.commit_project(set_locus_tag_prefix(self._state.prepare_snapshot(), prefix))

    def list_features(self, kind: str | None = None, locus: LocusArgument = None, track: str | None = None) -> Features:
        """Return the features of `track`, by default the working annotation, that have `kind` and overlap `locus`."""
        features = self._state.get_source(track).query(resolve_locus_argument(locus, self.genome))
        return features.select_kind(kind) if kind else features

    def get_feature(self, feature: FeatureLike, track: str | None = None) -> Feature:
        """Return `feature` as it now is. A gene's locus tag or name gives its CDS or RNA, if it has only one."""
        return self._state.find_row(feature, track)

    def add_feature(self, kind: str, location: str, *, seqid: str | None = None, **qualifiers: QualifierValue) -> str:
        """Add a feature of an INSDC or Sequence Ontology type, and return its ID.

        A CDS or an RNA also gets a gene row and a locus tag, which is its ID. Another ID lasts while this object does.
        `seqid` may be omitted if there is one sequence. The values of `qualifiers` are as in `set_qualifier`.
        """
        sequence = self._get_sequence(seqid)
        pieces, partial5, partial3, _ = parse_typed_location(location, sequence)
        feature = Feature(sequence.name, gene_operations.parse_feature_type(kind), pieces, 0, partial5, partial3)
        if link_keys := qualifiers.keys() & LINK_KEYS:
            raise EditError(f"{min(link_keys)} links the rows of a gene, and cannot be given.")
        pairs = tuple(pair for key, value in qualifiers.items() for pair in build_qualifiers(key, value))
        # The operation checks the values, and derives the phase from `codon_start`.
        changes = qualifier_operations.set_qualifiers(gene := Gene(sequence, feature, others=(feature,)), pairs)
        check_qualifiers(self._state.get_source(), gene, pairs)
        feature = changes.selected or feature
        return self._state.commit_new_feature(editor.create_feature(self._snapshot, self.working_track, feature))

    def delete_feature(self, feature: FeatureLike) -> None:
        """Delete `feature`. A locus tag means the whole gene, and the last transcript takes its gene with it."""
        self._state.edit_gene(feature, gene_operations.delete_feature)

    def duplicate_feature(self, feature: FeatureLike) -> str:
        """Add a copy of `feature`, and return its ID. The copy of a gene has a new locus tag."""
        row = self.get_feature(feature)
        return self._state.commit_new_feature(editor.duplicate_feature(self._snapshot, self.working_track, row))

    def change_type(self, feature: FeatureLike, kind: str) -> None:
        """Change the type of `feature` to `kind`. A gene's locus tag means its CDS or RNA."""
        row, kind = self.get_feature(feature), gene_operations.parse_feature_type(kind)
        result = editor.edit_gene_with_tag(
            self._snapshot,
            self.working_track,
            row,
            lambda gene, tag: gene_operations.change_type(gene, kind, tag),
        )
        self._state.commit_edit(feature, result)

    def set_location(self, feature: FeatureLike, location: str) -> None:
        """Move `feature` to `location`, such as "complement(join(10..90,200..400))". A gene's means its CDS."""
        self._state.edit_gene(
            feature, lambda gene: structure.set_location(gene, parse_typed_location(location, gene.sequence))
        )

    def set_qualifier(self, feature: FeatureLike, key: str, value: QualifierValue) -> None:
        """Set the qualifier `key`. A list gives several values, True sets a flag, and None or False removes it.

        With a gene's locus tag, `gene`, `locus_tag` and `pseudo` go to the whole gene, and others to its CDS or RNA.
        """
        gene, is_whole_gene = self._state.find_gene(feature)
        row, pairs = select_qualifier_row(gene, is_whole_gene, key), build_qualifiers(key, value)
        position = next((i for i, pair in enumerate(row.qualifiers) if pair[0] == key), len(row.qualifiers))
        others = without_qualifiers(row, key).qualifiers
        qualifiers = others[:position] + pairs + others[position:]
        check_qualifiers(self._state.get_source(), replace(gene, selected=row), pairs)
        operation = partial(qualifier_operations.set_qualifiers, qualifiers=qualifiers)
        self._state.commit_edit(feature, editor.edit_gene(self._snapshot, self.working_track, row, operation))
        if key == "locus_tag" and pairs:
            self._state.retarget_aliases(row.get(key), pairs[0][1])

    def add_exon(self, feature: FeatureLike, start: int, end: int) -> None:
        """Add the exon `start` to `end`. It is coding within the CDS, and beyond an end that has no UTR."""
        self._state.edit_gene(feature, bind_range(structure.add_exon, start, end))

    def delete_exon(self, feature: FeatureLike, position: int) -> None:
        """Delete the exon that holds the base at `position`."""
        self._state.edit_gene(feature, lambda gene: structure.delete_exon(gene, convert_position(gene, position)))

    def add_intron(self, feature: FeatureLike, start: int, end: int) -> None:
        """Make the bases `start` to `end` of one exon an intron."""
        self._state.edit_gene(feature, bind_range(structure.add_intron, start, end))

    def move_intron(self, feature: FeatureLike, start: int, end: int) -> None:
        """Replace the introns that overlap the bases `start` to `end` by one that is exactly those bases."""
        self._state.edit_gene(feature, bind_range(structure.move_intron, start, end))

    def delete_intron(self, feature: FeatureLike, position: int) -> None:
        """Join the two exons around the base at `position`."""
        self._state.edit_gene(feature, lambda gene: structure.delete_intron(gene, convert_position(gene, position)))

    def add_utr(self, feature: FeatureLike, start: int, end: int) -> None:
        """Add the bases `start` to `end` to the transcript, untranslated."""
        self._state.edit_gene(feature, bind_range(structure.add_utr, start, end))

    def add_isoform(self, feature: FeatureLike) -> str:
        """Add a copy of a transcript to its gene, and return the ID of the copy's CDS or RNA."""
        row = self.get_feature(feature)
        result = editor.edit_gene(self._snapshot, self.working_track, row, gene_operations.add_isoform)
        return self._state.commit_new_feature(result)

    def split_gene(self, feature: FeatureLike, position: int) -> str:
        """Split a gene between the bases `position` and `position` + 1, and return the locus tag of the 3' part.

        The 5' part keeps the gene's identity and reads on to a stop codon. The 3' part takes the nearest start codon.
        """
        new_tags = []

        def split_at_position(gene: Gene, new_tag: str) -> ChangeSet:
            new_tags.append(new_tag)
            return gene_operations.split_gene(gene, convert_position(gene, position) + 1, new_tag)

        row = self.get_feature(feature)
        self._state.commit_project(
            editor.edit_gene_with_tag(self._snapshot, self.working_track, row, split_at_position)[0]
        )
        return new_tags[0]

    def merge_genes(self, feature: FeatureLike, other: FeatureLike) -> None:
        """Join two genes of one strand. The result keeps the locus tag and the product of `feature`."""
        rows = self.get_feature(feature), self.get_feature(other)
        self._state.commit_project(editor.merge_genes(self._snapshot, self.working_track, *rows).project)

    def set_longest_orf(self, feature: FeatureLike) -> None:
        """Make the CDS the longest ORF of the spliced transcript."""
        self._state.edit_gene(feature, structure.set_longest_orf)

    def set_pseudogene(self, feature: FeatureLike, is_pseudogene: bool = True) -> None:
        """Mark a gene or a transcript as a pseudogene, or remove that mark."""
        if self._state.find_gene(feature)[0].selected.is_pseudo != is_pseudogene:
            self._state.edit_gene(feature, qualifier_operations.toggle_pseudogene)

    def mark_frameshift(self, feature: FeatureLike, position: int, shift: int = -1) -> None:
        """Let the ribosome slip by `shift` bases after the base at `position`, and read on to the next stop codon.

        With a `shift` of -1 that base is read twice, and with 1 the next base is skipped.
        """
        self._state.edit_gene(
            feature, lambda gene: structure.mark_frameshift(gene, convert_position(gene, position), shift)
        )

    def copy_gene(self, feature: FeatureLike, track: str) -> str:
        """Copy `feature` from `track` into the working annotation, and return its ID there.

        If the working annotation has a version of the gene, that takes the structure and keeps its product and IDs.
        """
        row, track_id = self.get_feature(feature, track), self._state.get_source(track).track.id
        return self._state.commit_new_feature(editor.copy_to_track(self._snapshot, track_id, row, self.working_track))

    def copy_start(self, feature: FeatureLike, track: str) -> None:
        """Give the working annotation's version of a gene the start that `feature` has in `track`."""
        row, track_id = self.get_feature(feature, track), self._state.get_source(track).track.id
        self._state.commit_project(
            editor.copy_to_track(self._snapshot, track_id, row, self.working_track, True).project
        )

    def revert_gene(self, feature: FeatureLike) -> None:
        """Discard all edits of the gene of `feature`, which may have been deleted."""
        self._state.revert_gene(feature)

    def import_hits(self, path: PathLike) -> HitImportReport:
        """Apply a table of BLAST, DIAMOND or HMMER hits to the genes that it names by locus tag or protein ID.

        A gene gets an `inference` and, unless it has an informative product, its hit's names. It is one undo step.
        """
        project, report = import_hits(
            editor.get_feature_source(self._state.prepare_snapshot(), self.working_track), path
        )
        self._state.commit_project(project)
        return report

    def rotate_sequence(self, origin: int | FeatureLike, *, seqid: str | None = None) -> None:
        """Make a position, or the 5' end of a feature, base 1 of a circular sequence. Features follow.

        For a feature on the reverse strand, the sequence is also reverse-complemented.
        """
        if isinstance(origin, str | Feature):
            feature = self.get_feature(origin)
            self._state.commit_project(sequence_operations.rotate_to_feature(self._snapshot, feature))
        else:
            name = self._get_sequence(seqid).name
            self._state.commit_project(sequence_operations.rotate_sequence(self._snapshot, name, index(origin) - 1))

    def reverse_complement_sequence(self, seqid: str | None = None) -> None:
        """Swap the strands of a sequence. Features follow."""
        name = self._get_sequence(seqid).name
        self._state.commit_project(sequence_operations.reverse_complement_sequence(self._snapshot, name))

    def trim_terminal_repeat(self, seqid: str | None = None) -> None:
        """Remove the copy of its first bases from the end of a sequence, and make it circular. Features follow."""
        self._state.commit_project(
            sequence_operations.trim_terminal_repeat(self._snapshot, self._get_sequence(seqid).name)
        )

    def set_source_qualifiers(self, *, seqid: str | None = None, **values: str | None) -> None:
        """Set source data such as `organism` and `strain`, by default on every sequence. None removes a value."""
        seqids = [self.genome[seqid].name] if seqid else list(self.genome.sequences)
        self._state.commit_project(set_source_qualifiers(self._state.prepare_snapshot(), seqids, values).project)

    def undo(self) -> None:
        """Undo the last change. The last 500 are kept."""
        self._state.undo()

    def redo(self) -> None:
        """Apply the last undone change again."""
        self._state.redo()

    def save(self, path: PathLike | None = None, *, overwrite: bool = False) -> None:
        """Write a `.framescope` file, by default the one that was opened or last saved.

        Without `overwrite`, raises `InputError` if `path` exists and is not as this project last read or wrote it.
        An input file is never overwritten.
        """
        self._writer.save_project(path, overwrite)

    def export(
        self,
        path: PathLike,
        *,
        tracks: str | Sequence[str] = (),
        locus: LocusArgument = None,
        with_sequence: bool = False,
    ) -> Sequence[ValidationIssue]:
        """Write the working annotation, or `tracks` as one annotation, in the format of the extension of `path`.

        GenBank and EMBL hold the bases. `with_sequence` is the window's "Sequence with ...": FASTA then holds whole
        sequences, and a `locus` becomes a sequence of its own. Returns the errors of the genes that were written.
        """
        return self._writer.write_tracks([Path(path).expanduser()], tracks, locus, with_sequence)

    def export_submission(self, path: PathLike, *, tracks: str | Sequence[str] = ()) -> Sequence[ValidationIssue]:
        """Like `export`, but write the two files that NCBI's table2asn takes: `path` with `.tbl` and with `.fsa`.

        Without `tracks`, predicted genes are joined by the RNA genes and pseudogenes, as in `annotate`.
        """
        return self._writer.write_tracks(
            list_submission_paths(Path(path)), tracks, None, with_sequence=True, is_completed=not tracks
        )

    @property
    def _snapshot(self) -> Snapshot:
        return self._state.snapshot

    def _get_sequence(self, seqid: str | None) -> DnaSequence:
        if seqid is None and len(self.genome.sequences) > 1:
            raise InputError(f"There are several sequences. Name one, as in seqid={self.genome.first.name!r}.")
        return self.genome.first if seqid is None else self.genome[seqid]
