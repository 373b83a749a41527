"""Runs all RNA finders on sequences. Finding candidates is the slow part, and `select_features` the live part."""

from collections.abc import Iterable, Mapping
from itertools import chain, groupby

import numpy as np

from guiapp.genes.rna.candidate import MIN_LOG_ODDS, RnaCandidate, resolve_overlaps
from guiapp.genes.rna.crispr import find_crispr_arrays
from guiapp.genes.rna.model import RnaModel, load_pretrained_model
from guiapp.genes.rna.qualifiers import add_qualifiers, identify_amino_acid
from guiapp.genes.rna.rrna import find_rrnas
from guiapp.genes.rna.seeds import find_chains
from guiapp.genes.rna.strand import PADDING, Strand
from guiapp.genes.rna.tmrna import find_tmrnas
from guiapp.genes.rna.trna import find_trnas
from guiapp.genome.contig_batches import ContigBatch, is_batchable
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import checkpoint, parallel_map

DEFAULT_CONFIDENCE = 0.5
_ANIMAL_MITOCHONDRIAL_CODES = 2, 5, 9, 13, 14, 21, 24, 33
_MIN_COMPLETE_MITOCHONDRION_LENGTH, _MAX_MITOCHONDRION_LENGTH = 13_000, 100_000
_CHUNK_LENGTH = 1_000_000
_CHUNK_MARGIN = 30_000  # Longer than almost all CRISPR arrays.
_MIN_MARGIN = 200
_BEST_OF_FAMILY_SCORE, _DUPLICATE_SCORE = 3.0, -6.0


def select_features(candidates: Iterable[RnaCandidate], min_confidences: Mapping[str, float]) -> Features:
    """`min_confidences` has a threshold for each kind of feature."""
    features = (candidate.feature for candidate in candidates)
    return Features.from_features(f for f in features if (f.score or 0) >= min_confidences[f.kind])


def get_sequence_candidates(genome: Genome, sequence: Sequence) -> list[RnaCandidate]:
    """Return `find_candidates(sequence)` from the cache of `genome`."""
    return genome.cache.get(("rna", sequence.name, sequence.reading_code), lambda: find_candidates(sequence))


def get_batch_candidates(genome: Genome, batch: ContigBatch) -> list[RnaCandidate]:
    """Return what `find_candidates` returns for each contig of `batch`, from the cache of `genome`."""
    if len(batch.sequences) == 1:
        return get_sequence_candidates(genome, batch.sequences[0])
    # Stored by contig, because the gene finder and the RNA analysis batch the contigs differently.
    known = genome.cache.get("rna by contig", dict[tuple[str, int | None], tuple[RnaCandidate, ...]])
    if missing := [sequence for sequence in batch.sequences if (sequence.name, sequence.reading_code) not in known]:
        groups = groupby(_find_batch_candidates(ContigBatch(missing)), lambda candidate: candidate.feature.seqid)
        found = {name: tuple(group) for name, group in groups}
        known |= {(sequence.name, sequence.reading_code): found.get(sequence.name, ()) for sequence in missing}
    return [candidate for sequence in batch.sequences for candidate in known[sequence.name, sequence.reading_code]]


def list_candidates(genome: Genome, sequences: Iterable[Sequence]) -> list[RnaCandidate]:
    """Return the candidates of a few `sequences`, in no particular order. The short ones form one batch."""
    candidates, contigs = [], []
    for sequence in sequences:
        if is_batchable(sequence):
            contigs.append(sequence)
        else:
            candidates += get_sequence_candidates(genome, sequence)
    return candidates + get_batch_candidates(genome, ContigBatch(contigs))


