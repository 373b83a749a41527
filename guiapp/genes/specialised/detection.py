"""Decides which sequences of a genome need a wrapper around their prokaryote finder, and describes the decision."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from guiapp.genes.annotations import select_annotated
from guiapp.genes.common.finder import GeneFinder
from guiapp.genes.grouped_finder import (
    GeneModel,
    GroupedFinder,
    SpecialisedModel,
    format_names,
    get_sequence_finder,
    list_finders,
)
from guiapp.genes.mitochondrion.finder import ANIMAL_CODES, GENOME_LENGTHS, MitochondrialFinder
from guiapp.genes.prokaryote.finder import ProkaryoteFinder
from guiapp.genome.code_segments import CodeSegment
from guiapp.genome.declarations import is_stated_linear
from guiapp.genome.genetic_code import DEFAULT_CODE
from guiapp.genome.genome import Genome
from guiapp.genome.qualifier_search import hash_values
from guiapp.genome.sequence import Sequence
from guiapp.genome.terminal_repeats import measure_terminal_repeat, trim_to_circle
from guiapp.runtime.jobs import checkpoint
lazy from guiapp.genes.prokaryote.code_segments import SEGMENTED_LENGTHS, find_code_segments
lazy from guiapp.genes.specialised.mixed_codes import MixedCodeFinder
lazy from guiapp.genes.specialised.repeated_ends import RepeatedEndsFinder

_SEGMENTED_CODES = DEFAULT_CODE, 4, 15, 25
_MAX_PHAGE_FILE_LENGTH = 1_000_000  # A larger group with one code is a cellular genome, in which the code is fixed.
_MAX_DESCRIBED_COUNT = 3


class _Treatment(NamedTuple):
    """Sequences with equal values share a finder."""

    finder: ProkaryoteFinder
    has_repeat: bool
    has_segments: bool
    is_animal_mitochondrion: bool


def specialise_model(model: GeneModel, genome: Genome, may_segment: bool) -> GeneModel:
    """Return `model` with wrappers for the sequences of `genome` that need them, or `model` itself if none does."""
    repeat_lengths, segments = dict[str, int](), dict[str, tuple[CodeSegment, ...]]()
    members = defaultdict[_Treatment, list[str]](list)
    for finder, sequences in _group_by_finder(model, genome).items():
        may_be_phages = finder.codes_vary or sum(sequence.length for sequence in sequences) <= _MAX_PHAGE_FILE_LENGTH
        for sequence in sequences:
            checkpoint()
            name = sequence.name
            if (repeat_length := measure_terminal_repeat(sequence)) and not is_stated_linear(sequence):
                repeat_lengths[name], sequence = repeat_length, trim_to_circle(sequence, repeat_length)
            if may_segment and may_be_phages and (code_segments := _find_segments(finder, genome, sequence)):
                segments[name] = code_segments
            is_animal = finder.genetic_code in ANIMAL_CODES and sequence.length in GENOME_LENGTHS
            treatment = _Treatment(finder, name in repeat_lengths, name in segments, is_animal)
            if any(treatment[1:]):
                members[treatment].append(name)
    if not members:
        return model
    groups, notes = [], list(_describe_segments(segments))
    for treatment, names in members.items():
        wrapper: GeneFinder = treatment.finder
        if treatment.has_segments:
            wrapper = MixedCodeFinder(treatment.finder, {name: segments[name] for name in names})
        if treatment.is_animal_mitochondrion:
            wrapper = MitochondrialFinder(wrapper)
            notes.append(
                f"For {format_names(names)}, the rules for animal mitochondria replace that model: genes abut tRNAs "
                "and each other, and may end in T or TA."
            )
        if treatment.has_repeat:
            wrapper = RepeatedEndsFinder(wrapper, {name: repeat_lengths[name] for name in names})
            notes += _describe_repeats(wrapper, genome.select_sequences(names))
        groups.append((frozenset(names), wrapper))
    others = (*groups, *(model.others if isinstance(model, GroupedFinder) else ()))
    return SpecialisedModel(list_finders(model)[0], others, " ".join([model.summary, *notes]), model, segments)


def _group_by_finder(model: GeneModel, genome: Genome) -> dict[ProkaryoteFinder, list[Sequence]]:
    groups = defaultdict(list)
    for name, sequence in genome.sequences.items():
        finder = get_sequence_finder(model, name)
        if isinstance(finder, ProkaryoteFinder):
            groups[finder].append(sequence)
    return groups


def _find_segments(finder: ProkaryoteFinder, genome: Genome, sequence: Sequence) -> tuple[CodeSegment, ...]:
    if sequence.length not in SEGMENTED_LENGTHS or finder.genetic_code not in _SEGMENTED_CODES:
        return ()
    if sequence.genetic_code and not _has_several_annotated_codes(genome, sequence.name):
        return ()
    return find_code_segments(sequence)


def _has_several_annotated_codes(genome: Genome, seqid: str) -> bool:
    """Loading takes the most frequent `transl_table` as the stated code, although the file states more than one."""
    genes = genome.cache.get("CDS that state codes", lambda: select_annotated(genome, "CDS"))
    hashes = hash_values(genes.take(genes.seqid.is_in(seqid)).attributes, "transl_table")
    return len(np.unique(hashes[hashes != 0])) > 1


def _describe_segments(segments_by_name: Mapping[str, tuple[CodeSegment, ...]]) -> Iterator[str]:
    if len(segments_by_name) > _MAX_DESCRIBED_COUNT:
        yield f"The genetic code changes within {format_names(list(segments_by_name))}; each gene states its own."
        return
    for name, segments in segments_by_name.items():
        recoded = [segment for segment in segments if segment.code != DEFAULT_CODE]
        ranges = ", ".join(f"{start + 1:,}-{end:,}" for start, end, _ in recoded)
        yield f"The genetic code changes within {name}: {recoded[0].code} at {ranges}, and {DEFAULT_CODE} elsewhere."


def _describe_repeats(finder: RepeatedEndsFinder, genome: Genome) -> Iterator[str]:
    if len(finder.repeat_lengths) > _MAX_DESCRIBED_COUNT:
        yield f"The ends of {format_names(list(finder.repeat_lengths))} repeat, so these are read as circles."
        return
    for name, length in finder.repeat_lengths.items():
        yield f"The last {length:,} bases of {name} repeat its first, so it is read as a circle."
        if finder.has_physical_repeat(genome, name):
            yield "The repeat ends between genes, as a phage's own does, so both copies keep their genes."
