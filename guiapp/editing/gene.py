"""One gene as a value: its rows, arranged as transcripts. It is built only for the gene that is being edited."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

from guiapp.editing.change_sets import EditError
from guiapp.editing.intervals import Intervals, merge_intervals, to_intervals
from guiapp.genome.feature import MAX_SLIPPAGE_BASES, TRANSCRIPT_PARTS, Feature
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import get_gene_rows, is_gene, is_transcript, link_features
from guiapp.genome.sequence import Sequence


@dataclass(frozen=True)
class Transcript:
    """A transcript row with its CDS. A prokaryotic or predicted gene has only the CDS, and an RNA gene no CDS."""

    row: Feature | None = None
    cds: Feature | None = None
    parts: tuple[Feature, ...] = ()  # The rows of exons, introns, UTRs and codons.

    @property
    def main(self) -> Feature:
        """The row that a track draws."""
        main = self.cds or self.row
        assert main
        return main

    @property
    def rows(self) -> list[Feature]:
        return [row for row in (self.row, self.cds, *self.parts) if row]

    @property
    def exons(self) -> Intervals:
        """The ascending exons. Files that state only a transcript's span get their introns from the CDS."""
        coding = merge_intervals(to_intervals(self.cds), MAX_SLIPPAGE_BASES) if self.cds else []
        if not self.row:
            return coding
        if len(self.row.pieces) > 1 or len(coding) < 2:
            return to_intervals(self.row)
        return merge_intervals([(self.row.start, coding[0][1]), *coding, (coding[-1][0], self.row.end)])


@dataclass(frozen=True)
class Gene:
    """The rows that belong together. Each has a distinct `id`, which `ChangeSet.from_rows` pairs by."""

    sequence: Sequence
    selected: Feature  # The row that an operation applies to.
    row: Feature | None = None
    transcripts: tuple[Transcript, ...] = ()
    others: tuple[Feature, ...] = ()  # Any other rows, such as a lone terminator or a CDS's peptides.

    @classmethod
    def from_features(cls, features: Features, feature: Feature, sequence: Sequence) -> Self:
        """Return the gene of `feature` among `features`. Raises EditError if they do not hold it."""
        features = link_features(features)
        candidates = [features[row] for row in features.find_rows_by_start(feature.seqid, feature.start)]
        candidates = [row for row in candidates if (row.kind, row.pieces) == (feature.kind, feature.pieces)]
        if not candidates:
            raise EditError(f"The {feature.kind} is no longer in its track. Select it again.")
        selected = min(candidates, key=lambda row: (row != feature, row.get("ID") != feature.get("ID")))
        rows = list(features.take(get_gene_rows(features, selected.id)))
        for sibling in _list_siblings(features, next(row for row in rows if row.parent < 0)):
            rows += features.take(get_gene_rows(features, sibling.id))
        gene_row = next((row for row in rows if is_gene(row.kind) and row.parent < 0), None)
        transcripts = tuple(_iter_transcripts(rows))
        used_ids = {row.id for transcript in transcripts for row in transcript.rows}
        others = tuple(row for row in rows if row.id not in used_ids and row is not gene_row)
        return cls(sequence, selected, gene_row, transcripts, others)

    @property
    def rows(self) -> list[Feature]:
        rows = self.row, *(row for transcript in self.transcripts for row in transcript.rows), *self.others
        return list({row.id: row for row in rows if row}.values())

    @property
    def is_gene_row_selected(self) -> bool:
        return self.row is not None and self.row.id == self.selected.id

    @property
    def is_part_selected(self) -> bool:
        """Whether `selected` is an exon, intron, UTR or codon row of a transcript."""
        return any(part.id == self.selected.id for transcript in self.transcripts for part in transcript.parts)

    @property
    def is_selection_standalone(self) -> bool:
        """Whether `selected` neither belongs to a transcript nor stands for one, and so is edited alone."""
        return not self.transcripts or any(row.id == self.selected.id for row in self.others)

    @property
    def transcript(self) -> Transcript | None:
        """The transcript that `selected` is a row of or, if that is the gene row, the gene's only transcript."""
        if self.is_gene_row_selected:
            return self.transcripts[0] if len(self.transcripts) == 1 else None
        return next((t for t in self.transcripts if any(row.id == self.selected.id for row in t.rows)), None)

    def require_transcript(self) -> Transcript:
        if transcript := self.transcript:
            return transcript
        if len(self.transcripts) > 1:
            names = ", ".join(t.main.get("ID") or t.main.label or t.main.kind for t in self.transcripts[:5])
            raise EditError(f"The gene has {len(self.transcripts)} transcripts ({names}). Choose one of them.")
        raise EditError(f"This needs a CDS or a transcript, not a {self.selected.kind}.")

    def require_cds(self) -> Feature:
        if not (cds := (transcript := self.require_transcript()).cds):
            raise EditError(f"The {transcript.main.kind} has no CDS.")
        return cds

    def get_qualifier(self, key: str) -> str:
        """Return the first value of `key` in any row."""
        return next((value for row in self.rows if (value := row.get(key))), "")

    def map_rows(self, function: Callable[[Feature], Feature]) -> Self:
        """Apply `function` to every row. `selected` does not change."""
        transcripts = tuple(
            Transcript(t.row and function(t.row), t.cds and function(t.cds), tuple(map(function, t.parts)))
            for t in self.transcripts
        )
        others = tuple(map(function, self.others))
        return replace(self, row=self.row and function(self.row), transcripts=transcripts, others=others)

    def with_transcript(self, new: Transcript) -> Self:
        """Replace the selected transcript."""
        old = self.require_transcript()
        return replace(self, transcripts=tuple(new if other is old else other for other in self.transcripts))


def _list_siblings(features: Features, root: Feature) -> list[Feature]:
    """Return the other isoforms of a transcript in a file that has no gene rows, and groups them by a name."""
    key = next((key for key in ("gene_id", "locus_tag", "gene") if root.get(key)), None)
    if not (key and is_transcript(root.kind)):
        return []
    roots = features.take((features.parent < 0) & (features.strand == root.strand) & (features.id != root.id))
    return [row for row in roots if is_transcript(row.kind) and row.get(key) == root.get(key)]


def _iter_transcripts(rows: list[Feature]) -> Iterator[Transcript]:
    parts = [row for row in rows if row.kind in TRANSCRIPT_PARTS]
    coding = [row for row in rows if row.kind == "CDS"]
    parent_ids = {row.parent for row in (*parts, *coding)}
    for row in rows:
        if is_transcript(row.kind) or (row.id in parent_ids and not is_gene(row.kind) and row.kind != "CDS"):
            cds = next((cds for cds in coding if cds.parent == row.id), None)
            coding = [other for other in coding if other is not cds]
            link = "Parent", row.get("ID")  # An exon can belong to several transcripts.
            yield Transcript(
                row, cds, tuple(part for part in parts if part.parent == row.id or link in part.qualifiers)
            )
    yield from (Transcript(cds=cds) for cds in coding)
