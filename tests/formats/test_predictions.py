"""The native output of Prodigal, Glimmer, ARAGORN and tRNAscan-SE."""

import pickle
import shutil
import subprocess

import pytest
from Bio import SeqIO

from guiapp.formats.insdc.location import parse_location
from guiapp.formats.insdc.qualifiers import find_value_error
from guiapp.formats.loading.load import load, read_features, read_source
from guiapp.genome.bases import reverse_complement
from guiapp.genome.feature import Feature
from guiapp.runtime.files import example_path
from tests.formats.samples import DNA, FASTA, FORWARD_GENE, list_features, list_proteins, to_tsv

# An alanine tRNA, with TGC at offset 33.
TRNA = b"GGGGCTATAGCTCAGCTGGGAGAGCGCCTGCTTTGCACGCAGGAGGTCTGCGGTTCGATCCCGCATAGCTCCACCA"
SPLIT_TRNA = b"A" * 10 + TRNA[:37] + b"A" * 20 + TRNA[37:] + b"A" * 10  # At 11-106, with an intron at 48-67.
TRNA_FASTA = f">f\n{SPLIT_TRNA.decode()}\n>r\n{reverse_complement(SPLIT_TRNA).decode()}\n"
TRNA_LOCATIONS = [
    (((10, 47, 1), (67, 106, 1)), "(pos:44..46,aa:Ala,seq:tgc)"),
    (((69, 106, -1), (10, 49, -1)), "(pos:complement(71..73),aa:Ala,seq:tgc)"),
]
TRNASCAN_HEADER = to_tsv("""
Sequence||tRNA|Bounds|tRNA|Anti|Intron Bounds|Inf|
Name    |tRNA #|Begin|End|Type|Codon|Begin|End|Score|Note
--------|------|-----|------|----|-----|-----|----|------|------
""")
TRNASCAN_ROWS = to_tsv("f   |1|11 |106|Ala|TGC|48|67|70.1|\nr   |1|106|11 |Ala|TGC|69|50|70.1|\n")
ARAGORN_BATCH = """>f a title
1 genes found
1   tRNA-Ala                      [11,106]\t34  \t(tgc)i(38,20)
>r
1 gene found
1   tRNA-Ala                     c[11,106]\t110.5\t34  \t(tgc)i(38,20)
>end \t2 sequences 2 tRNA genes 0 tmRNA genes
"""
ARAGORN_REPORT = "-----\nARAGORN v1.2.38   Dean Laslett\n-----\n\n" + "".join(
    f"{title}\n116 nucleotides in sequence\n \n1.\n \n    tRNA-Ala(tgc)\n    76 bases\n"
    f"    Sequence {strand}[11,106]\n\n"
    "Intron from tRNA-Ala(tgc)\nIntron Length: 20\nIntron Insertion Position(37-38): ttgca-Intron-cgcag\n\n"
    for title, strand in (("f a title", ""), ("r", "c"))
)


@pytest.fixture(scope="module")
def example():
    return load(example_path())


@pytest.mark.parametrize("text", [TRNASCAN_HEADER + TRNASCAN_ROWS, TRNASCAN_ROWS, ARAGORN_BATCH, ARAGORN_REPORT])
def test_trna_has_exons_product_and_anticodon(text):
    genome = load(TRNA_FASTA, text)
    assert [(trna.pieces, trna.get("anticodon")) for trna in list_features(genome, "tRNA")] == TRNA_LOCATIONS
    assert {trna.get("product") for trna in list_features(genome)} == {"tRNA-Ala"}
    assert genome.report.warnings == ()
    assert [trna.pieces for trna in read_features(text)] == [pieces for pieces, _ in TRNA_LOCATIONS]
    assert pickle.loads(pickle.dumps(read_source(text)[1])).resolver


@pytest.mark.parametrize(
    ("cells", "qualifiers"),
    [
        ("Pseudo|???|0|0|21.5", {"product": "tRNA-Xxx", "pseudo": "true"}),
        ("Undet|NNN|0|0|21.5|10.1|11.4|pseudo", {"product": "tRNA-Xxx", "pseudo": "true"}),
        ("SeC|TCA|0|0|60.0|", {"product": "tRNA-Sec", "note": "anticodon TCA"}),
        ("fMet|CAT|0|0|60.0|fMet|99.1|", {"product": "tRNA-Met", "note": "isotype fMet; anticodon CAT"}),
        ("Sup|CTA|0|0|60.0", {"product": "tRNA-Xxx", "note": "isotype Sup; anticodon CTA"}),
    ],
)
def test_trnascan_types_map_to_insdc_qualifiers(cells, qualifiers):
    (trna,) = read_features(to_tsv(f"c|1|1|75|{cells}\n"))
    assert dict(trna.qualifiers) == qualifiers


