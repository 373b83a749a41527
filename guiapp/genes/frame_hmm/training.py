"""Trains the frame HMM on a sample of a genome, without annotation."""

from dataclasses import replace

import numpy as np

from guiapp.coding.snapping.candidates import OrfModel, find_candidates
from guiapp.coding.snapping.model_choice import get_genome_model
from guiapp.genes.common.code_choice import get_stated_code
from guiapp.genes.common.markov import count_kmers, encode_kmers
from guiapp.genes.eukaryote.region_reader import RegionReader
from guiapp.genes.eukaryote.sample import Sample, drop_repeats
from guiapp.genes.eukaryote.seeding import find_seed_exons
from guiapp.genes.frame_hmm.hmm import STATE_COUNT, FrameHmm
from guiapp.genome.bases import encode_bases, reverse_complement_encoded
from guiapp.genome.block_sample import get_block_sample
from guiapp.genome.genetic_code import GeneticCode, get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.runtime.arrays import Floats
from guiapp.runtime.jobs import checkpoint, report_progress

_TASK = "Learning this genome's reading frames"
_ORDER = 4
_ROUND_COUNT = 3
_SAMPLE_BASES = 1_500_000
_MIN_EXON_SCORE = 5.0


def train_hmm(genome: Genome) -> FrameHmm:
    report_progress(_TASK, 0)
    orf_model = get_genome_model(genome)
    return _train_on_exons(genome, orf_model) if orf_model.is_spliced else _train_by_baum_welch(genome)


def _train_by_baum_welch(genome: Genome) -> FrameHmm:
    """Start from the long periodic ORFs."""
    code, sample = get_genetic_code(get_stated_code(genome)), Sample.from_reader(RegionReader(genome), _SAMPLE_BASES)
    counts = np.zeros((STATE_COUNT, 4 ** (_ORDER + 1)))
    for region in sample.regions:
        checkpoint()
        seeds = drop_repeats(find_seed_exons(region.strands, code), region)
        for strand in region.strands:
            kmers, strand_seeds = encode_kmers(strand.codes, _ORDER), seeds[seeds["strand"] == strand.sign]
            counts[1:4] += count_kmers(kmers, _ORDER, *strand.to_local_ranges(strand_seeds), period=3)
            starts, ends = map(np.sort, strand.to_local_ranges(seeds))
            counts[:1] += count_kmers(kmers, _ORDER, np.append(0, ends), np.append(starts, len(kmers))) / 2
    model = FrameHmm.from_counts(_add_prior(counts, code))
    regions = [region.strands[0].codes for region in sample.regions]
    for round_index in range(_ROUND_COUNT):
        report_progress(_TASK, (round_index + 1) / (_ROUND_COUNT + 1))
        model = model.mix_emissions(code.stops).run_baum_welch(regions)[0]
    return model.mix_emissions(code.stops)


def _train_on_exons(genome: Genome, orf_model: OrfModel) -> FrameHmm:
    """Count in the confident exons. Where coding DNA is rare, Baum-Welch would give the coding states to repeats."""
    bases = get_block_sample(genome, _SAMPLE_BASES).get_bases(b"N")
    exons, forward, length = find_candidates(bases, orf_model), encode_bases(bases), len(bases)
    exons = exons.take(exons.score > _MIN_EXON_SCORE)
    counts = np.zeros((STATE_COUNT, 4 ** (_ORDER + 1)))
    for sign, codes in (1, forward), (-1, reverse_complement_encoded(forward)):
        checkpoint()
        kmers, strand_exons = encode_kmers(codes, _ORDER), exons.take(exons.strand == sign)
        starts = strand_exons.start if sign > 0 else length - strand_exons.end
        counts[1:4] += count_kmers(kmers, _ORDER, starts, starts + strand_exons.end - strand_exons.start, period=3)
        counts[:1] += count_kmers(kmers, _ORDER, np.array([0]), np.array([length])) / 2
    steps = np.zeros((STATE_COUNT, STATE_COUNT))
    steps[0, 0], steps[[1, 2, 3], [2, 3, 1]] = counts[0].sum(), counts[1:4].sum() / 3
    steps[0, 1:4] = steps[1:4, 0] = len(exons.start) / 3
    model = FrameHmm.from_counts(_add_prior(counts, orf_model.code), steps).mix_emissions(orf_model.code.stops)
    return replace(model, repeats=orf_model.repeats)


def _add_prior(counts: Floats, code: GeneticCode) -> Floats:
    """Add, in place, the prior for genomes with few examples: a gene is background DNA without stop codons."""
    counts[1:4] += 2000 * (counts[0] + 1) / (counts[0] + 1).sum()
    counts[3, np.resize(code.stops, counts.shape[1])] = 0
    return counts
