"""The models' scores for the start codons and splice sites that a boundary can move to."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from guiapp.analysis.gene_analysis import Explanation, GeneAnalysis
from guiapp.genome.features import Features
from guiapp.genome.sequence import Sequence
from guiapp.plugins.registry import get_registry
from guiapp.project.boundaries import Boundary, FeatureGeometry, make_query_locus
from guiapp.project.gene_target import select_stable_codon
from guiapp.project.snapshot import Snapshot
from guiapp.project.track_sources import AnalysisSource, PredictionSource

SPLICE_SITES_NAME = "splice-sites"
_SITE_KINDS = {"start": "start_codon", "donor": "five_prime_cis_splice_site", "acceptor": "three_prime_cis_splice_site"}
_MIN_SITE_NATS, _HIGH_SITE_NATS = -5.0, 5.0
_MAX_SCORE_DEFICIT_NATS = 3.0  # An alternative scores high if it has about a twentieth of the best one's odds.


class SiteScore(NamedTuple):
    text: str  # Such as "probability 93%".
    is_high: bool


type SiteScorer = Callable[[Boundary, int, int], dict[int, SiteScore]]  # By position, within an inclusive range.


def iter_scorers(snapshot: Snapshot, geometry: FeatureGeometry, track_id: str) -> Iterator[SiteScorer]:
    """Yield the available scorers, the most specific first. Only visible tracks' models are used, or trained."""
    sources = [source for source in snapshot.list_sources(PredictionSource) if source.track.visible]
    sources.sort(key=lambda source: source.track.id != track_id)
    has_site_model = any(source.track.source_name == SPLICE_SITES_NAME for source in sources)
    for source in sources:
        if isinstance(analysis := source.analysis, GeneAnalysis):
            codon = select_stable_codon(cds, geometry.sequence) if (cds := geometry.cds) and cds.strand else None
            if codon and (explanation := analysis.explain_gene(source.genome, codon, source.settings)):
                yield partial(_score_alternatives, geometry.sequence, explanation)
            has_site_model = has_site_model or bool(analysis.get_site_profiles(source.genome, source.settings))
            break
    if has_site_model and SPLICE_SITES_NAME in get_registry().analyses:
        site_source = snapshot.get_analysis_source(SPLICE_SITES_NAME, {"site_score": _MIN_SITE_NATS})
        yield partial(_score_signals, geometry, site_source)


def _score_alternatives(
    sequence: Sequence, explanation: Explanation, boundary: Boundary, start: int, end: int
) -> dict[int, SiteScore]:
    alternatives = {
        position: alternative
        for alternative in explanation.alternatives
        for offset in sequence.wrap_offsets
        if alternative.site == boundary.kind and start <= (position := alternative.position + offset) <= end
    }
    best_score = max((alternative.score for alternative in alternatives.values()), default=0)
    return {
        position: SiteScore(
            f"probability {text}" if (text := item.details.get("Probability")) else f"score {item.score:z.1f}",
            item.score >= best_score - _MAX_SCORE_DEFICIT_NATS,
        )
        for position, item in alternatives.items()
    }


def _score_signals(
    geometry: FeatureGeometry, source: AnalysisSource[Features], boundary: Boundary, start: int, end: int
) -> dict[int, SiteScore]:
    if boundary.kind not in _SITE_KINDS:
        return {}
    sequence = geometry.sequence
    sites = source.query(make_query_locus(sequence, start - 3, end + 3)).select_kind(_SITE_KINDS[boundary.kind])
    sites = sites.take(sites.strand == geometry.feature.strand)
    # A start codon lies in the exon, and a splice site in the intron.
    positions = sites.start if boundary.is_left == boundary.is_cds_end else sites.end
    if sequence.circular:
        positions = (positions - start) % sequence.length + start
    return {
        position: SiteScore(f"site score {score:z.1f}", score >= _HIGH_SITE_NATS)
        for position, score in zip(positions.tolist(), sites.score.tolist(), strict=True)
    }
