"""Collects the state, the faults, the model's explanation and the boundary candidates of one CDS or ORF."""

from collections.abc import Mapping
from dataclasses import dataclass

from guiapp.analysis.gene_analysis import Explanation, GeneAnalysis, Homology
from guiapp.editing.validation.validator import validate_gene
from guiapp.genome.feature import Feature
from guiapp.genome.isoform_names import EVENT_KEY, READ_COUNT_KEY, SUPPORT_KEY
from guiapp.genome.locus import get_feature_locus
from guiapp.genome.protein import get_feature_code
from guiapp.project.gene_candidates import BoundaryCandidate, list_candidates
from guiapp.project.gene_target import (
    GeneQuery,
    GeneTarget,
    explain_codon,
    find_target_source,
    get_reading_code,
    has_same_stop,
    iter_nearby_edits,
    resolve_target,
    select_stable_codon,
)
from guiapp.project.locus_tags import list_gene_sources
from guiapp.project.site_support import query_hints
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import FeatureSource, PredictionSource
from guiapp.runtime.errors import InputError

_HINT_MARGIN = 1000  # In bases. A supported start codon may lie upstream of the CDS.


@dataclass(frozen=True)
class GeneEditContext:
    target: GeneTarget
    is_edited: bool  # Whether any row of the gene is.
    status_text: str  # States what the file, the user and the model decided.
    explanation: Explanation | None  # Its gene may have other boundaries than `gene`.
    model_track_id: str
    copy_source: FeatureSource | None  # The track that Create Gene copies the gene to.
    candidates: Mapping[str, tuple[BoundaryCandidate, ...]]  # By title, such as "Start"; left to right.
    issues: tuple[str, ...]
    homology: Homology | None = None  # None without known proteins.

    @property
    def gene(self) -> Feature:
        """The CDS as it is in the track or, if it is absent, as it would be added."""
        return self.target.cds

    @property
    def is_in_track(self) -> bool:
        return self.target.gene is not None

    def get_boundary(self, preferred: str) -> str:
        """Return the title `preferred` if the gene has that boundary, or else its first."""
        return preferred if preferred in self.candidates else next(iter(self.candidates), "")


def get_gene_source(snapshot: Snapshot, preferred_id: str = "") -> PredictionSource | None:
    """Return the visible track of predicted genes. Of several, the one with `preferred_id` or else the first."""
    sources = [source for source in list_gene_sources(snapshot) if source.track.visible]
    return next((source for source in sources if source.track.id == preferred_id), next(iter(sources), None))


def find_target(snapshot: Snapshot, query: GeneQuery) -> GeneTarget | None:
    return resolve_target(snapshot, query, get_gene_source(snapshot, query.track_id))


def find_copy_source(snapshot: Snapshot, source: FeatureSource) -> FeatureSource | None:
    """Return the working annotation or, if that is `source`, the predicted genes."""
    candidates = find_target_source(snapshot, ""), get_gene_source(snapshot, source.track.id)
    return next((other for other in candidates if other and other.track.id != source.track.id), None)


def build_edit_context(snapshot: Snapshot, query: GeneQuery) -> GeneEditContext | None:
    """Return the context of a selected gene, stranded codon or range. The first call may train the model."""
    if not (target := find_target(snapshot, query)):
        return None
    source, cds, sequence = target.source, target.cds, target.sequence
    model, explanation, code = get_gene_source(snapshot, source.track.id), None, get_feature_code(cds, sequence)
    homology = None
    try:
        if model and isinstance(model.analysis, GeneAnalysis):
            homology = model.analysis.find_homology(model.genome, cds, model.settings)
            codon = target.codon if target.codon and not target.gene else select_stable_codon(cds, sequence)
            explanation = explain_codon(model, codon)
            if not explanation and target.edit and target.edit.old:  # The edit may have shifted the frame there.
                explanation = explain_codon(model, select_stable_codon(target.edit.old, sequence))
            code = code if cds.get("transl_table") else get_reading_code(model, codon)
    except InputError:  # The predicted track shows the error, and an annotated gene needs no model.
        model = None
    hints = query_hints(snapshot, cds.seqid, cds.start - _HINT_MARGIN, cds.end + _HINT_MARGIN)
    is_copyable = target.gene and query.feature
    return GeneEditContext(
        target=target,
        is_edited=_is_gene_edited(target),
        status_text=f"{describe_state(target, explanation)} {_describe_call(target, model, explanation)}".strip(),
        explanation=explanation,
        model_track_id=model.track.id if model else "",
        copy_source=find_copy_source(snapshot, source) if is_copyable else None,
        candidates=list_candidates(cds, sequence, code, explanation, hints),
        issues=tuple(validate_gene(cds, source.query(get_feature_locus(cds)), sequence, bool(target.gene))),
        homology=homology,
    )


