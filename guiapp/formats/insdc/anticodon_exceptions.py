"""Marks the tRNAs whose amino acid does not follow from the anticodon, which NCBI's checker otherwise rejects."""

import re
from collections import Counter
from dataclasses import replace

from guiapp.formats.insdc.submission_limits import choose_submitted_code
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.protein import get_feature_code, is_stop
from guiapp.genome.sequence import Sequence

_ANTICODON = re.compile(r"aa:(\w+),seq:([acgtu]{3})\)", re.IGNORECASE)
_EXCEPTION = "exception", "modified codon recognition"  # NCBI's own value. INSDC flat files do not allow it.


def add_anticodon_exceptions(entries: list[Feature], sequence: Sequence) -> list[Feature]:
    """Add an exception to stop codon suppressors, tRNAs of unknown amino acid, and isoleucine tRNAs with CAT."""
    if not any(entry.kind == "tRNA" for entry in entries):
        return entries
    counts = Counter(get_feature_code(entry, sequence).number for entry in entries if entry.kind == "CDS")
    code = get_genetic_code(choose_submitted_code(counts) if counts else sequence.reading_code)
    if code.number == 15:  # tbl2asn checks the anticodons of this code against the standard one.
        code = get_genetic_code(1)

    def needs_exception(entry: Feature) -> bool:
        if entry.kind != "tRNA" or not (match := _ANTICODON.search(entry.get("anticodon"))):
            return False
        amino_acid, codon = match[1], reverse_complement(match[2].upper().replace("U", "T").encode())
        is_suppressor = amino_acid != "Sec" and is_stop(codon, code)
        return is_suppressor or amino_acid == "OTHER" or (amino_acid, codon) == ("Ile", b"ATG")

    return [replace(e, qualifiers=(*e.qualifiers, _EXCEPTION)) if needs_exception(e) else e for e in entries]
