"""A trained finder of spliced genes."""

from collections import abc
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Annotated, Self

import numpy as np

from guiapp.analysis.gene_analysis import Explanation, GeneScores, SiteProfile
from guiapp.genes.common.finder import DEFAULT_INPUTS, PredictionOptions, SplicedInputs, format_model_repr
from guiapp.genes.common.model_arrays import ArrayRecord, Stored
from guiapp.genes.eukaryote import pretrained
from guiapp.genes.eukaryote.concatenated_genome import TILE_LENGTH, ConcatenatedGenome
from guiapp.genes.eukaryote.conversion import drop_wrapped_copies, to_features
from guiapp.genes.eukaryote.decoding import Decoder
from guiapp.genes.eukaryote.explanation import explain_codon
from guiapp.genes.eukaryote.gene_scores import score_spliced_genes
from guiapp.genes.eukaryote.lattice import Coverage
from guiapp.genes.eukaryote.mea_decoding import select_overlapping_genes
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.region_reader import RegionReader
from guiapp.genes.eukaryote.site_network import SiteNetwork
from guiapp.genes.eukaryote.sites import ACCEPTOR, DONOR, SITE_TYPES, START, score_sites
from guiapp.genes.eukaryote.strand import PADDING, build_strands
from guiapp.genes.eukaryote.tiles import TileSource
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array, Floats
from guiapp.runtime.jobs import parallel_map

# The Sequence Ontology term of each site type, and its feature's start and end relative to the site's position.
_SITE_FEATURES = {
    START: ("start_codon", 0, 3),
    ACCEPTOR: ("three_prime_cis_splice_site", -2, 0),
    DONOR: ("five_prime_cis_splice_site", 0, 2),
}


@dataclass(frozen=True, eq=False)
class SplicedFinder(ArrayRecord):
    """Implements `GeneFinder`."""

    organism = "eukaryote"
    summary: Annotated[str, Stored("summary")]
    model: Annotated[Model, Stored("")]
    # Adapted to the genome. It is stored whole, so that a saved model outlives the pretrained network.
    site_network: Annotated[SiteNetwork, Stored("network_", is_optional=True)] = field(
        default_factory=lambda: pretrained.load_networks().sites
    )
    inputs: SplicedInputs = DEFAULT_INPUTS

    __repr__ = format_model_repr

    @property
    def genetic_code(self) -> int:
        return self.model.code

    def list_site_profiles(self) -> list[SiteProfile]:
        profiles = []
        for site in _SITE_FEATURES:
            site_type, trees = SITE_TYPES[site], self.model.sites[site].trees
            leaves = [trees.list_leaves(position) for position in range(len(trees.counts))]
            profiles.append(SiteProfile(site_type.name, trees.frequencies, leaves, site_type.before))
        return profiles

    def predict_genes(self, genome: Genome, locus: Locus, options: PredictionOptions) -> Features:
        sequence, decoder = genome[locus.seqid], self._build_decoder(genome, options)
        contigs, parts = decoder.contigs, []
        for part, _ in locus.split_at_origin(sequence):
            # A gene across the origin is taken from its copy beyond the end of the sequence.
            for shift in sequence.wrap_offsets[1:] or [0]:
                ends = contigs.to_axis_range(contigs.indices[locus.seqid], part.start + shift, part.end + shift)
                if ends[0] < ends[1]:
                    calls = decoder.select_calls(decoder.decode_range(*ends))
                    parts.append(self._convert_calls(select_overlapping_genes(calls, *ends), contigs))
        return _merge_parts(parts)

    def predict_all_genes(self, genome: Genome, options: PredictionOptions) -> Features:
        decoder = self._build_decoder(genome, options)
        chain = decoder.decode_tiles(range(decoder.contigs.tile_count + 1), "Finding genes")
        return self._convert_calls(decoder.select_calls(chain), decoder.contigs)

    def explain(self, genome: Genome, codon: Locus, options: PredictionOptions) -> Explanation | None:
        if not 0 <= codon.start + 1 < genome[codon.seqid].length:
            return None
        return explain_codon(self._build_decoder(genome, options), codon)

    def score_genes(self, genome: Genome, genes: abc.Sequence[Feature]) -> list[GeneScores | None]:
        return score_spliced_genes(self._build_decoder(genome, PredictionOptions()), genes)

    def compute_frame_posteriors(self, genome: Genome, locus: Locus, bin_count: int) -> Floats:
        decoder, frames = self._build_decoder(genome, PredictionOptions()), np.arange(6)[:, None]
        edges, posteriors = np.linspace(locus.start, locus.end, bin_count + 1), np.zeros((6, bin_count))
        for part, shift in locus.split_at_origin(genome[locus.seqid]):
            exons = decoder.get_locus_arcs(part)[0]
            exons["start"] += shift
            exons["end"] += shift
            positions = np.clip(edges, part.start + shift, part.end + shift)
            posteriors += np.diff(Coverage(exons).count_before(frames, positions)) * bin_count / locus.length
        return np.clip(posteriors, 0, 1)

    def find_sites(self, genome: Genome, locus: Locus, min_score: float) -> Features:
        """Return the start codons and splice sites whose log-odds against any position reach `min_score`."""
        scan_tile = partial(self._scan_tile, genome[locus.seqid], min_score)
        starts = range(locus.start, max(locus.end, locus.start + 1), TILE_LENGTH)
        tiles = (Locus(locus.seqid, start, min(start + TILE_LENGTH, locus.end)) for start in starts)
        return _merge_parts(list(parallel_map(scan_tile, tiles)))

    def _scan_tile(self, sequence: Sequence, min_score: float, tile: Locus) -> Features:
        bases = sequence.get_bases(tile.start - PADDING, tile.end + PADDING)
        code, parts = get_genetic_code(self.genetic_code), []
        for strand in build_strands(tile.start - PADDING, bases, soft_masked=False):
            scores = score_sites(strand, self.model.sites, self.model.branch, code)
            for site, (term, start_offset, end_offset) in _SITE_FEATURES.items():
                positions = np.flatnonzero(scores[site] >= min_score)
                start, end = strand.to_forward_ranges(positions + start_offset, positions + end_offset)
                rows = (end > tile.start) & (start < tile.end) & (start >= 0) & (end <= sequence.length)
                location, name = (start[rows], end[rows], strand.sign), f"Name={SITE_TYPES[site].name}"
                score = scores[site, positions[rows]].astype(float).round(2)
                parts.append(Features.from_arrays(tile.seqid, term, *location, score=score, attributes=name))
        return Features.concatenate(parts)

    def with_code(self, code: int) -> Self:
        return replace(self, model=self.model.with_code(get_genetic_code(code)))

    def _convert_calls(self, calls: Array, contigs: ConcatenatedGenome) -> Features:
        return to_features(drop_wrapped_copies(calls, contigs), contigs, self.genetic_code)

    def _build_decoder(self, genome: Genome, options: PredictionOptions) -> Decoder:
        reader = RegionReader(genome, self.inputs)
        mask = IntervalSet.from_ranges()
        if regions := options.masked_regions:
            rows = np.repeat(reader.contigs.locate_features(regions), regions.piece_count)
            pieces = (column[rows >= 0] for column in (rows, regions.piece_start, regions.piece_end))
            mask = IntervalSet.from_ranges(*reader.contigs.wrap_ranges(*pieces)[1:])
        return Decoder(TileSource(reader, self.model, self.site_network, options.evidence_weight), options, mask)


def _merge_parts(parts: list[Features]) -> Features:
    return parts[0] if len(parts) == 1 else Features.concatenate(parts).deduplicate()
