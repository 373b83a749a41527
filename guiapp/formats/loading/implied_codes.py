"""Infers the genetic code from the CDS features of an annotation that declares none."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from guiapp.formats.io.placeholder import has_bases
from guiapp.formats.loading.placement import find_declared_codes
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.protein import translate_feature
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Ints

_MITOCHONDRION = re.compile(r"(?i)^(?:chr)?mt?\b|mito")
_IN_FRAME_STOP = re.compile(rb"(?i)(?:...)*?T(?:AA|AG|GA)")  # Avoids loading code tables for ordinary files.
_MAX_MITOCHONDRION_COUNT = 20
_MAX_ANIMAL_MT_LENGTH = 30_000  # Of an animal mitochondrion.
_ANIMAL_CODES, _OTHER_CODES = (2, 5), (4, 15, 6)  # In order of preference, as stops cannot distinguish all.
_SAMPLE_SIZE = 40
_START_SAMPLE_SIZE = 200
_CODE_11_STARTS = b"GTG", b"ATT", b"ATC", b"ATA"  # Those that code 1 lacks.
_MIN_UNUSUAL_START_FRACTION = 0.02
_PROKARYOTE = re.compile(r"\ALOCUS.* (?:BCT|PHG) |\n {12}(?:Bacteria|Archaea);")
_MIN_CDS_LENGTH = 150
_MIN_INTRON_LENGTH = 20


def infer_codes(
    features: Features, sequences: Mapping[str, Sequence], warnings: list[str], has_insdc_codes: bool = False
) -> dict[str, int]:
    """Return a code for each sequence that has CDS features but no code, if the default would be wrong."""
    is_cds, codes = features.kind.is_in("CDS"), dict[str, int]()
    seqids = features.seqid.take(np.flatnonzero(is_cds)).count_rows()
    for names in _group_sequences([sequences[seqid] for seqid in seqids]):
        rows = np.flatnonzero(is_cds & features.seqid.is_in(*names))
        long_rows = rows[features.size[rows] >= _MIN_CDS_LENGTH]
        sample = features.take(long_rows[:: len(long_rows) // _SAMPLE_SIZE + 1])
        genes = [f.get_bases(sequences[f.seqid])[f.phase : -3] for f in sample if not f.get("pseudo")]
        first = sequences[names[0]]
        is_animal = len(names) == 1 and first.length <= _MAX_ANIMAL_MT_LENGTH and _is_mitochondrion(first)
        if code := _find_readthrough_code(genes, _ANIMAL_CODES * is_animal + _OTHER_CODES):
            warnings.append(
                f"It states no genetic code for {names[0]}, whose CDS read through the usual stops. Code {code} "
                "was assumed; if that is wrong, add [gcode=N] to the FASTA title."
            )
        elif _has_eukaryotic_splicing(features, rows) or _implies_code_1(features, rows, sequences, has_insdc_codes):
            code = 1
        codes |= dict.fromkeys(names if code else (), code)
    return codes


def mark_standard_codes(features: Features, sequences: Mapping[str, Sequence]) -> Features:
    """Add `transl_table=1`, INSDC's default, to each CDS that the code of its neighbours would mistranslate."""
    rows = np.flatnonzero(features.kind.is_in("CDS") & features.seqid.is_in(*find_declared_codes(features)))
    texts, qualifiers_by_row = features.attributes.take(rows).tolist(), {}
    for row in (row for row, text in zip(rows.tolist(), texts, strict=True) if "transl_table=" not in text):
        cds = features[row]
        marked = replace(cds, qualifiers=(*cds.qualifiers, ("transl_table", "1")))
        inherited, standard = (translate_feature(feature, sequences[cds.seqid]) for feature in (cds, marked))
        if stated := cds.get("translation"):
            is_standard = stated == standard != inherited
        else:  # A different start codon alone is no evidence, since editors omit the qualifier from bacterial genes.
            is_standard = standard[1:] != inherited[1:] and standard.count("*") <= inherited.count("*")
        if is_standard:
            qualifiers_by_row[row] = marked.qualifiers
    return features.with_qualifiers(qualifiers_by_row)


def _implies_code_1(features: Features, rows: Ints, sequences: Mapping[str, Sequence], is_default: bool) -> bool:
    """Whether the CDS in `rows` are in code 1 and not 11. The two differ only in their start codons.

    The stated translations decide. Otherwise `is_default` does, unless the genes or their record are prokaryotic.
    """
    sample = features.take(rows[:: len(rows) // _START_SAMPLE_SIZE + 1])
    complete = [cds for cds in sample if not (cds.partial5 or cds.phase or cds.get("pseudo"))]
    unusual = [cds for cds in complete if cds.get_bases(sequences[cds.seqid])[:3].upper() in _CODE_11_STARTS]
    if residues := [cds.get("translation")[0] for cds in unusual if cds.get("translation")]:
        return 2 * residues.count("M") < len(residues)
    has_prokaryotic_starts = len(unusual) >= max(2, _MIN_UNUSUAL_START_FRACTION * len(complete))
    return is_default and not has_prokaryotic_starts and not _PROKARYOTE.search(sequences[sample.seqid[0]].header)


def _is_mitochondrion(sequence: Sequence) -> bool:
    return bool(_MITOCHONDRION.search(f"{sequence.name} {sequence.description}"))


def _group_sequences(sequences: list[Sequence]) -> Iterator[list[str]]:
    """Group the names of the sequences that lack a code: each mitochondrion alone, then all the others."""
    sequences = [sequence for sequence in sequences if not sequence.reading_code and has_bases(sequence)]
    mitochondria = [seq.name for seq in sequences if _is_mitochondrion(seq)][:_MAX_MITOCHONDRION_COUNT]
    others = [sequence.name for sequence in sequences if sequence.name not in mitochondria]
    return filter(None, [*([name] for name in mitochondria), others])


def _find_readthrough_code(genes: list[bytes], codes: tuple[int, ...]) -> int:
    """If half of `genes` have a standard stop in frame, return the first code that leaves at most 10%; else 0."""
    if sum(bool(_IN_FRAME_STOP.match(gene)) for gene in genes) < max(len(genes) / 2, 2):
        return 0
    counts = (sum("*" in get_genetic_code(code).translate(gene) for gene in genes) for code in codes)
    return next((code for code, count in zip(codes, counts, strict=True) if count <= len(genes) // 10), 0)


def _has_eukaryotic_splicing(features: Features, rows: Ints) -> bool:
    """Phages and bacteria have a few introns too, but their annotations have no mRNA features."""
    has_intron = (features.end - features.start - features.size)[rows] >= _MIN_INTRON_LENGTH
    return bool(has_intron.mean() >= (0.03 if features.kind.is_in("mRNA", "transcript").any() else 0.3))
