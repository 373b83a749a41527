"""One record per file format: how it is recognised, read and written. Plugins add theirs with `register_format`."""

from bisect import insort
from collections.abc import Callable
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cache
from typing import Any, Literal

from guiapp.formats import detect, submission, tsv, unsupported
from guiapp.formats.bed import bed, bed_writer, bigbed
from guiapp.formats.detect import FileSample
from guiapp.formats.fasta import fasta, fasta_writer, twobit
from guiapp.formats.gff import gff3_writer, gtf_writer
from guiapp.formats.gff.reader import read_gff
from guiapp.formats.insdc import embl, embl_writer, genbank, genbank_writer
from guiapp.formats.io.input_stream import InputStream
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.plugin_formats import guard_format
from guiapp.formats.predictions import aragorn, glimmer, prodigal, trnascan
from guiapp.formats.signal import bedgraph, bigwig, bigwig_writer, wig
from guiapp.runtime.entry_points import is_built_in, list_entry_points
from guiapp.runtime.reprs import format_repr

type OutputKind = Literal["features", "genome", "curve"]


@dataclass(frozen=True)
class Format:
    """A file format with a `writer`, a `reader` and its `detector`, or both.

    For example: `Format("Feature sizes", write_sizes, extensions=("sizes",))`. Dialogs show the `title`.

    `writer(request)` yields the text of a file. Iterating over `request` gives each `Feature`, and its
    attributes `genome` and `comments` hold the sequences and the header lines. With `writes=("curve",)`,
    `writer(target, genome, comments)` returns a context manager for a function that accepts `Intervals`.
    """

    title: str
    writer: Callable[..., Any] | None = None
    _: KW_ONLY
    extensions: tuple[str, ...] = ()  # Lower case, without the dot. The first is the key. A writer needs one.
    writes: tuple[OutputKind, ...] = ("features", "genome")
    reader: Callable[[InputStream], ParsedFile] | None = None
    detector: Callable[[FileSample], object] | None = None  # Returns true if the content is in this format.
    # Detectors run in ascending order. Those at 0 receive every file, later ones only supported kinds of text.
    detection_order: int = 0

    def __repr__(self) -> str:
        return format_repr(self, self.title, extensions=self.extensions)

    def write(self, *arguments: object) -> Any:
        assert self.writer
        return self.writer(*arguments)


# The writable formats by key, in order of registration.
FEATURE_FORMATS: dict[str, Format] = {}
GENOME_FORMATS: dict[str, Format] = {}  # As for features, but nucleotide FASTA holds the whole sequences.
CURVE_FORMATS: dict[str, Format] = {}

_TABLES = {"features": FEATURE_FORMATS, "genome": GENOME_FORMATS, "curve": CURVE_FORMATS}
_KEYS_BY_EXTENSION: dict[str, str] = {}
_FORMATS: list[Format] = []


def register_format(record: Format) -> None:
    """Make a format available to `load` and to the exports. Raises ValueError if `record` is inconsistent."""
    if any(record is other for other in _FORMATS):
        return
    title, extensions = record.title, record.extensions
    is_malformed = isinstance(extensions, str) or any(e != e.lower() or "." in e for e in extensions)
    if is_malformed or (record.writer and not extensions):
        raise ValueError(f"{title}: extensions must be a tuple, lower case and without dots: {extensions!r}")
    if bool(record.reader) != bool(record.detector) or not (record.reader or record.writer):
        raise ValueError(f"{title}: expected a writer, a reader with a detector, or both")
    key, tables = "".join(extensions[:1]), [_TABLES[kind] for kind in record.writes if record.writer]
    has_conflict = any(_KEYS_BY_EXTENSION.get(extension, key) != key for extension in extensions)
    if has_conflict or any(key in table for table in tables):
        raise ValueError(f"{title}: one of the extensions {extensions} is already registered")
    insort(_FORMATS, record, key=lambda format: format.detection_order)
    _KEYS_BY_EXTENSION.update(dict.fromkeys(extensions, key))
    for table in tables:
        table[key] = record


@cache
def register_plugin_formats() -> None:
    """Register the formats of external plugins, without the cost of loading the built-in analyses."""
    for entry in list_entry_points():
        if not is_built_in(entry):
            with suppress(Exception, SystemExit):  # The plugin registry reports the failure.
                for record in getattr(entry.load(), "formats", ()):
                    register_format(guard_format(record))


def get_format_key(extension: str) -> str:
    """Return the key of the format that has `extension`, or the normalised extension if none has."""
    register_plugin_formats()
    name = extension.lower().lstrip(".")
    return _KEYS_BY_EXTENSION.get(name, name)


