"""Predicates that recognise the built-in formats by the start of a file."""

import codecs
import re
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from guiapp.formats.io.cells import is_comment

_NUMBER = re.compile(rb"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?|na|nan|[-+]?inf", re.IGNORECASE)
_POSITION = re.compile(rb'[" ]*(?:-?\d[\d,]*(?:\.0)?|\d(?:\.\d+)?e\+\d\d)[" ]*')
_NOT_SEQUENCE = re.compile(rb"[^A-Za-z\d\s*.?/\xc2\xa0-]|[A-Za-z]\d+[ \t]+\d")
_BLAST_ROW = re.compile(rb"[^\t]+\t(?![\d.]+\t)[^\t]+\t[\d.]+\t(?:\d+\t){7}[\d.eE+-]+\t *[\d.e+]+(?:\t|$)")
_MAX_LINE_BYTES = 1 << 16
_MAX_LINE_COUNT = 100


@dataclass(frozen=True)
class FileSample:
    """The name and the first decompressed bytes of a file."""

    name: str
    data: bytes

    @cached_property
    def head(self) -> bytes:
        """`data` without a byte-order mark."""
        return self.data.removeprefix(codecs.BOM_UTF8)

    @cached_property
    def lines(self) -> list[bytes]:
        """The first lines that are neither blank nor comments, stripped."""
        lines = (match[0][:_MAX_LINE_BYTES].strip() for match in re.finditer(rb"[^\r\n]+", self.head))
        data_lines = (line for line in lines if line and not line.startswith(b";") and not is_comment(line))
        return list(islice(data_lines, _MAX_LINE_COUNT))

    @cached_property
    def text(self) -> bytes:
        return b"\n".join(self.lines)

    @cached_property
    def rows(self) -> list[list[bytes]]:
        """The cells of `lines`."""
        return [line.split(b"\t") if b"\t" in line else line.split(None, 8) for line in self.lines]


def is_fasta(sample: FileSample) -> bool:
    return sample.text.startswith(b">") and not _has_gff_directive(sample)


def is_protein_fasta(sample: FileSample) -> bool:
    """Whether the file is FASTA in which many letters are no symbol of a base. In proteins, about 30% are not."""
    letters = re.sub(rb"(?m)^>.*|[^A-Za-z]", b"", sample.text[:_MAX_LINE_BYTES]).upper()
    return is_fasta(sample) and 20 * len(letters.translate(None, b"ACGTUNRYSWKMBDHVX")) > len(letters)


def is_bare_sequence(sample: FileSample) -> bool:
    """Whether the file may be FASTA without a first header line. Protein passes, so that the reader can name it."""
    if not sample.lines or b"\n>" in sample.text:
        return bool(sample.lines)
    if _NOT_SEQUENCE.search(sample.lines[0]):
        return False
    letters = re.sub(rb"[^A-Za-z]", b"", sample.text[:_MAX_LINE_BYTES])
    is_dna = len(letters.upper().translate(None, b"ACGTUN")) < len(letters) / 2
    return is_dna or letters.isupper() or (letters.islower() and len(sample.lines[0].split()) == 1)


def is_gff(sample: FileSample) -> bool:
    """Whether the file is any version of GFF, including GTF."""
    return _has_gff_directive(sample) or any(map(_is_gff_row, sample.rows[:10]))


def is_bed(sample: FileSample) -> bool:
    """Whether most rows have BED's first columns or, like an export without features, there are none."""
    ranges = [row[1:3] for row in sample.rows if len(row) > 2 and all(map(_POSITION.fullmatch, row[1:3]))]
    # In a table of counts, the second number is as often the smaller one.
    reversed_count = sum(a.isdigit() and b.isdigit() and (len(a), a) > (len(b), b) for a, b in ranges)
    is_ordered = reversed_count <= max(2, len(ranges) // 4)
    return not sample.lines or (bool(ranges) and 2 * len(ranges) >= len(sample.rows) - 1 and is_ordered)


def is_bedgraph(sample: FileSample) -> bool:
    if not is_bed(sample):
        return False
    if re.search(rb"(?m)^track\s.*type=\"?bedGraph", sample.head[:_MAX_LINE_BYTES]):
        return True
    cells = [row[3].strip() if len(row) == 4 else b"" for row in sample.rows if _is_range(row[1:3])]
    numbers = list(filter(is_number, cells))
    # Integers could as well be BED names, and one invalid value a name among numbers, so there the file name decides.
    if re.search(r"(?i)\.bed(\.\w+)?$", sample.name):
        return len(numbers) + cells.count(b".") == len(cells) and not all(map(bytes.isdigit, numbers))
    if re.search(r"(?i)\.(?:bedgraph|bdg|bg)(\.\w+)?$", sample.name):
        return bool(numbers) or b"." in cells
    return 2 * len(numbers) > len(cells) - cells.count(b".")


def is_wig(sample: FileSample) -> bool:
    """A file may start with sections of bedGraph rows, as those from bigWigToWig do."""
    return b"Step" in sample.head and bool(re.search(rb"(?:\A|[\r\n])(?:fixed|variable)Step\s", sample.head))


def is_hmmer_table(sample: FileSample) -> bool:
    """Whether the file is the --tblout or --domtblout of a protein search."""
    return bool(
        re.match(rb"(?:#.*\n)?# target name +accession +(?:tlen +)?query name +accession +(?:qlen|E-)", sample.head)
    )


def is_hit_table(sample: FileSample) -> bool:
    """Whether the file is an HMMER table, or one of BLAST or DIAMOND with headings or with the default columns."""
    has_headings = re.match(rb"# (?:BLAST[PX] \d|DIAMOND v\d|Fields: )|qseqid\t", sample.head)
    has_default_row = sample.lines and _BLAST_ROW.match(sample.lines[0])
    return bool(has_headings or has_default_row) or is_hmmer_table(sample)


def is_number(cell: bytes) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _has_gff_directive(sample: FileSample) -> bool:
    return bool(re.match(rb"\s*##\s*gff-version\s+\d", sample.head))


def _is_gff_row(row: list[bytes]) -> bool:
    """Other tables have numbers in the fourth and fifth columns too, but no type before them or strand after them."""
    if len(row) < 7 or not _is_range(row[3:5]) or is_number(row[2]):
        return False
    strand, phase = (cell.strip(b'" ') for cell in (*row, b"")[6:8])
    return strand in (b"+", b"-", b".", b"?") or phase == b"." or (strand in (b"1", b"-1") and phase in b"012")


def _is_range(cells: list[bytes]) -> bool:
    numbers = (cell.strip(b'" ')[:20].replace(b",", b"") for cell in cells)
    return len(cells) == 2 and all(map(_NUMBER.fullmatch, numbers))
