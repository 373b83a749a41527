"""The rules by which a gene takes its product, symbol and EC numbers from the known proteins that it resembles."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from guiapp.evidence.product_names import clean_gene_symbol, clean_product
from guiapp.evidence.proteins import ProteinRecord
from guiapp.formats.insdc.qualifiers import find_value_error
from guiapp.genome.feature import Qualifiers

_MAX_EVALUE = 1e-6
_MIN_IDENTITY, _MIN_COVERAGE = 0.25, 0.7  # For any name.
_CLOSE_IDENTITY, _CLOSE_COVERAGE = 0.4, 0.8  # For a name without "putative".
_ORTHOLOGUE_IDENTITY = 0.65  # Stands in for a reciprocal best hit.
_SCORE_MARGIN = 0.9  # Two hits are about as good if the ratio of their scores exceeds this.


class Match(NamedTuple):
    """A hit of one gene. None means that the search did not measure the value."""

    record: ProteinRecord
    evalue: float
    bit_score: float
    identity: float | None = None
    coverage: float | None = None  # The lower of the two proteins' aligned fractions.
    is_reciprocal: bool | None = None  # No other gene of the genome matches the known protein better.
    is_profile: bool = False  # `record` describes a family's HMM.

    def is_at_least(self, identity: float, coverage: float) -> bool:
        pairs = (self.identity, identity), (self.coverage, coverage)
        return all(value is None or value >= minimum for value, minimum in pairs)


def select_adequate(matches: Sequence[Match]) -> list[Match]:
    return [m for m in matches if m.evalue <= _MAX_EVALUE and m.is_at_least(_MIN_IDENTITY, _MIN_COVERAGE)]


def choose_names(matches: Sequence[Match]) -> Qualifiers:
    """Return the qualifiers from the first adequate one of `matches`, which are sorted best first, with a name."""
    adequate = select_adequate(matches)
    for match in adequate:
        product, is_uncertain = clean_product(match.record.product)
        if not product:
            continue
        is_close = _is_close(match, matches[0])
        symbol = clean_gene_symbol(match.record.gene) if is_close and _is_orthologue(match, adequate) else ""
        has_ec_numbers = is_close and not is_uncertain and _is_orthologue(match, adequate)
        ec_numbers = [number for number in match.record.ec_numbers if not find_value_error("EC_number", number)]
        return (
            *[("gene", symbol)] * bool(symbol),
            ("product", product if (is_close or match.is_profile) and not is_uncertain else f"putative {product}"),
            *(("EC_number", number) for number in ec_numbers if has_ec_numbers),
            ("inference", format_inference(match)),
        )
    return ()


def format_inference(match: Match) -> str:
    database, identifier = (
        re.sub(r"[^\w.+-]+", "_", text, flags=re.ASCII) for text in (match.record.database, match.record.identifier)
    )
    if match.is_profile:
        return f"protein motif:{database}:{identifier}"
    # NCBI accepts a similarity only to a versioned accession of a database that it knows.
    is_accession = database == "UniProtKB" or (database in ("RefSeq", "INSD") and "." in identifier)
    return f"{'similar to AA sequence' if is_accession else 'alignment'}:{database}:{identifier}"


def _is_close(match: Match, best: Match) -> bool:
    """Whether the gene probably has the function of `match`, and not only its fold."""
    if match.identity is None or match.bit_score < _SCORE_MARGIN * best.bit_score:
        return False
    min_identity = _CLOSE_IDENTITY if match.is_reciprocal is not False else _ORTHOLOGUE_IDENTITY
    return match.is_at_least(min_identity, _CLOSE_COVERAGE)


def _is_orthologue(match: Match, others: Sequence[Match]) -> bool:
    """Whether `match` is reciprocal, and no protein with another symbol matches about as well."""
    if not (match.is_at_least(_ORTHOLOGUE_IDENTITY, 0) if match.is_reciprocal is None else match.is_reciprocal):
        return False
    close_records = (other.record for other in others if other.bit_score >= _SCORE_MARGIN * match.bit_score)
    return len({clean_gene_symbol(record.gene).lower() for record in close_records} - {""}) <= 1