def test_trnascan_lists_several_introns_and_truncation():
    (trna,) = read_features(to_tsv("c|1|200|101|Glu|TTC|180,150|171,141|50.0|trunc_start:5\n"))
    assert (trna.pieces, trna.partial5, trna.partial3) == (
        ((180, 200, -1), (150, 170, -1), (100, 140, -1)),
        True,
        False,
    )


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (TRNASCAN_HEADER + TRNASCAN_ROWS + "f\t2\t11\n", 6),
        (TRNASCAN_ROWS + to_tsv("f|2|11|106|Ala|TGC|148|167|70.1\n"), 3),
        (ARAGORN_BATCH + "2   tRNA-Ala  [11,\n", 8),
        (ARAGORN_REPORT + "2.\n    tRNA-Ala(tgc)\n", 31),
        (">f\norf00001 1 30 +1 2.50\norf00002 x 30 +1 2.50\norf00003 60 31 -1 2.50\n", 3),
    ],
)
def test_invalid_row_is_left_out_and_reported(text, line):
    genome = load(TRNA_FASTA, text)
    assert len(list_features(genome)) == 2
    assert f"Left out line {line}:" in genome.report.warnings[0]


def test_aragorn_tmrna_crosses_origin():
    (tmrna,) = list_features(
        load(FASTA, ">chr1\n1 genes found\n1   tmRNA*  c[501,200]\t190,219\tANDNRYVAA*\n", circular=True)
    )
    assert (tmrna.kind, tmrna.pieces, tmrna.get("note")) == ("tmRNA", ((500, 800, -1),), "permuted")
    assert tmrna.get("tag_peptide") == "complement(join(582..600,1..11))"


def test_aragorn_gene_past_linear_end_is_partial():
    genome = load(f">c\n{TRNA[3:].decode()}", ">c\n1 genes found\n1   tRNA-Ala  [-3,73]\t34  \t(tgc)\n")
    (trna,) = list_features(genome)
    assert (trna.pieces, trna.partial5, trna.get("anticodon")) == (((0, 73, 1),), True, "(pos:31..33,aa:Ala,seq:tgc)")


@pytest.mark.parametrize("circular", [False, True])
@pytest.mark.parametrize(("orient", "row"), [(bytes, "551 70 +2"), (reverse_complement, "50 531 -2")])
def test_glimmer_gene_crosses_origin(orient, row, circular):
    fasta = f">c\n{orient(DNA[150:] + DNA[:150]).decode()}\n"
    genome = load(fasta, f">empty\n>c title\norf00001 {row} 9.10\n", circular=circular)
    assert [cds.get_bases(genome.first) for cds in list_features(genome)] == [FORWARD_GENE]
    assert len(genome.report.warnings) == (not circular)


@pytest.mark.parametrize(("orient", "row"), [(bytes, "-1 118 +2"), (reverse_complement, "120 1 -2")])
def test_glimmer_gene_past_linear_end_is_partial(orient, row):
    genome = load(f">c\n{orient(FORWARD_GENE[2:]).decode()}\n", f">c\norf00001 {row} 9.10\n")
    (cds,) = list_features(genome)
    assert (cds.size, cds.phase, cds.partial5, cds.partial3) == (118, 1, True, False)


def test_prodigal_coordinates_infer_partial_ends():
    header = '# Sequence Data: seqnum=1;seqlen=117;seqhdr="c x"\n# Model Data: version=2;transl_table=4;uses_sd=0\n'
    genome = load(f">c\n{FORWARD_GENE[:-3].decode()}\n", f"{header}>1_1_117_+\n>2_10_60_-\n")
    assert [(f.get("ID"), f.partial5, f.partial3) for f in list_features(genome)] == [
        ("1_1", False, True), ("1_2", False, False),
    ]  # fmt: skip
    assert genome.first.genetic_code == 4


@pytest.mark.skipif(not shutil.which("prodigal"), reason="needs prodigal")
@pytest.mark.parametrize("format", ["gbk", "sco"])
def test_proteins_equal_those_of_prodigal(example, save, tmp_path, format):
    contigs = (example.first.get_bases(start, start + 3000).decode() for start in range(0, 30_000, 3000))
    fasta = save("".join(f'>c{index} a "title"; more\n{bases}\n' for index, bases in enumerate(contigs)))
    output = subprocess.check_output(["prodigal", "-q", "-i", fasta, "-f", format, "-a", tmp_path / "own.faa"])
    with (tmp_path / "own.faa").open() as file:
        expected = [str(record.seq).rstrip("*") for record in SeqIO.parse(file, "fasta")]
    assert list_proteins(load(fasta, save(output, "genes"))) == expected != []


@pytest.mark.skipif(not shutil.which("aragorn"), reason="needs aragorn")
def test_aragorn_report_and_batch_agree_with_sequence(example, save):
    regions = (trna.get_bases(example.first) for trna in list_features(example, "tRNA"))
    bases = b"".join(region + b"A" * 30 for region in regions) + SPLIT_TRNA
    bases = bases[40:] + bases[:40]  # The first gene crosses the origin.
    fasta = save(f">f\n{bases.decode()}\n>r\n{reverse_complement(bases).decode()}\n")
    outputs = (subprocess.check_output(["aragorn", "-i50", *options, fasta], text=True) for options in ([], ["-w"]))
    report, batch = (load(fasta, text, circular=True) for text in outputs)
    assert list_features(report) == list_features(batch) and len(list_features(batch)) > 60
    for trna in list_features(batch):
        value = trna.get("anticodon")
        assert not find_value_error("anticodon", value)
        pieces = parse_location(value.removeprefix("(pos:").partition(",aa")[0]).pieces
        assert Feature("", "", pieces).get_bases(batch[trna.seqid]).decode().lower() == value[-4:-1]
