"""Reads regions of a genome, with its repeats masked and its evidence in axis coordinates."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from guiapp.coding.repeats.chains import REPEAT
from guiapp.coding.repeats.finder import find_overlapping, get_repeats
from guiapp.genes.common.finder import DEFAULT_INPUTS, SplicedInputs
from guiapp.genes.eukaryote.concatenated_genome import ConcatenatedGenome, get_concatenated_genome
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.strand import PADDING, build_strands
from guiapp.genome.bases import MIN_GAP_LENGTH
from guiapp.genome.columns import expand_ranges
from guiapp.genome.genome import Genome
from guiapp.genome.hints import concatenate_hints, merge_hints
from guiapp.runtime.arrays import Array, Floats
lazy from guiapp.evidence.gene_evidence import GeneEvidence

# Few gene families have this many scattered copies. Rarer and tandem repeats are only inputs of the network.
MIN_MASKED_COPIES = 20
BASES_ONLY = SplicedInputs(mask_repeats=False)
_REDUNDANT_FRACTION = 0.9  # Above the fraction that the transposons of any genome cover with recurring k-mers.
_LOWER_CASE_BIT = 32


@dataclass(frozen=True, eq=False)
class RegionReader:
    genome: Genome = field(repr=False)
    inputs: SplicedInputs = DEFAULT_INPUTS

    @cached_property
    def contigs(self) -> ConcatenatedGenome:
        return get_concatenated_genome(self.genome)

    def read(self, start: int, end: int) -> Region:
        origin, bases = self.contigs.read_bases(start, end)
        repeats, end = self._get_repeats(start, end), origin + len(bases)
        text = np.frombuffer(bytearray(bases if is_soft_masked(self.genome) else bases.upper()), np.uint8)
        masked = repeats[(repeats["copy_count"] >= MIN_MASKED_COPIES) & ~repeats["is_tandem"]]
        text[expand_ranges(*np.clip([masked["start"], masked["end"]], origin, end) - origin)] |= _LOWER_CASE_BIT
        strands = build_strands(origin, text.tobytes(), soft_masked=True)
        if not self.inputs.evidence:
            return Region(strands, repeats)
        return Region(strands, repeats, *self._read_evidence(self.inputs.evidence, origin, end))

    def _get_repeats(self, start: int, end: int) -> Array:
        if not self.inputs.mask_repeats:
            return np.empty(0, REPEAT)
        return find_overlapping(self.genome.cache.get("repeats on axis", self._convert_repeats), start, end)

    def _convert_repeats(self) -> Array:
        contigs, repeats = self.contigs, get_repeats(self.genome)
        sequence_rows = np.repeat(np.argsort(contigs.ranks), np.diff(repeats.record_offsets))
        indices, starts, ends = contigs.wrap_ranges(sequence_rows, repeats.records["start"], repeats.records["end"])
        records = repeats.records[indices]
        records["start"], records["end"] = starts, ends
        return _divide_by_redundancy(records[np.argsort(starts)], int(contigs.lengths.sum()))

    def _read_evidence(self, evidence: GeneEvidence, start: int, end: int) -> tuple[Array, Floats | None]:
        contigs, parts = self.contigs, []
        depth = np.zeros(end - start + 2 * PADDING, np.float32) if evidence.has_coverage else None
        for row, first, last in contigs.iter_parts(start, end):
            parts.append(contigs.to_axis(evidence.get_hints(contigs.names[row], first, last), row))
            values = evidence.get_coverage(contigs.names[row], first, last)
            if depth is not None and values is not None:
                offset = contigs.to_axis_range(row, first, last)[0] - start + PADDING
                depth[offset : offset + len(values)] = values[:: contigs.signs[row]]
        return merge_hints(concatenate_hints(parts)), depth


def _divide_by_redundancy(records: Array, base_count: int) -> Array:
    """Count scattered copies per haplotype. In a file of several haplotypes or strains, nearly every base recurs."""
    order = np.argsort(-records["copy_count"])
    covered_counts = np.cumsum((records["end"] - records["start"])[order])
    if (index := np.searchsorted(covered_counts, _REDUNDANT_FRACTION * base_count)) == len(records):
        return records
    records["copy_count"][~records["is_tandem"]] //= records["copy_count"][order[index]]
    return records[records["copy_count"] > 1]


def is_soft_masked(genome: Genome) -> bool:
    """Whether lower case marks repeats. It does not if no sequence mixes the two cases."""

    def detect_masking() -> bool:
        contigs = get_concatenated_genome(genome)
        texts = (contigs.read_bases(*ends, keep_case=True)[1] for ends in contigs.sample_intervals(3_000_000))
        parts = [part.translate(None, b"Nn") for text in texts for part in text.split(b"N" * MIN_GAP_LENGTH)]
        lower_case_parts = [part for part in parts if part != part.upper()]
        return not lower_case_parts or not all(map(bytes.islower, lower_case_parts))

    return genome.cache.get("soft-masked", detect_masking)
