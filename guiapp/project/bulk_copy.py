"""Copies many genes, or their starts, from one track to another as a single change of the project."""

from collections.abc import Sequence
from typing import NamedTuple

from guiapp.editing import gene_operations
from guiapp.editing.change_sets import EditError
from guiapp.genome.feature import Feature
from guiapp.genome.genome import Genome
from guiapp.genome.locus import count_shared_bases
from guiapp.genome.protein import get_spliced_offset
from guiapp.project import editor
from guiapp.project.locus_tags import prepare_locus_tags
from guiapp.project.project import Project
from guiapp.project.snapshot import Snapshot, resolve_project
from guiapp.runtime.jobs import report_progress

# The genes to copy, and whether they replace every gene of the target that they share codons with.
type GeneGroup = tuple[Sequence[Feature], bool]


class BulkCopyResult(NamedTuple):
    project: Project
    errors: dict[int, str]  # Why a group was not copied, by its index.


def copy_gene_groups(
    genome: Genome, snapshot: Snapshot, source_id: str, target_id: str, groups: Sequence[GeneGroup], only_start: bool
) -> BulkCopyResult:
    """Copy each group completely or not at all. `genome` is the unedited genome of `snapshot`."""
    errors, current = dict[int, str](), prepare_locus_tags(snapshot, target_id)
    for index, (genes, is_replacement) in enumerate(groups):
        report_progress(f"{index + 1:,} of {len(groups):,}", index / len(groups))
        copier = _GroupCopier(genome, current, source_id, target_id)
        try:
            copier.copy_group(genes, is_replacement, only_start)
        except EditError as error:
            errors[index] = str(error)
        else:
            current = copier.snapshot
    return BulkCopyResult((current if len(errors) < len(groups) else snapshot).project, errors)


class _GroupCopier:
    """Applies the edits of one group in turn, each to the snapshot that the last one gave."""

    def __init__(self, genome: Genome, snapshot: Snapshot, source_id: str, target_id: str) -> None:
        self._genome, self.snapshot, self._source_id, self._target_id = genome, snapshot, source_id, target_id

    def copy_group(self, genes: Sequence[Feature], is_replacement: bool, only_start: bool) -> None:
        edits = self.snapshot.project.edits
        if not genes:
            raise EditError(f"{editor.get_feature_source(self.snapshot, self._source_id).title} has no gene there.")
        if is_replacement and only_start:
            raise EditError("A fused or split gene needs more than a start. Copy the genes instead.")
        if is_replacement:
            self._replace_genes(genes)
        else:
            for gene in genes:
                self._copy_gene(gene, only_start)
        if self.snapshot.project.edits == edits:
            raise EditError(f"The working annotation already has that {'start' if only_start else 'gene'}.")

    def _replace_genes(self, genes: Sequence[Feature]) -> None:
        """Leave exactly `genes` where the target has fused or split them. Each inherits from one gene if it can."""

        def count_overlap(cds: Feature, others: Sequence[Feature]) -> int:
            return sum(count_shared_bases(cds, other) for other in others)

        # One isoform of each gene stays. Otherwise two copies could become isoforms of the gene that they split.
        target = editor.get_feature_source(self.snapshot, self._target_id)
        kept, isoforms = dict[Feature, Feature](), list[Feature]()
        for cds in sorted(self._list_targets(genes), key=lambda cds: -count_overlap(cds, genes)):
            if kept.setdefault(target.get_gene(cds).rows[0], cds) is not cds:
                isoforms.append(cds)
        for cds in isoforms:
            self._delete_cds(cds)
        # A gene with one counterpart goes first, because one with several can still take another.
        targets = list(kept.values())
        for gene in sorted(genes, key=lambda g: (sum(_share_codon(g, t) for t in targets), -count_overlap(g, targets))):
            self._copy_gene(gene)
        locations = {gene.pieces for gene in genes}
        for cds in self._list_targets(genes):
            if cds.pieces not in locations:
                self._delete_cds(cds)

    def _list_targets(self, genes: Sequence[Feature]) -> list[Feature]:
        target = editor.get_feature_source(self.snapshot, self._target_id)
        pairs = ((gene, cds) for gene in genes for cds in editor.find_counterparts(target, gene))
        return list(dict.fromkeys(cds for gene, cds in pairs if _share_codon(gene, cds)))

    def _copy_gene(self, gene: Feature, only_start: bool = False) -> None:
        self._apply_result(editor.copy_to_track(self.snapshot, self._source_id, gene, self._target_id, only_start))

    def _delete_cds(self, cds: Feature) -> None:
        self._apply_result(editor.edit_gene(self.snapshot, self._target_id, cds, gene_operations.delete_feature))

    def _apply_result(self, result: editor.EditResult) -> None:
        self.snapshot = resolve_project(self._genome, result.project, self.snapshot)


def _share_codon(first: Feature, second: Feature) -> bool:
    """Unlike `is_same_gene`, this is false for spliced neighbours that overlap in different frames."""
    positions = (shared.start for piece in second.pieces for shared in first.clip_pieces(piece.start, piece.end))
    return any(
        (get_spliced_offset(first, position) - first.phase - get_spliced_offset(second, position) + second.phase) % 3
        == 0
        for position in positions
    )
