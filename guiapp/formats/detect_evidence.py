"""Predicates that recognise the formats of evidence by the start of a file."""

import re

from guiapp.formats.detect import FileSample, is_gff

_PSL_ROW = re.compile(rb"(\d+\s+){8,9}[+-]{1,2}\s+\S+\s+(\d+\s+){3}\S+\s+\d+\s+\d")
_STAR_ROW = re.compile(rb"\S+\s+\d+\s+\d+\s+[012]\s+[0-6]\s+[01](\s+\d+){3}$")
_HINT_ROW = re.compile(
    rb"[^\t]+\t(?:ProtHint\t|miniprot\t.*\bRank=|(?:[^\t]*\t){7}(?!.*\b(?:ID|Parent)=)(?:.*;\s*)?(?:src|source)=[A-Z]+(?:;|$))"
)
_JUNCTION_ROW = re.compile(rb"\S+\t\d+\t\d+\tJUNC\d+\t")  # As TopHat and regtools name them.
_ROW_SAMPLE_SIZE = 10
_MAX_ROW_BYTES = 1000


def is_bam(sample: FileSample) -> bool:
    return sample.data.startswith(b"BAM\x01")


def is_cram(sample: FileSample) -> bool:
    return bool(re.match(rb"CRAM[\x01-\x04]", sample.data))


def is_psl(sample: FileSample) -> bool:
    return sample.head.startswith(b"psLayout") or _match_most_rows(sample, _PSL_ROW)


def is_star_junctions(sample: FileSample) -> bool:
    return _match_most_rows(sample, _STAR_ROW)


def find_exclusive_format(sample: FileSample) -> str:
    """Return the name of the file's format if it can be read only as evidence, or else ""."""
    for is_format, name in (
        (is_bam, "a BAM file of aligned reads"),
        (is_cram, "a CRAM file of aligned reads"),
        (is_psl, "a PSL alignment"),
        (is_star_junctions, "STAR's table of junctions (SJ.out.tab)"),
    ):
        if is_format(sample):
            return name
    return ""


def is_evidence(sample: FileSample) -> bool:
    """Whether the file is meant as evidence. A plain BED, GTF or coverage file need not be."""
    if find_exclusive_format(sample) or _match_most_rows(sample, _JUNCTION_ROW):
        return True
    return is_gff(sample) and _match_most_rows(sample, _HINT_ROW)


def _match_most_rows(sample: FileSample, pattern: re.Pattern[bytes]) -> bool:
    lines = sample.lines[:_ROW_SAMPLE_SIZE]
    return 2 * sum(bool(pattern.match(line[:_MAX_ROW_BYTES])) for line in lines) > len(lines)
