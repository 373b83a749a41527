"""A trained prokaryote gene finder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, NamedTuple, Self

import numpy as np

from guiapp.analysis.gene_analysis import Explanation, GeneScores
from guiapp.evidence.known_proteins import KnownProteins
from guiapp.genes.common.finder import PredictionOptions, format_model_repr
from guiapp.genes.common.model_arrays import ArrayRecord, DamagedModelError, Stored
from guiapp.genes.prokaryote.blocks import get_block_index
from guiapp.genes.prokaryote.candidates import get_block_candidates
from guiapp.genes.prokaryote.codes import detect_chunk_codes
from guiapp.genes.prokaryote.coding import recode_tables
from guiapp.genes.prokaryote.intrinsic_scores import compute_intrinsic_scores
from guiapp.genes.prokaryote.model import Networks, Profile, load_pretrained_weights
from guiapp.genes.prokaryote.rna_mask import get_rna_mask, iter_rna_masks
from guiapp.genes.prokaryote.selection import (
    CandidateGenes,
    GeneSelector,
    build_shortlist,
    score_candidates,
    to_features,
)
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus, select_overlapping
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.jobs import parallel_map, report_progress
lazy from guiapp.genes.prokaryote.explanation import compute_score_parts, describe_start_signal, explain_orf
lazy from guiapp.genes.prokaryote.frame_posteriors import compute_window_posteriors
lazy from guiapp.genes.prokaryote.homology import add_homology_scores
lazy from guiapp.genes.prokaryote.start_scores import StartTable, find_orf_ends, group_by_block


class ScoredSequences(NamedTuple):
    """The sequences of a block that have one genetic code, with their candidate genes."""

    code: int
    sequence_indices: Ints
    shortlist: CandidateGenes


class UnsplicedFinder(ArrayRecord, ABC):
    """Selects genes among ORFs that a subclass scores block by block."""

    @abstractmethod
    def compute_block_scores(self, genome: Genome, block: int) -> list[ScoredSequences]: ...

    @abstractmethod
    def build_start_table(self, genome: Genome, block: int, code: int, kept_genes: Sequence[Feature]) -> StartTable:
        """Score the block's plausible starts, and all starts in the ORFs of `kept_genes`."""

    def get_block_scores(self, genome: Genome, block: int, known: KnownProteins | None = None) -> list[ScoredSequences]:
        def compute_scores() -> list[ScoredSequences]:
            if not known:
                return self.compute_block_scores(genome, block)
            parts = self.get_block_scores(genome, block)
            return [p._replace(shortlist=add_homology_scores(genome, p.shortlist, p.code, known)) for p in parts]

        return genome.cache.get((self, block, known), compute_scores)

    def predict_genes(self, genome: Genome, locus: Locus, options: PredictionOptions) -> Features:
        index, seqid = get_block_index(genome), genome[locus.seqid].name
        parts, codes = self._select_genes(genome, index.find_blocks(locus), options)
        parts = [part.take(part.sequence_index == index.indices[seqid]) for part in parts]
        return select_overlapping(genome, to_features(parts, codes, seqid), locus)

    def predict_all_genes(self, genome: Genome, options: PredictionOptions) -> Features:
        index = get_block_index(genome)
        return to_features(*self._select_genes(genome, list(range(len(index))), options), index.names)

    def score_genes(self, genome: Genome, genes: Sequence[Feature]) -> list[GeneScores | None]:
        groups = group_by_block(genes, get_block_index(genome))

        def score_block(block: int) -> dict[int, GeneScores | None]:
            return self._score_block_genes(genome, block, {index: genes[index] for index in groups[block]})

        scores = {index: score for part in parallel_map(score_block, list(groups)) for index, score in part.items()}
        return [scores.get(index) for index in range(len(genes))]

    def _score_block_genes(self, genome: Genome, block: int, genes: dict[int, Feature]) -> dict[int, GeneScores | None]:
        index, scores = get_block_index(genome), dict[int, GeneScores | None]()
        for code, sequence_indices, _ in self.get_block_scores(genome, block):
            names = {index.names[row] for row in sequence_indices.tolist()}
            members = {key: gene for key, gene in genes.items() if gene.seqid in names}
            build_table = partial(self.build_start_table, genome, block, code)
            table = genome.cache.get((self, "starts", block, code), partial(build_table, ()))
            results = dict(zip(members, table.score_genes(list(members.values()), index), strict=True))
            # The cached table omits implausible ORFs and starts, which an annotation may still use.
            if omitted := [key for key, score in results.items() if not (score and score.start_probability)]:
                kept_genes = [members[key] for key in omitted]
                results.update(zip(omitted, build_table(kept_genes).score_genes(kept_genes, index), strict=True))
            scores |= results
        return scores

    def _select_genes(
        self, genome: Genome, blocks: list[int], options: PredictionOptions
    ) -> tuple[list[CandidateGenes], list[int]]:
        needs_scoring = any((self, block, options.known_proteins) not in genome.cache for block in blocks)
        selector, parts, codes = GeneSelector(options, get_block_index(genome)), [], []
        # Starting threads pays off only for scoring, not for a change of `options`.
        get_scores = partial(self.get_block_scores, genome, known=options.known_proteins)
        results = (parallel_map if needs_scoring else map)(get_scores, blocks)
        is_masking = options.avoid_predicted_rna and isinstance(self, ProkaryoteFinder)
        masks = iter_rna_masks(genome, is_masking, options.corrections, blocks)
        for done_count, (block_scores, mask) in enumerate(zip(results, masks, strict=True)):
            if needs_scoring:
                report_progress("Finding genes", done_count / len(blocks))
            for code, _, shortlist in block_scores:
                genes = selector.select(mask.remove_conflicts(genome, shortlist))
                parts.append(genes.take(genes.is_in_core))
                codes.append(code)
        return parts, codes