def read_stream(source: InputStream) -> ParsedFile:
    """Read `source` with the first format that recognises its content."""
    register_plugin_formats()
    sample = FileSample(source.name, source.head)
    message = unsupported.describe_format(sample)
    for format in _FORMATS:
        if message and format.detection_order > 0:
            break
        if format.reader and format.detector and format.detector(sample):
            return format.reader(source)
    if message or not detect.is_bare_sequence(sample):
        raise source.make_error(None, message or unsupported.UNKNOWN_FORMAT)
    return fasta.read_fasta(source)


_FASTA_EXTENSIONS = "fna", "fa", "fasta", "fas"
_BUILT_IN_FORMATS = (
    Format("GFF3", gff3_writer.write_gff3, extensions=("gff3", "gff"),
           reader=read_gff, detector=detect.is_gff, detection_order=5),
    Format("GTF", gtf_writer.write_gtf, extensions=("gtf",),
           reader=read_gff, detector=detect.is_gff, detection_order=4),
    Format("BED", bed_writer.write_bed, extensions=("bed",),
           reader=bed.read_bed, detector=detect.is_bed, detection_order=7),
    Format("GenBank", genbank_writer.write_genbank, extensions=("gbk", "gb", "gbff", "genbank"),
           reader=genbank.read_genbank, detector=lambda s: genbank.RECORD_START.search(s.text), detection_order=2),
    Format("EMBL", embl_writer.write_embl, extensions=("embl",),
           reader=embl.read_embl, detector=lambda s: embl.RECORD_START.search(s.text), detection_order=3),
    Format("NCBI feature table", submission.write_feature_table, extensions=("tbl",)),
    Format("NCBI submission FASTA", submission.write_submission_fasta, extensions=("fsa",)),
    Format("Protein FASTA", fasta_writer.write_proteins, extensions=("faa",)),
    Format("Coding sequence FASTA", fasta_writer.write_coding_bases, extensions=("ffn",)),
    Format("Nucleotide FASTA", fasta_writer.write_bases, extensions=_FASTA_EXTENSIONS, writes=("features",)),
    Format("Sequence FASTA", fasta_writer.write_sequences, extensions=_FASTA_EXTENSIONS, writes=("genome",),
           reader=fasta.read_fasta, detector=detect.is_fasta, detection_order=1),
    Format("2bit", extensions=("2bit",), reader=twobit.read_twobit, detector=lambda s: s.data[:4] in twobit.SIGNATURES),
    Format("Feature table", tsv.write_tsv, extensions=("tsv",)),
    Format("Soft-masked FASTA", fasta_writer.write_masked_sequences, extensions=("masked",)),
    Format("Table of windows", bedgraph.open_tsv_writer, extensions=("tsv",), writes=("curve",)),
    Format("bedGraph", bedgraph.open_writer, extensions=("bedgraph", "bg", "bdg"), writes=("curve",),
           reader=bedgraph.read_bedgraph, detector=detect.is_bedgraph, detection_order=6),
    Format("bigWig", bigwig_writer.open_writer, extensions=("bw", "bigwig"), writes=("curve",),
           reader=bigwig.read_bigwig, detector=lambda s: s.data[:4] in bigwig.SIGNATURES),
    Format("bigBed", extensions=("bb", "bigbed"),
           reader=bigbed.read_bigbed, detector=lambda s: s.data[:4] in bigbed.SIGNATURES),
    Format("WIG", extensions=("wig",), reader=wig.read_wig, detector=detect.is_wig, detection_order=1),
    Format("Prodigal", reader=prodigal.read_prodigal, detector=lambda s: prodigal.RECORD_START.match(s.text)),
    Format("Prodigal coordinates", reader=prodigal.read_prodigal_coordinates,
           detector=lambda s: prodigal.COORDINATES_START.match(s.head)),
    Format("Glimmer", reader=glimmer.read_glimmer, detector=lambda s: glimmer.FILE_START.match(s.head)),
    Format("ARAGORN", reader=aragorn.read_aragorn_report, detector=lambda s: aragorn.REPORT_START.match(s.head)),
    Format("ARAGORN batch", reader=aragorn.read_aragorn_batch, detector=lambda s: aragorn.BATCH_START.match(s.head)),
    Format("tRNAscan-SE", reader=trnascan.read_trnascan, detector=lambda s: trnascan.FILE_START.search(s.text)),
)  # fmt: skip
for _record in _BUILT_IN_FORMATS:
    register_format(_record)
