"""The names and qualifiers of a predicted gene that has linked gene, mRNA, CDS and UTR rows.

Until it gets a locus tag, every row has a provisional name as its `gene_id`, which `ID` and `Parent` repeat.
"""

import re

from guiapp.genome.feature import FRAMESCOPE_SOURCE, Feature

EVENT_KEY, READ_COUNT_KEY, SUPPORT_KEY, UTR_SOURCE_KEY = SUPPORT_KEYS = (
    "splicing_event", "supporting_reads", "relative_support", "utr_evidence"
)  # fmt: skip

_UNSAFE_CHARACTER = re.compile(r"[^\w.-]", re.ASCII)
_PROVISIONAL_NAME = re.compile(r"[\w.-]+\.([FR])(\d{1,12})", re.ASCII)
_ISOFORM_ID = re.compile(r"(?:rna|cds)-(.+)-(\d{1,4})")


def format_provisional_name(cds: Feature) -> str:
    """Return a name such as `chr1.F1234`, from the sequence, strand and 3' boundary of the gene's main CDS."""
    return f"{_UNSAFE_CHARACTER.sub('_', cds.seqid)}.{f'R{cds.start}' if cds.strand < 0 else f'F{cds.end}'}"


def parse_provisional_name(name: str) -> tuple[int, int] | None:
    """Return the strand and the 3' boundary that `name` states, or None if it is not a provisional name."""
    match = _PROVISIONAL_NAME.fullmatch(name)
    return (1 if match[1] == "F" else -1, int(match[2])) if match else None


def get_provisional_name(row: Feature) -> str:
    """Return the name of the untagged predicted gene that `row` belongs to, or "" for any other row."""
    name = row.get("gene_id") if row.source == FRAMESCOPE_SOURCE else ""
    return name if name and parse_provisional_name(name) and not row.get("locus_tag") else ""


def replace_provisional_name(row: Feature, tag: str) -> Feature:
    name = row.get("gene_id")
    pairs = ((k, v.replace(name, tag) if k in ("ID", "Parent") else v) for k, v in row.qualifiers if k != "gene_id")
    return row.with_qualifiers([("locus_tag", tag), *pairs])


def get_isoform_suffix(row: Feature) -> str:
    """Return "-2" for the mRNA or CDS of the second isoform of a predicted gene, and "" for the first."""
    match = _ISOFORM_ID.fullmatch(row.get("ID")) if row.source == FRAMESCOPE_SOURCE else None
    return f"-{match[2]}" if match and match[1] in (row.get("locus_tag"), row.get("gene_id")) else ""
