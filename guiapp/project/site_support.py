"""Counts the reads and proteins that support the possible positions of a gene's boundary."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

from guiapp.formats.io.text import format_quantity
from guiapp.genome.hints import INTRON, PROTEIN, START_CODON, STOP_CODON, create_hints
from guiapp.plugins.evidence import get_gene_evidence
from guiapp.project.snapshot import Snapshot
from guiapp.runtime.arrays import Array
from guiapp.runtime.errors import InputError

_HINT_KINDS = {"donor": INTRON, "acceptor": INTRON, "start": START_CODON, "stop": STOP_CODON}


@dataclass
class SiteSupport:
    read_count: int = 0
    protein_count: int = 0

    @property
    def total(self) -> int:
        return self.read_count + self.protein_count

    @property
    def text(self) -> str:
        counts = (self.read_count, "read"), (self.protein_count, "protein")
        return ", ".join(format_quantity(count, noun) for count, noun in counts if count)


def query_hints(snapshot: Snapshot, seqid: str, start: int, end: int) -> Array:
    """Return the hints of all the project's evidence. There are none if a file fails, which its track reports."""
    with suppress(InputError):
        if evidence := get_gene_evidence(snapshot.genome, snapshot.project.settings):
            return evidence.get_hints(seqid, start, end)
    return create_hints()


def count_site_support(hints: Array, site: str, strand: int, is_left: bool) -> dict[int, SiteSupport]:
    """Return the support by position, for a boundary whose exon lies to its right if `is_left`.

    A splice site has the support of all introns that end there, wherever their other ends are.
    """
    kind = _HINT_KINDS.get(site, -1)
    hints = hints[(hints["kind"] == kind) & (hints["strand"] != -strand)]
    edge = "end" if is_left == (kind == INTRON) else "start"
    supports = defaultdict[int, SiteSupport](SiteSupport)
    for position, count, source in hints[[edge, "count", "source"]].tolist():
        if source == PROTEIN:
            supports[position].protein_count += max(round(count), 1)
        else:
            supports[position].read_count += max(round(count), 1)
    return dict(supports)
