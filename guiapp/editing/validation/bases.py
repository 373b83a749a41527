"""Checks a feature against its bases: start, stop and internal codons, and splice sites."""

from collections.abc import Iterator
from itertools import pairwise

from guiapp.editing.validation.issues import Fault
from guiapp.formats.insdc.location import LOCATION_KEY
from guiapp.genome.bases import SPLICE_MOTIFS, reverse_complement
from guiapp.genome.declarations import is_nuclear
from guiapp.genome.feature import MAX_SLIPPAGE_BASES, Feature
from guiapp.genome.protein import get_feature_code, is_stop, parse_transl_except, translate_feature
from guiapp.genome.sequence import Sequence

MIN_INTRON_BASES = 10  # NCBI rejects a shorter one.


def validate_cds(gene: Feature, sequence: Sequence) -> Iterator[str]:
    """Yield each fault in the codons of `gene`, as a phrase that can follow the gene's name."""
    return (fault.phrase for fault in find_codon_faults(gene, sequence))


def find_codon_faults(gene: Feature, sequence: Sequence) -> Iterator[Fault]:
    code, bases = get_feature_code(gene, sequence), gene.get_bases(sequence)[gene.phase :].upper()
    residues = translate_feature(gene, sequence)
    if not gene.partial5 and not residues.startswith("M"):
        yield Fault("missing_start", f"has no start codon: it begins with {bases[:3].decode() or 'nothing'}")
    if stop_count := residues.count("*"):
        suffix = f", and {stop_count - 1:,} more" if stop_count > 1 else ""
        yield Fault("internal_stop", f"has an internal stop at codon {residues.index('*') + 1:,}{suffix}")
    if 2 * residues.count("X") > len(residues):
        yield Fault("unknown_residues", f"lies mostly in a gap: {residues.count('X'):,} of its residues are unknown")
    if not gene.partial3 and not any(name.lower() == "term" for _, name in parse_transl_except(gene)):
        if len(bases) % 3:
            yield Fault("incomplete_codon", f"has {len(bases):,} coding bases, which is not a whole number of codons")
        elif not is_stop(bases[-3:], code):
            yield Fault("missing_stop", f"has no stop codon: it ends with {bases[-3:].decode() or 'nothing'}")


def find_splice_faults(feature: Feature, sequence: Sequence, skipped: Feature | None = None) -> Iterator[Fault]:
    """Check the introns of a nuclear CDS or mRNA, except those within the span of `skipped`.

    Introns of organelles, prokaryotes and phages splice themselves, and have no consensus ends.
    """
    if len(feature.pieces) < 2 or feature.get("trans_splicing") or feature.get(LOCATION_KEY):
        return  # A stored location has a partial or remote part between its pieces, and not an intron.
    if not is_nuclear(sequence, get_feature_code(skipped or feature, sequence).number):
        return
    for number, (before, after) in enumerate(pairwise(feature.pieces), 1):
        start, end = (after.end, before.start) if before.strand < 0 else (before.end, after.start)
        if before.strand != after.strand or end - start <= MAX_SLIPPAGE_BASES:
            continue
        if skipped and skipped.start < start and end < skipped.end:
            continue
        ends = (sequence.get_bases(start, start + 2) + sequence.get_bases(end - 2, end)).upper()
        ends = reverse_complement(ends) if before.strand < 0 else ends
        if end - start < MIN_INTRON_BASES:
            yield Fault("splice_site", f"has only {end - start} bases in intron {number}")
        elif ends not in SPLICE_MOTIFS and b"N" not in ends:
            sites = f"{ends[:2].decode()}-{ends[2:].decode()}"
            yield Fault("splice_site", f"has the splice sites {sites} in intron {number}, not GT-AG, GC-AG or AT-AC")