def _is_gene_edited(target: GeneTarget) -> bool:
    if target.edit or not target.gene:
        return bool(target.edit)
    rows = target.gene.rows
    keys = {(row.kind, row.pieces, row.get("ID")) for row in rows}
    edits = iter_nearby_edits(target.source, rows[0])
    return any((row := edit.new) and (row.kind, row.pieces, row.get("ID")) in keys for edit in edits)


def describe_state(target: GeneTarget, explanation: Explanation | None) -> str:
    """Say what the user or the file decided. For an unedited prediction, the model's verdict says it all."""
    edit, cds = target.edit, target.cds
    if not edit:
        if not target.is_predicted:
            return f"{'Annotated' if target.gene else 'Not'} in {target.source.title}."
        is_suppressed = not target.gene and explanation and explanation.called and explanation.gene.pieces == cds.pieces
        return "A gene that you edited replaces it." if is_suppressed else ""
    if not edit.new:
        if not target.is_predicted:
            return "You deleted this gene."
        kept_tags = {other.locus_tags[0] for other in iter_nearby_edits(target.source, cds) if other.new}
        return f"You rejected this {'isoform' if cds.get('Parent') and cds.get('locus_tag') in kept_tags else 'gene'}."
    if not edit.old:
        return "You added this gene."
    if edit.old.pieces != cds.pieces:
        return f"You moved its {'start' if _differs_only_in_start(edit.old, target) else 'boundaries'}."
    return "You accepted this gene." if target.is_predicted and edit.old == edit.new else "You edited this gene."


def _describe_call(target: GeneTarget, model: PredictionSource | None, explanation: Explanation | None) -> str:
    """Say how the model's call relates to the CDS."""
    cds, is_own_call = target.cds, target.is_predicted and not target.edit
    if target.gene and (transcript := target.gene.transcript) and (row := transcript.row) and row.get(EVENT_KEY):
        support = f"{row.get(READ_COUNT_KEY)} reads, relative support {row.get(SUPPORT_KEY)}"
        return f"An alternative isoform from the RNA evidence: {row.get(EVENT_KEY)} ({support})."
    if not model:
        return "No model scores it."
    if not explanation:
        is_called = is_own_call and target.gene and target.source.track.id == model.track.id
        return "Called." if is_called else "Not called: the model has no candidate here."
    other, verdict = explanation.gene, explanation.verdict
    if not explanation.called:
        return verdict if is_own_call else verdict.replace("Not called", "Not called by the model", 1)
    if other.pieces == cds.pieces:
        return verdict if is_own_call else f"The model calls exactly this gene. {verdict}"
    if cds.get("ribosomal_slippage"):
        return f"The model calls it without the frameshift. {verdict}"
    if _differs_only_in_start(other, target):
        distance = other.size - cds.size
        return f"The model starts it {abs(distance):,} bases {'upstream' if distance > 0 else 'downstream'}. {verdict}"
    difference = "other splice sites" if has_same_stop(other, cds, target.sequence) else "another stop codon"
    exons = f"{len(other.pieces)} exons" if len(other.pieces) > 1 else "no intron"
    return f"The model calls it with {difference} and {exons}. {verdict}"


def _differs_only_in_start(other: Feature, target: GeneTarget) -> bool:
    def list_edges(cds: Feature) -> list[int]:
        return [edge % target.sequence.length for piece in cds.pieces for edge in piece[:2][:: cds.strand or 1]]

    return list_edges(other)[1:] == list_edges(target.cds)[1:]
