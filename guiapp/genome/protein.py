"""Translates features."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import batched, groupby, product

from guiapp.genome.bases import BASES, IUPAC
from guiapp.genome.feature import Feature, trim_pieces
from guiapp.genome.genetic_code import CODE_NUMBERS, CODONS, GeneticCode, get_genetic_code
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import BoolArray
from guiapp.runtime.jobs import checkpoint

_BATCH_FEATURES = 64  # Their bases fit the CPU cache.
_EXCEPTION = re.compile(r"pos:(.*?),\s*aa:(\w+)")
_RESIDUE_NAMES = (
    "ala cys asp glu phe gly his ile xle lys leu met asn pyl pro gln arg ser thr sec val trp tyr asx glx term"
)
_CODE_NUMBERS = {str(number): number for number in CODE_NUMBERS}
_AMBIGUOUS_RESIDUES = {frozenset("DN"): "B", frozenset("EQ"): "Z", frozenset("IL"): "J"}
_RESIDUES = dict(zip(_RESIDUE_NAMES.split(), "ACDEFGHIJKLMNOPQRSTUVWYBZ*", strict=True))


def get_feature_code(feature: Feature, sequence: Sequence) -> GeneticCode:
    """Return the genetic code that the feature's `transl_table` names, or else that of `sequence`."""
    stated = feature.get("transl_table").strip()
    return get_genetic_code(_CODE_NUMBERS.get(stated, sequence.reading_code))


def translate_feature(feature: Feature, sequence: Sequence) -> str:
    """Translate as in `/translation`: no final stop, and M for any start codon at a complete 5' end."""
    code, bases = get_feature_code(feature, sequence), feature.get_bases(sequence)[feature.phase :]
    return _complete_translation(feature, sequence, code, bases, code.translate(bases))


def translate_features(features: Iterable[Feature], sequences: Mapping[str, Sequence]) -> Iterator[str]:
    """Yield `translate_feature` of each of `features`, which are translated in batches."""
    for code, group in groupby(features, lambda feature: get_feature_code(feature, sequences[feature.seqid])):
        for batch in batched(group, _BATCH_FEATURES, strict=False):
            checkpoint()
            frames = [feature.get_bases(sequences[feature.seqid])[feature.phase :] for feature in batch]
            for feature, bases, residues in zip(batch, frames, code.translate_all(frames), strict=True):
                yield _complete_translation(feature, sequences[feature.seqid], code, bases, residues)


def _complete_translation(feature: Feature, sequence: Sequence, code: GeneticCode, bases: bytes, residues: str) -> str:
    """Apply the rules for ambiguous codons, ends and exceptions to `residues`, the plain translation of `bases`."""
    if not residues:
        return ""
    if "X" in residues:
        residues = re.sub("X", lambda x: _translate_ambiguous(bases[3 * x.start() : 3 * x.end()], code), residues)
    if feature.partial3 and len(bases) % 3 == 2:  # Two bases are enough for some amino acids.
        residues += code.translate(bases[-2:] + b"N").strip("X")
    if not feature.partial5 and not feature.phase and is_start(bases[:3], code):
        residues = "M" + residues[1:]
    if not feature.partial3 and not len(bases) % 3 and is_stop(bases[-3:], code):
        residues = residues[:-1] + "*"  # In some genetic codes, a stop codon is a sense codon within a gene.
    for positions, name in parse_transl_except(feature):
        offset = min(get_spliced_offset(feature, position, sequence.length) for position in positions)
        if 0 <= (index := (offset - feature.phase) // 3) < len(residues):
            residues = residues[:index] + _RESIDUES.get(name.lower(), "X") + residues[index + 1 :]
    return residues.removesuffix("*")


def parse_transl_except(feature: Feature) -> list[tuple[list[int], str]]:
    """Return the 0-based positions and the amino acid name of each `transl_except` value."""
    if not (values := [value for key, value in feature.qualifiers if key == "transl_except"]):
        return []
    text = ",".join(values)  # GFF3 splits a value at its commas.
    entries = ((re.findall(r"\d{1,12}", location), name) for location, name in _EXCEPTION.findall(text))
    return [([int(number) - 1 for number in numbers], name) for numbers, name in entries if numbers]


def format_transl_except(cds: Feature, offset: int, residue_name: str, sequence_length: int) -> str:
    """Return the `transl_except` value for the codon, whole or not, at `offset` in the spliced bases of `cds`."""
    pieces, ranges = trim_pieces(cds.pieces, offset, max(cds.size - offset - 3, 0)), list[list[int]]()
    for position in (
        x % sequence_length + 1 for start, end, _ in pieces[:: cds.strand or 1] for x in range(start, end)
    ):
        if ranges and ranges[-1][-1] + 1 == position:
            ranges[-1][1:] = [position]
        else:
            ranges.append([position])
    location = ",".join("..".join(map(str, bounds)) for bounds in ranges)
    location = f"join({location})" if len(ranges) > 1 else location
    return f"(pos:{f'complement({location})' if cds.strand < 0 else location},aa:{residue_name})"


@lru_cache(4096)
def is_start(codon: bytes, code: GeneticCode) -> bool:
    return _is_always_flagged(codon, code.starts)


@lru_cache(4096)
def is_stop(codon: bytes, code: GeneticCode) -> bool:
    return _is_always_flagged(codon, code.stops)


@lru_cache(4096)
def _expand_codon(codon: bytes) -> list[int]:
    """Return the indices of the unambiguous codons that `codon` represents."""
    choices = (IUPAC.get(symbol, BASES) for symbol in codon.decode().upper())
    return [CODONS.index("".join(bases)) for bases in product(*choices)] if len(codon) == 3 else []


def _is_always_flagged(codon: bytes, flags: BoolArray) -> bool:
    return len(codon) == 3 and all(flags[index] for index in _expand_codon(codon))


def _translate_ambiguous(codon: bytes, code: GeneticCode) -> str:
    return _AMBIGUOUS_RESIDUES.get(frozenset(code.amino_acids[index] for index in _expand_codon(codon)), "X")


def get_spliced_offset(feature: Feature, position: int, circular_length: int = 0) -> int:
    """Return the offset of sequence `position` in the spliced feature, or -3 if it is outside the pieces."""
    offset = 0
    for start, end, strand in feature.pieces:
        for wrapped in (position, position + circular_length):
            if start <= wrapped < end:
                return offset + (end - 1 - wrapped if strand < 0 else wrapped - start)
        offset += end - start
    return -3