@dataclass(frozen=True, eq=False)
class ProkaryoteFinder(UnsplicedFinder):
    """Implements `GeneFinder`. With `codes_vary`, a sequence may have another code than `genetic_code`."""

    organism = "prokaryote"
    genetic_code: Annotated[int, Stored("genetic_code")]
    summary: Annotated[str, Stored("summary")]
    profile: Annotated[Profile, Stored("profile.")]
    networks: Annotated[Networks, Stored("networks.")]
    codes_vary: Annotated[bool, Stored("codes_vary")] = False

    __repr__ = format_model_repr

    def explain(self, genome: Genome, codon: Locus, options: PredictionOptions) -> Explanation | None:
        index = get_block_index(genome)
        sequence_index = index.indices[genome[codon.seqid].name]
        for block in index.find_blocks(codon):
            parts = self.get_block_scores(genome, block, options.known_proteins)
            code, _, shortlist = next(part for part in parts if sequence_index in part.sequence_indices)
            candidates = get_block_candidates(genome, block, get_genetic_code(code), use_cache=True)
            if (orf_end := candidates.find_orf_end(index, codon)) is not None:
                intrinsic = compute_intrinsic_scores(self._recode_profile(code), candidates, orf_end)
                scores, inputs = score_candidates(intrinsic, self.networks)
                get_parts = partial(compute_score_parts, self.networks, inputs)
                selector, describe_start = (GeneSelector(options, index), partial(describe_start_signal, intrinsic))
                mask = get_rna_mask(genome, options.avoid_predicted_rna, options.corrections, block)
                allowed = mask.remove_conflicts(genome, shortlist)
                return mask.add_reason(explain_orf(scores, orf_end, allowed, selector, code, get_parts, describe_start))
        return None

    def compute_frame_posteriors(self, genome: Genome, locus: Locus, bin_count: int) -> Floats:
        tables = self.profile.species_coding_tables
        return compute_window_posteriors(tables, genome[locus.seqid], locus, bin_count)

    def with_code(self, code: int) -> Self:
        table = recode_tables(self.profile.species_table, get_genetic_code(code))
        profile = replace(self._recode_profile(code), species_table=table)
        return replace(self, genetic_code=code, profile=profile)

    def validate(self) -> None:
        get_genetic_code(self.genetic_code)
        weights = load_pretrained_weights()
        expected = (weights.generic_networks if self.profile.is_generic else weights.species_networks).to_arrays(
            "networks."
        )
        for key, array in self.networks.to_arrays("networks.").items():
            if array.dtype.kind == "U" and not np.isin(array, expected[key]).all():
                raise DamagedModelError.from_problem(key, "names other inputs than this version computes")

    def compute_block_scores(self, genome: Genome, block: int) -> list[ScoredSequences]:
        index, parts = get_block_index(genome), []
        sequence_indices, codes = index.get_sequence_indices(block), self._choose_codes(genome, block)
        for code in sorted(set(codes.tolist())):
            candidates = get_block_candidates(genome, block, get_genetic_code(code))
            intrinsic = compute_intrinsic_scores(self._recode_profile(code), candidates)
            del candidates  # Frees the unfiltered starts before the networks run.
            genes = build_shortlist(score_candidates(intrinsic, self.networks)[0], index)
            members = sequence_indices[codes == code]
            parts.append(ScoredSequences(code, members, genes.take(np.isin(genes.sequence_index, members))))
        return parts

    def build_start_table(self, genome: Genome, block: int, code: int, kept_genes: Sequence[Feature]) -> StartTable:
        index, profile = get_block_index(genome), self._recode_profile(code)
        candidates = get_block_candidates(genome, block, get_genetic_code(code), use_cache=True)
        intrinsic = compute_intrinsic_scores(profile, candidates, find_orf_ends(candidates, kept_genes, index))
        return StartTable.from_scores(score_candidates(intrinsic, self.networks)[0], index, profile.signals.motifs)

    def _choose_codes(self, genome: Genome, block: int) -> Ints:
        """Return the genetic code of each of the block's chunks."""
        index = get_block_index(genome)
        sequence_indices = index.get_sequence_indices(block)
        if not self.codes_vary:
            return np.full(len(sequence_indices), self.genetic_code)
        codes = np.array([genome[index.names[row]].genetic_code or 0 for row in sequence_indices.tolist()])
        if codes.all():
            return codes
        detected_codes = detect_chunk_codes(genome, block, self.profile.generic.coding, self.genetic_code)
        return np.where(codes, codes, detected_codes)

    def _recode_profile(self, code: int) -> Profile:
        if code == self.genetic_code:
            return self.profile
        return replace(self.profile, generic=self.profile.generic.with_code(get_genetic_code(code)))
