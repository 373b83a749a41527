"""What the review queue states about one CDS: the model's scores, its upstream gap and its faults."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from guiapp.analysis.gene_analysis import GeneScores
from guiapp.editing.change_sets import ChangeSet
from guiapp.editing.gene import Gene
from guiapp.editing.structure import change_transcript, with_cds
from guiapp.editing.validation.validator import validate_among
from guiapp.genome.feature import Feature, StopKey, get_stop_key
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome

MAX_GAP_BASES = 1000  # A farther neighbour is not reported, so an edit changes only the rows within this distance.
_row_ids = count()


@dataclass(frozen=True, slots=True)
class ReviewRow:
    feature: Feature
    start: int  # Like `end` and `stop_key`, it is copied from `feature` because every edit scans all rows.
    end: int
    stop_key: StopKey
    gap: int | None  # Bases from the nearest CDS upstream of the start, on either strand. Negative for an overlap.
    faults: tuple[str, ...]
    is_pseudogene: bool
    is_scored: bool = False  # Whether a model was asked. If so, None for `scores` means that it has no candidate.
    scores: GeneScores | None = None
    suggesting_track_id: str = ""  # Set if `feature` is another track's suggestion, and not a gene of the queue's.
    id: int = field(default_factory=lambda: next(_row_ids), compare=False)  # Stays the same through edits.

    @property
    def doubt(self) -> float | None:
        """The probability that the gene, its start or its weakest splice site is wrong."""
        if not self.is_scored or self.is_pseudogene:
            return None
        if not (scores := self.scores):
            return 1.0 if len(self.feature.pieces) == 1 else None  # A prokaryote model knows no frameshift.
        start, site = (1.0 if p is None else p for p in (scores.start_probability, scores.site_probability))
        return 1 - scores.confidence * start * site

    @property
    def suggestion(self) -> str:
        return self.feature.get("note") if self.suggesting_track_id else ""

    @property
    def best_start_gene(self) -> Feature | None:
        return self.scores.best_start_gene if self.scores and not self.is_pseudogene else None

    def with_scores(self, scores: GeneScores | None) -> ReviewRow:
        return replace(self, is_scored=True, scores=scores)


def build_rows(genome: Genome, genes: Features, indices: Sequence[int]) -> list[ReviewRow]:
    """Return unscored rows for `genes[indices]`. `genes` must hold every CDS within MAX_GAP_BASES of those."""
    features, rows = _FeatureCache(genes), []
    for index in indices:
        gene = features[index]
        sequence = genome[gene.seqid]
        start, end = gene.start - MAX_GAP_BASES, gene.end + MAX_GAP_BASES
        nearby = genes.find_overlapping(gene.seqid, start, end, sequence.circular_length).tolist()
        others = [features[other] for other in nearby if other != index]
        faults = tuple(validate_among(gene, others, sequence))
        gap = min(_iter_upstream_gaps(gene, others, sequence.circular_length), default=None)
        rows.append(ReviewRow(gene, gene.start, gene.end, get_stop_key(gene), gap, faults, gene.is_pseudo))
    return rows


def set_best_start(gene: Gene, best_start_gene: Feature) -> ChangeSet:
    """Give the selected CDS the location of `best_start_gene`."""
    partials = best_start_gene.partial5, best_start_gene.partial3
    transcript = with_cds(gene.require_transcript(), best_start_gene.pieces, partials, best_start_gene.phase)
    return change_transcript(gene, transcript)


class _FeatureCache(dict[int, Feature]):
    """Unpacks each row of `features` once."""

    def __init__(self, features: Features) -> None:
        self._features = features

    def __missing__(self, index: int) -> Feature:
        feature = self[index] = self._features[index]
        return feature


def _iter_upstream_gaps(gene: Feature, others: list[Feature], circular_length: int) -> Iterator[int]:
    """Yield the distance to each of `others` that begins upstream of the start of `gene` and ends before its stop."""
    start, end, strand = gene.start, gene.end, gene.strand
    for other in others:
        is_spliced = len(gene.pieces) + len(other.pieces) > 2
        for shift in {-circular_length, 0, circular_length}:
            left, right = other.start + shift, other.end + shift
            is_upstream = left > start and right > end if strand < 0 else left < start and right < end
            gap = left - end if strand < 0 else start - right
            is_isoform = gap < 0 and is_spliced and other.strand == strand
            if is_upstream and gap < MAX_GAP_BASES and not is_isoform:
                yield gap
