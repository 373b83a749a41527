"""Opens a file of evidence in any format."""

from pathlib import Path

from guiapp.formats import detect, unsupported
from guiapp.formats.detect import FileSample
from guiapp.formats.detect_evidence import is_bam, is_cram, is_psl, is_star_junctions
from guiapp.formats.evidence.gff import read_gff_evidence
from guiapp.formats.evidence.hint_file import HintFile
from guiapp.formats.evidence.junctions import read_bed_evidence, read_star_junctions
from guiapp.formats.evidence.psl import read_psl
from guiapp.formats.evidence.read_files import BamFile, CramFile, ReadFile
from guiapp.formats.io.input_stream import InputStream, open_input
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.signal import bigwig
from guiapp.runtime.worker_process import run_in_subprocess
lazy from guiapp.formats.registry import read_stream

type EvidenceFile = ReadFile | HintFile | ParsedFile  # A ParsedFile holds coverage.

_REMEDY = (
    "Give BAM, CRAM, junction BED, SJ.out.tab, AUGUSTUS hints, miniprot's GFF3, PSL, a GTF of transcripts, or "
    "coverage as bigWig, bedGraph or WIG."
)


def open_evidence_file(path: Path, use_subprocess: bool = False) -> EvidenceFile:
    """With `use_subprocess`, text is parsed without this process's GIL."""
    with open_input(path) as stream:
        sample = FileSample(stream.name, stream.head)
        if is_bam(sample) or is_cram(sample):
            return BamFile(stream) if is_bam(sample) else CramFile(stream)
        if use_subprocess and stream.path:
            return run_in_subprocess(open_evidence_file, path)
        file = _read_content(stream, sample)
        if not (file.hints if isinstance(file, HintFile) else file.signals):
            raise stream.make_error(None, f"it holds no introns, alignments or coverage. {_REMEDY}")
        return file


def _read_content(stream: InputStream, sample: FileSample) -> HintFile | ParsedFile:
    if sample.data[:4] in bigwig.SIGNATURES:
        return bigwig.read_bigwig(stream)
    if is_psl(sample):
        return read_psl(stream)
    if is_star_junctions(sample):
        return read_star_junctions(stream)
    if not sample.lines:
        raise stream.make_error(None, f"it is empty. {_REMEDY}")
    if message := unsupported.describe_format(sample):
        raise stream.make_error(None, message.replace(unsupported.GIVE_OTHER, _REMEDY))
    if detect.is_fasta(sample):
        aligner = "miniprot, or give them to --proteins" if detect.is_protein_fasta(sample) else "minimap2 or BLAT"
        raise stream.make_error(None, f"it holds sequences, not alignments. Align them to the genome with {aligner}.")
    if detect.is_gff(sample):
        return read_gff_evidence(stream)
    if detect.is_wig(sample) or detect.is_bedgraph(sample):
        return read_stream(stream)
    if detect.is_bed(sample):
        return read_bed_evidence(stream)
    raise stream.make_error(None, f"it is not a file of evidence. {_REMEDY}")
