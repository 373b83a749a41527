"""Names the formats that are not read, so that none is mistaken for BED, GFF or bare sequence."""

import re
from itertools import pairwise

from guiapp.formats.detect import FileSample
from guiapp.formats.detect_evidence import find_exclusive_format

READABLE_FORMATS = (
    "FASTA, 2bit, GenBank, EMBL, GFF3, GTF, BED, bigBed, bedGraph, WIG, bigWig, or the output of Prodigal, Glimmer, "
    "ARAGORN or tRNAscan-SE"
)
GIVE_OTHER = f"Give {READABLE_FORMATS}."
UNKNOWN_FORMAT = f"its format is not known. {GIVE_OTHER}"

_TO_FEATURES = "Convert it to BED or GFF3."
_TO_FASTA = "Convert it to FASTA."
_TO_TEXT = "Save the data as plain text."
_UNPACK = "Unpack it first."
_READS = "Run 'samtools sort -o reads.bam' on it and 'samtools index reads.bam', and give that as evidence."
_HITS = (
    "Give a table of protein hits (BLAST's -outfmt 6 or 7, HMMER's --tblout) to Predict > Import Hits or to --hits, "
    "and convert hits on DNA to BED or GFF3."
)
_INDEX = "Give the file that it indexes."

# In each table, a row holds a pattern, the end of "it is ..." and a remedy. The first match wins.
# These match the start of any file.
_SIGNATURES = (
    (rb"\xff\xfe|\xfe\xff", "UTF-16 text", "Save it as UTF-8 or plain text."),
    (rb"(?s)PK\x03\x04.*?xl/work", "an Excel workbook", "Save the sheet as tab-separated BED or GFF3."),
    (rb"(?s)PK\x03\x04.*?word/document", "a Word document", _TO_TEXT),
    (rb"PK\x03\x04", "a zip archive or an office document", "Unpack it, or save it as plain text."),
    (rb"\xd0\xcf\x11\xe0", "an Excel or Word document", _TO_TEXT),
    (rb"(?s).{257}ustar[\0 ]", "a tar archive", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!\x1a", "a RAR archive", _UNPACK),
    (rb"\x1f\x9d|\x04\x22\x4d\x18", "compressed with compress or LZ4", _UNPACK),
    (rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "compressed twice", _UNPACK),
    (rb"\{\\rtf", "rich text", _TO_TEXT),
    (rb"%PDF-", "a PDF document", GIVE_OTHER),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*", "an image", GIVE_OTHER),
    (rb"\t\0\0\0\x0eSnapGene", "a SnapGene file", "Export it from SnapGene as GenBank."),
    (rb"ABIF|\.scf", "a Sanger trace (AB1 or SCF)", "Export its base calls as FASTA."),
    (rb"BCF[\x02\x04]", "a BCF file of variants", _TO_FEATURES),
    (rb"BAI\x01", "a BAM index (BAI)", _INDEX),
    (rb"CSI\x01|TBI\x01", "a tabix or CSI index", _INDEX),
    (rb"NCBI\.sra", "an SRA archive of reads", "Give an assembly."),
    (rb"\x89HDF|\x8bPOD", "an HDF5, FAST5 or POD5 file", GIVE_OTHER),
    (rb"SQLite format 3", "an SQLite database", GIVE_OTHER),
    (rb"[^\0]{0,2000}\0", "binary data of an unknown kind", GIVE_OTHER),
    (rb"@(?:HD|SQ|RG|PG|CO)\t", "a SAM file of aligned reads", _READS),
    (rb"@.*\n.*\n\+", "a FASTQ file of reads", "Give an assembly, or convert it to FASTA."),
    (rb"##fileformat=VCF|#CHROM\tPOS\tID", "a VCF file of variants", _TO_FEATURES),
    (rb"(?:track .*\s+)?##maf", "a MAF alignment", _TO_FEATURES),
    (rb"##agp-version", "an AGP file, which lays out an assembly", "Give the assembly's FASTA file."),
    (rb"(?:#.*\n)*chain \d+ \S+ \d+ [+-] ", "a UCSC chain file", GIVE_OTHER),
    (rb">Features? ", "an NCBI feature table, which can be written but not read", "Give GenBank or GFF3."),
    (rb">[A-Z][A-Z\d];", "a PIR file", _TO_FASTA),
    (rb">Cluster \d+\s+0\t", "a list of CD-HIT clusters", GIVE_OTHER),
    (rb"(?:>.*+\s++)++(?:Einit|Eterm|Esngl|Exon)\s+\d+\s+\d", "SNAP's ZFF", "Run snap with -gff."),
    (rb"\s*(?:# )?T?BLAST[NPX] \d", "a BLAST report", _HITS),
    (rb"(?s)\s*<\?xml.{0,200}Blast(?:Output|XML)", "a BLAST report in XML", _HITS),
    (rb"(?i)\s*<(?:!doctype|html|\?xml)", "a web page or XML", "The download may have failed."),
    (rb"version https://git-lfs", "a Git LFS pointer", "Run 'git lfs pull' to get the file."),
    (rb"# (?:cm(?:search|scan) ::|INFERNAL)|#(?:idx +)?target name .* mdl ", "Infernal's output", _TO_FEATURES),
    (rb"# \w*(?:hmmer|hmms\w+) ::|(?:#.*\n)?# target name ", "HMMER's output", _HITS),
    (rb"HMMER\d|INFERNAL\d", "an HMMER or Infernal model", GIVE_OTHER),
    (rb"\s*(?:SW|bit) +perc +perc", "RepeatMasker's .out table", "Run RepeatMasker with -gff, or convert it to BED."),
    (rb"\s*(?:Eukar[iy]otic )?GeneMark\.hmm |# GeneMark\S* LST", "a GeneMark list", "Run GeneMark for GFF or GTF."),
    (rb"\s*GENSCAN\w* \d", "GENSCAN's output", _TO_FEATURES),
    (rb"\s*FGENES\w* \d", "FGENESH's output", _TO_FEATURES),
    (rb"Command: .*glimmer", "Glimmer's .detail file", "Give its .predict file."),
    (rb"# Sequence Data: .*\s+# Run Data", "Prodigal's table of starts", "Give the file that it writes with -o."),
    (rb"Tandem Repeats Finder", "the output of Tandem Repeats Finder", _TO_FEATURES),
    (rb".*\n(?:NUCMER|PROMER)\s", "a MUMmer alignment", _TO_FEATURES),
    (rb"(?:.*\n){0,2}Location\tStrand\tLength\t", "an NCBI protein table (.ptt)", "Give the GenBank or GFF3 file."),
    (rb"CLUSTAL[ W]|MUSCLE \(", "a Clustal alignment", _TO_FASTA),
    (rb"# STOCKHOLM", "a Stockholm alignment", _TO_FASTA),
    (rb"(?i)\s*#NEXUS", "a NEXUS file", _TO_FASTA),
    (rb"(?i)#MEGA\s", "a MEGA alignment", _TO_FASTA),
    (rb"!![AN]A_(?:MULTIPLE|SEQUENCE)|PileUp", "a GCG or MSF file", _TO_FASTA),
    (rb" *\d+[ \t]+\d+(?: +[A-Z])*[ \r]*\n\s*[^\d\s]", "a PHYLIP alignment", _TO_FASTA),
    (rb"\s*[A-Z][\w-]+ ::=", "an NCBI ASN.1 file", "Convert it to GenBank, as with asn2gb."),
    (rb"HEADER {4}|data_\w+\s+#", "a PDB or mmCIF structure", GIVE_OTHER),
    (rb'\s*(?:\{\s*["}]|\[\s*[\[\]{"\d])', "JSON", GIVE_OTHER),
    (rb"\s*\(+[\w'.|-]+[:,]", "a Newick tree", GIVE_OTHER),
)  # fmt: skip

# These match most of the first data lines of a table. A space stands for the gap between cells.
_ROWS = (
    (r"\S+ (\d+ ){3}[+*-] \S+ (\d+ ){5}\d", "a PAF alignment", "Convert it to BED, as with paftools.js splice2bed."),
    (r"\S+ \d+ \S+ \d+ \d+ (\*|(\d+[MIDNSHP=X])+) \S+ \d+ -?\d+ ", "a SAM file of aligned reads", _READS),
    (r"\S+ \S+ [\d.]+ (\d+ ){7}[\d.e+-]+ [\d.]+", "a BLAST, DIAMOND or MMseqs2 table", _HITS),
    (r"\d+ (\d+\.\d ){3}\S+ \d+ \d+ \(\d+\) [+C] ", "RepeatMasker's .out table", _TO_FEATURES),
    (r"(\S+ ){4}(cm|hmm) (\d+ ){4}[+-] ", "Infernal's output", _TO_FEATURES),
    (r"\S+ (\d+ ){3}([ADFGOPW] \S+ \d+ \d+ \S+|[NU] \d+ \w+ (yes|no)\b)", "an AGP file, which lays out an assembly",
     "Give the assembly's FASTA file."),
    (r"H VN:Z:|S \S+ (\d+ )?[A-Za-z*]+(\t|$)|L \S+ [+-] \S+ [+-] ", "a GFA assembly graph", _TO_FASTA),
    (r"a( score=|$)|s \S+ \d+ \d+ [+-] \d+ ", "a MAF alignment", _TO_FEATURES),
    (r"\S+ \d+ \S+ [ACGTN]+ [ACGTN,.*<]\S* [\d.]+ \S+ \S", "a VCF file of variants", _TO_FEATURES),
    (r"\S+ \d+ [ACGTNacgtn] \d+ \S+ \S", "a pileup", "Convert the coverage to bedGraph or bigWig."),
    (r"(\S+ ){2,3}[+-] (\d+ ){5}[\d,]+ [\d,]+", "a genePred or refFlat table", "Convert it, as with genePredToGtf."),
    (r"\d+\.\.\d+ [+-] \d+ ", "an NCBI protein table (.ptt)", "Give the GenBank or GFF3 file."),
    (r"(Einit|Eterm|Esngl|Exon) \d+ \d+ ", "SNAP's ZFF", "Run snap with -gff."),
    (r"(?![ACGTUNacgtun]+\s)\S+\t\d+$", "a list of sequence lengths (chrom.sizes)", "Give the sequence file."),
    (r"[^,\s]*,[^,\t]*,[^\t]*$", "a comma-separated table (CSV)", "Save it as tab-separated BED or GFF3."),
)  # fmt: skip
# No signature matches this, so the commonest input need not wait for them all to be compiled.
_PLAIN_FASTA = re.compile(rb">[^\r\n]*\r?\n[ACGTNacgtn]{50}")
_ROW_SAMPLE_SIZE = 10
_MAX_ROW_BYTES = 1000
_SIGNATURE_BYTES = 1 << 16


def describe_format(sample: FileSample) -> str:
    """Return the name of the file's format with a remedy, if it is known but `load` does not read it, or else ""."""
    if not sample.head.strip():
        return "it is empty. Give a file that holds a sequence or features."
    if name := find_exclusive_format(sample):
        return f"it is {name}, which is evidence for genes. Give it to --evidence, or to the window with its sequence."
    head = sample.head[:_SIGNATURE_BYTES]
    if _PLAIN_FASTA.match(head) and b"\0" not in head:
        return ""
    for pattern, name, remedy in _SIGNATURES:
        if re.match(pattern, head):
            return f"it is {name}. {remedy}"
    if sample.text.startswith((b">", b"LOCUS", b"ID   ")) or head.lstrip().startswith(b"##gff"):
        return ""
    lines = [line[:_MAX_ROW_BYTES] for line in sample.lines[:_ROW_SAMPLE_SIZE]]
    for row_pattern, name, remedy in _ROWS:
        row = re.compile(row_pattern.replace(" ", r"[ \t]+").encode())
        if 2 * sum(bool(row.match(line)) for line in lines) > len(lines):
            return f"it is {name}. {remedy}"
    if _is_fasta_index(sample):
        return f"it is a FASTA index (.fai). {_INDEX}"
    if _is_depth_table(sample):
        return "it is a table of positions and depths, as from samtools depth. Convert it to bedGraph or bigWig."
    return ""


def _list_numbers(sample: FileSample, column_count: int) -> list[list[int]]:
    """Return the numbers of each row if all rows are a name and then integers, in `column_count` cells."""
    is_numeric = all(len(row) == column_count and all(map(bytes.isdigit, row[1:])) for row in sample.rows)
    return [[int(cell[:18]) for cell in row[1:]] for row in sample.rows] if is_numeric else []


def _is_fasta_index(sample: FileSample) -> bool:
    """The last two columns count the bases and the bytes of a line. The offsets rise by more than the lengths."""
    rows = _list_numbers(sample, 5)
    if not rows or not all(width - bases in (1, 2) for _, _, bases, width in rows):
        return False
    return all(b[1] > a[0] + a[1] for a, b in pairwise(rows)) and (len(rows) > 1 or rows[0][1] < rows[0][0])


def _is_depth_table(sample: FileSample) -> bool:
    """Positions are mostly consecutive, and the third column does not follow them as the ends of BED would."""
    rows = _list_numbers(sample, 3)
    steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(rows)]
    return len(steps) > 2 and 2 * sum(position == 1 and depth != 1 for position, depth in steps) > len(steps)