def find_candidates(sequence: Sequence, model: RnaModel | None = None) -> list[RnaCandidate]:
    """Return the candidates of `sequence`, sorted by position and without overlaps, down to 1% confidence.

    `sequence.reading_code` names the amino acids, and enables the tRNA forms of animal mitochondria.
    """
    model, is_mitochondrial = model or load_pretrained_model(), _is_animal_mitochondrion(sequence)
    margin = _MIN_MARGIN if is_mitochondrial else min(_CHUNK_MARGIN, sequence.length // 2 + _MIN_MARGIN)

    def search_chunk(start: int) -> list[RnaCandidate]:
        end = min(start + _CHUNK_LENGTH, sequence.length)
        first, last = start - margin, end + margin
        if not sequence.circular:
            first, last = max(first, 0), min(last, sequence.length)
        candidates = _search_range(sequence, first, last, model, is_mitochondrial)
        return [c for c in candidates if start <= c.feature.start < end and c.feature.size <= sequence.length]

    candidates = list(chain.from_iterable(parallel_map(search_chunk, range(0, sequence.length, _CHUNK_LENGTH))))
    if is_mitochondrial:
        candidates = _apply_gene_set_prior(candidates, sequence)
    return [add_qualifiers(candidate, sequence) for candidate in candidates]


def _find_batch_candidates(batch: ContigBatch) -> list[RnaCandidate]:
    candidates = _search_range(batch.concatenated, 0, batch.concatenated.length, load_pretrained_model(), False)
    rows = batch.starts.searchsorted(np.array([candidate.feature.start for candidate in candidates]), "right") - 1
    results = [c for s in batch.sequences if _is_animal_mitochondrion(s) for c in find_candidates(s)]
    for candidate, row in zip(candidates, rows.tolist(), strict=True):
        if not _is_animal_mitochondrion(sequence := batch.sequences[row]):
            results.append(add_qualifiers(candidate.relocate(sequence.name, -int(batch.starts[row])), sequence))
    rows_by_name = {name: row for row, name in enumerate(batch.names)}
    return sorted(results, key=lambda candidate: rows_by_name[candidate.feature.seqid])


def _is_animal_mitochondrion(sequence: Sequence) -> bool:
    return sequence.reading_code in _ANIMAL_MITOCHONDRIAL_CODES and sequence.length <= _MAX_MITOCHONDRION_LENGTH


def _search_range(
    sequence: Sequence, start: int, end: int, model: RnaModel, is_mitochondrial: bool
) -> list[RnaCandidate]:
    forward = Strand.from_bases(sequence.get_encoded_bases(start, end))
    candidates = [array.relocate(sequence.name, start - PADDING) for array in find_crispr_arrays(forward)]
    for strand, origin, direction in (forward, start - PADDING, 1), (forward.reverse_complement(), end + PADDING, -1):
        checkpoint()
        hits = model.kmer_filter.find_hits(strand)
        chains = find_chains(strand, hits, model.seeds, model.seeded_profiles)
        tmrnas = find_tmrnas(strand, chains, model)
        genes = chain(find_trnas(strand, hits, model, is_mitochondrial), find_rrnas(strand, chains, model), tmrnas)
        candidates += (gene.relocate(sequence.name, origin, direction) for gene in genes)
    return resolve_overlaps(candidates)


def _apply_gene_set_prior(candidates: list[RnaCandidate], sequence: Sequence) -> list[RnaCandidate]:
    """An animal mitochondrion has one tRNA gene for each codon family: favour the best, and penalise the others."""
    results, seen_families = [], set()
    for candidate in sorted(candidates, key=lambda candidate: -candidate.log_odds):
        if anticodon := candidate.anticodon:
            amino_acid, _ = identify_amino_acid(anticodon, sequence.reading_code)
            if (family := (amino_acid, anticodon.bases[1:])) in seen_families:
                candidate = candidate.add_score("Duplicate codon family", _DUPLICATE_SCORE)
            elif amino_acid != "OTHER" and sequence.length >= _MIN_COMPLETE_MITOCHONDRION_LENGTH:
                candidate = candidate.add_score("Best of its codon family", _BEST_OF_FAMILY_SCORE)
            seen_families.add(family)
        if candidate.log_odds >= MIN_LOG_ODDS:
            results.append(candidate)
    return sorted(results, key=lambda candidate: candidate.feature.start)
