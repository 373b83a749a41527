"""A file in a format that is not read gets that format's name, and similar files that are read still load."""

import gzip

import pytest

from guiapp.formats.loading.load import load
from guiapp.runtime.errors import InputError
from tests.formats.samples import to_tsv

PSL_ROW = "440|5|0|2|0|0|1|1281|-|est1|447|0|447|chr1|90000|7697|9425|2|197,250,|0,197,|7697,9175,\n"
MASKER_ROW = "  463  1.3  0.6  1.7  chr1  1001  1468 (2489) +  (TAACCC)n  Simple_repeat  1  463  (0)  1\n"
FILES = {
    "PSL": [PSL_ROW, "psLayout version 3\n\nmatch|mis-\n-----\n" + PSL_ROW],
    "PAF": ["read1|5000|10|4990|+|chr1|90000|100|5080|4800|4980|60|tp:A:P\n"],
    "SAM": ["@HD|VN:1.6\n", "@PG|ID:bwa\n", "r1|0|chr1|100|60|4M|*|0|0|ACGT|IIII\n", "r1|4|*|0|0|*|*|0|0|ACGT|IIII\n"],
    "MAF": ["##maf version=1\n", "a score=10\ns hg.chr1 10 4 + 900 ACGT\ns mm.chr2 20 4 - 800 ACGT\n"],
    "BLAST": [
        "q1|chr1|98.5|200|3|0|1|200|501|700|1e-50|350\n", "# BLASTN 2.12.0+\n# 0 hits found\n",
        "BLASTP 2.12.0+\n\nQuery= a\n\n>b\n", '<?xml version="1.0"?>\n<!DOCTYPE BlastOutput>\n',
    ],
    "HMMER": [
        "# hmmsearch :: search profile(s) against a sequence database\nQuery: a\n",
        "#    --- full sequence ----\n# target name  accession  query name\na - b - 1e-5 20.1 0.1\n",
        "# target name  accession  query name  accession  hmmfrom hmm to\nchr1 - b - 1 90 5 95 4 96 900 + 1e-5\n",
    ],
    "Infernal": [
        "#target name  accession query name  accession mdl mdl from\n", "# cmscan :: search sequence(s)\n",
        "chr1 - tRNA RF00005 cm 1 71 100 172 + no 1 0.55 0.0 60.1 1e-12 ! -\n",
    ],
    "RepeatMasker": [MASKER_ROW, "   SW   perc perc perc  query\nscore   div. del. ins.  sequence\n\n" + MASKER_ROW],
    "ZFF": [">chr1\nEinit 201 325 Y73\nEterm 2175 2319 Y73\n", ">a\n>b\nEsngl|1|90|+|5.1|0|0|0|b-snap.1\n"],
    "GeneMark": ["GeneMark.hmm PROKARYOTIC (Version 3.25)\n", "# GeneMark.hmm-2 LST format\n1 + 3 98 96\n"],
    "protein table": ["E. coli - 1..4000\n1 proteins\nLocation|Strand|Length|PID\n190..255|+|21|1\n"],
    "AGP": ["##agp-version|2.0\n", "chr1|1|500|1|W|ctg1|1|500|+\nchr1|501|600|2|N|100|scaffold|yes|paired-ends\n"],
    "GFA": ["H|VN:Z:1.0\nS|1|ACGT\n", "S|1|ACGT|LN:i:4\nS|2|*\nL|1|+|2|-|0M\n"],
    "Clustal": ["CLUSTAL W (1.83) multiple sequence alignment\n\na ACGT\nb ACGT\n"],
    "Stockholm": ["# STOCKHOLM 1.0\na ACGT\n//\n"],
    "NEXUS": ["#NEXUS\nbegin data;\n"],
    "PHYLIP": [" 2 8\nalpha     ACGTACGT\nbeta      ACGTACGT\n"],
    "ASN.1": ["Seq-entry ::= set {\n"],
    "SnapGene": [b"\t\0\0\0\x0eSnapGene\0\1"],
    "Sanger trace": [b"ABIF\0e"],
    "Excel": [b"PK\3\4\0xl/workbook.xml", b"\xd0\xcf\x11\xe0\xa1\xb1"],
    "PDF": ["%PDF-1.7\n"],
    "VCF": ["##fileformat=VCFv4.2\n", "chr1|100|.|A|G|50|PASS|DP=9\n"],
    "BCF": [gzip.compress(b"BCF\2\2\0")],
    "index": [b"BAI\1\0", gzip.compress(b"TBI\1\0"), "chr1|600|6|60|61\n", "a|50|3|50|51\nb|70|57|60|61\n"],
    "JSON": ['{"a": 1}\n', "[\n  {}\n]\n"],
    "chrom.sizes": ["chrA|1000\nchrC|200\n", "1|248956422\n"],
    "samtools depth": ["".join(f"chr1|{position}|30\n" for position in range(1, 9))],
    "pileup": ["chr1|100|A|2|.,|II\n"],
    "genePred": ["t1|chr1|+|10|90|20|80|2|10,50,|30,90,\n"],
    "STAR": ["chr1|101|200|1|1|0|12|0|30\n"],
    "CSV": ["chrom,start,end\nchr1,5,9\n"],
    "Newick": ["((a:0.1,b:0.2),c);\n"],
    "compressed twice": [gzip.compress(gzip.compress(b">a\nACGT\n"))],
    "not known": [
        "g1|0.5|2.25\ng2|1.5|3.5\n", "see the attached genome\n", "1 2\n3 4\n", "q1|s1|98.5|200|1|200|1|0|1e-9\n",
    ],
}  # fmt: skip


@pytest.mark.parametrize(
    ("name", "content"), [(name, data) for name in FILES for data in FILES[name]], ids=lambda _: ""
)
def test_error_names_format(save, name, content):
    with pytest.raises(InputError, match=f"txt: (it is|its format)[^.]*{name}"):
        load(save(content if isinstance(content, bytes) else to_tsv(content)))


@pytest.mark.parametrize(
    ("text", "format"),
    [
        ("1|10|20|5|6\n2|10|20|7|8\n", "BED"), ("".join(f"c|{n}|{n + 1}\n" for n in range(9)), "BED"),
        ("c|1|9|a,b,c\n", "BED"), ("c 1 9 a 0 + 1 9 255,0,0\n", "BED"), ("S|10|20\n", "BED"), ("a|1|9\n", "BED"),
        ("# BLAST hits\nc|blast|match|1|9|1e-5|+|.|ID=a\n", "GFF3"), ("GeneMark_1|1|9\n", "BED"),
        ("# GeneMark.hmm-2 GFF3 format\nc|GeneMark.hmm2|CDS|1|9|.|+|0|ID=a\n", "GFF3"),
        ("CLUSTAL_1|1|9\n", "BED"), (">Cluster 1\nACGT\n", "FASTA"), ("ACGTACGTAC|10\nACGTACGTAC|20\n", "FASTA"),
    ],
)  # fmt: skip
def test_similar_readable_file_loads(save, text, format):
    assert f": {format}" in load(save(to_tsv(text)), stand_ins=True).report.read[0]
