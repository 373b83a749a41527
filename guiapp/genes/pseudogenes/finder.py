"""Finds a genome's candidate breaks (slow, cached), and joins those above a confidence into genes (fast)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import NamedTuple

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.grouped_finder import GeneModel, GroupedFinder
from guiapp.genes.prokaryote.blocks import get_block_index
from guiapp.genes.prokaryote.finder import ProkaryoteFinder
from guiapp.genes.pseudogenes.block import iter_called_blocks
from guiapp.genes.pseudogenes.breaks import Break, find_breaks
from guiapp.genes.pseudogenes.links import Cause, Link, classify_breaks
from guiapp.genes.pseudogenes.recoding import find_suppressors, merge_suppressors
from guiapp.genes.rna.finder import list_candidates
from guiapp.genes.specialised.mixed_codes import MixedCodeFinder
from guiapp.genes.specialised.repeated_ends import RepeatedEndsFinder, get_assembly_overlap
from guiapp.genome.code_segments import lookup_codes
from guiapp.genome.corrections import is_rejected
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.protein import is_stop
from guiapp.runtime.jobs import parallel_map, report_progress

type _FragmentKey = tuple[str, int, int]
type JoinedGene = tuple[Link, ...]  # From 5' to 3'. Consecutive links share a fragment.


class _Survey(NamedTuple):
    """What some sequences contribute."""

    breaks: list[Break]
    gene_count: int
    suppressors: dict[str, str]


@dataclass(frozen=True, eq=False)
class BreakSet:
    links: list[Link]  # In descending order of confidence.
    gene_count: int  # Of the called genes that were examined.

    @property
    def nbytes(self) -> int:
        """The size that the cache accounts for."""
        return 900 * len(self.links)

    def join_genes(self, genome: Genome, min_confidence: float) -> list[JoinedGene]:
        """Chain the breaks of at least `min_confidence`.

        A programmed frameshift is never part of a chain, and a suggestion never extends a confirmed gene.
        """
        links = [link for link in self.links if link.confidence >= min_confidence]
        genes: list[JoinedGene] = [(link,) for link in links if link.cause == "slippage"]
        links = [link for link in links if link.cause != "slippage"]
        successors = {_get_keys(genome, link.candidate)[0]: link for link in links}
        followers = {}
        for link in links:
            follower = successors.get(_get_keys(genome, link.candidate)[1])
            is_compatible = follower and follower.is_confirmed == link.is_confirmed
            if follower and is_compatible and _align_link(link, follower).candidate.site > link.candidate.site:
                followers[link] = follower
        inner_links = set(followers.values())
        for link in links:
            if link not in inner_links:
                members, length = [link], genome[link.candidate.seqid].length
                while link in followers:
                    aligned = _align_link(members[-1], link := followers[link])
                    if aligned.candidate.end - members[0].candidate.start > length:
                        break
                    members.append(aligned)
                genes.append(tuple(members))
        indices = get_block_index(genome).indices
        return sorted(genes, key=lambda gene: indices[gene[0].candidate.seqid])


def get_cause(gene: JoinedGene) -> Cause:
    """A gene with any mutation is a pseudogene. All the links of any other gene have the same cause."""
    return "mutation" if any(link.cause == "mutation" for link in gene) else gene[0].cause


def find_break_set(model: GeneModel, genome: Genome, options: PredictionOptions) -> BreakSet:
    """Examine the sequences that `model` reads with a prokaryote finder."""
    parts = model.split_genome(genome) if isinstance(model, GroupedFinder) else {model: genome}
    surveys = []
    for wrapper, part in parts.items():
        finder = wrapper.base if isinstance(wrapper, RepeatedEndsFinder) else wrapper  # Read as they stand.
        if isinstance(finder, MixedCodeFinder):
            surveys.append(_survey_segments(finder, part, options))
        elif isinstance(finder, ProkaryoteFinder):
            surveys.append(_survey_sequences(finder, part, options))
    total = _merge_surveys(surveys)  # A chromosome's tRNAs also translate the genes of its plasmids.
    links = (classify_breaks(genome, survey.breaks, survey.gene_count, total.suppressors) for survey in surveys)
    unique_links = (link for link in chain.from_iterable(links) if not _is_in_overlap(model, genome, link.candidate))
    return BreakSet(_remove_conflicts(genome, unique_links), total.gene_count)


def _is_in_overlap(model: GeneModel, genome: Genome, candidate: Break) -> bool:
    """Whether `candidate` lies in the copy of its first bases that an assembler appended to the sequence."""
    sequence, overlap = genome[candidate.seqid], get_assembly_overlap(model, genome, candidate.seqid)
    return bool(overlap) and candidate.get_span(sequence).start >= sequence.length - overlap


def _survey_sequences(finder: ProkaryoteFinder, genome: Genome, options: PredictionOptions) -> _Survey:
    blocks, surveys = range(len(get_block_index(genome))), list[_Survey]()
    for survey in parallel_map(partial(_survey_block, finder, genome, options), blocks):
        report_progress("Finding pseudogenes", len(surveys) / len(blocks))
        surveys.append(survey)
    return _merge_surveys(surveys)


def _survey_block(finder: ProkaryoteFinder, genome: Genome, options: PredictionOptions, block: int) -> _Survey:
    breaks, gene_count, index = [], 0, get_block_index(genome)
    for called in iter_called_blocks(finder, genome, block, options):
        breaks += find_breaks(called, options.known_proteins)
        gene_count += int(called.genes.is_in_core.sum())
    sequences = [genome[index.names[row]] for row in index.get_sequence_indices(block).tolist()]
    rnas = (rna for rna in list_candidates(genome, sequences) if not is_rejected(rna.feature, options.corrections))
    return _Survey(breaks, gene_count, find_suppressors(rnas))


def _survey_segments(finder: MixedCodeFinder, genome: Genome, options: PredictionOptions) -> _Survey:
    """Read the sequences in each of their genetic codes, and keep the breaks within the segments of that code."""

    def is_in_segment(candidate: Break) -> bool:
        segments, codon = finder.segments[candidate.seqid], candidate.stop_codon.encode()
        span = candidate.get_span(genome[candidate.seqid])
        is_inside = all(lookup_codes(segments, position) == candidate.code for position in (span.start, span.end - 1))
        # The segments' boundaries are estimates, so a codon that either code translates is never a break.
        return is_inside and (not codon or all(is_stop(codon, get_genetic_code(part.code)) for part in segments))

    total = _merge_surveys([_survey_sequences(base, genome, options) for base in finder.finders_by_code.values()])
    gene_count = len(finder.predict_all_genes(genome, options))
    return total._replace(breaks=list(filter(is_in_segment, total.breaks)), gene_count=gene_count)


def _merge_surveys(surveys: list[_Survey]) -> _Survey:
    breaks = [candidate for survey in surveys for candidate in survey.breaks]
    suppressors = merge_suppressors(pair for survey in surveys for pair in survey.suppressors.items())
    return _Survey(breaks, sum(survey.gene_count for survey in surveys), suppressors)


def _remove_conflicts(genome: Genome, links: Iterable[Link]) -> list[Link]:
    """Keep the most probable break at each end of each fragment."""
    kept, first_keys, second_keys = [], set(), set()
    for link in sorted(links, key=lambda link: -link.log_odds):
        first, second = _get_keys(genome, link.candidate)
        if first not in first_keys and second not in second_keys:
            kept.append(link)
            first_keys.add(first)
            second_keys.add(second)
    return kept


def _get_keys(genome: Genome, candidate: Break) -> tuple[_FragmentKey, _FragmentKey]:
    """Identify both fragments by their stop codons, also across the origin."""
    seqid, strand, length = candidate.seqid, candidate.strand, genome[candidate.seqid].length
    return (seqid, strand, candidate.first_end % length), (seqid, strand, candidate.end % length)


def _align_link(previous: Link, link: Link) -> Link:
    """Move `link` by whole lengths of a circular sequence, so that its first fragment is the second of `previous`."""
    offset = previous.candidate.end - link.candidate.first_end
    return link._replace(candidate=link.candidate.move(offset)) if offset else link
