import gzip

import pytest

from guiapp.evidence import protein_files
from guiapp.evidence.protein_files import read_protein_files
from guiapp.evidence.protein_titles import parse_title
from guiapp.evidence.proteins import ProteinRecord
from guiapp.runtime.errors import InputError

GENBANK = """\
LOCUS       REL 30 bp DNA linear BCT 01-JAN-2020
FEATURES             Location/Qualifiers
     CDS             1..15
                     /gene="thrB"
                     /EC_number="2.7.1.39"
                     /product="homoserine kinase"
                     /protein_id="NP_414544.1"
     CDS             16..30
                     /pseudo
ORIGIN
        1 atgaaagaat tttaaatgaa agaattttaa
//
"""
KINASE = "homoserine kinase"


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        (f"WP_0001.1 MULTISPECIES: {KINASE} [[Clostridium] sp.]", ("WP_0001.1", KINASE, "", (), "RefSeq")),
        (f"gi|1|gb|AAC73114.1| {KINASE}, partial [E. coli]", ("AAC73114.1", KINASE, "", (), "INSD", True)),
        (f"sp|P00547|KHSE_ECOLI {KINASE} OS=E. coli GN=thrB PE=1", ("P00547", KINASE, "thrB", (), "UniProtKB")),
        (f"P00547 2.7.1.39~~~thrB~~~{KINASE}~~~COG0083", ("P00547", KINASE, "thrB", ("2.7.1.39",), "UniProtKB")),
        (f"lcl|x [gene=thrB] [protein={KINASE}] [protein_id=NP_1.1]", ("NP_1.1", KINASE, "thrB", (), "RefSeq")),
        ("FS_00001 [product=[2Fe-2S] ferredoxin] [location=a:1..9]", ("FS_00001", "[2Fe-2S] ferredoxin")),
        (f"peg.1 {KINASE} (EC 2.7.1.39)", ("peg.1", KINASE, "", ("2.7.1.39",))),
        ("contig_1 # 3 # 98 # 1 # ID=1_1;partial=00", ("contig_1",)),
        ("cds-YBR056W [gene=YBR056W] [product=hydrolase]", ("cds-YBR056W", "hydrolase")),
        ("x [E. coli]", ("x",)),
    ],
)
def test_title_styles(title, expected):
    assert parse_title(title) == ProteinRecord(*expected)


def test_genbank_and_compressed_fasta_are_concatenated(tmp_path):
    (tmp_path / "a.gbk").write_text(GENBANK)
    (tmp_path / "b.faa.gz").write_bytes(gzip.compress(b">x first\r\nMKE\r\nFL*\r\n>empty\n>y\nmqef"))
    proteins = read_protein_files([tmp_path / "a.gbk", tmp_path / "b.faa.gz"])
    assert proteins.records[0] == ProteinRecord("NP_414544.1", KINASE, "thrB", ("2.7.1.39",), "RefSeq")
    assert [record.identifier for record in proteins.records[1:]] == ["x", "y"]
    assert proteins.sequences.lengths.tolist() == [4, 5, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        (">a\nACGTNNRYACGT\n", "holds DNA, not proteins"),
        (">a\n>b\n", "titles, but no proteins"),
        ("chr1\t1\t90\n", "holds no proteins"),
        ("LOCUS       NP_1   310 aa   linear\n", "as FASTA"),
        ("%PDF-1.4", "not a file of proteins"),
        (">a\nMKEF\n>b\nMKEF\n", "exceed the limit"),
    ],
)
def test_unusable_file_names_the_cause(tmp_path, monkeypatch, text, message):
    monkeypatch.setattr(protein_files, "MAX_RESIDUE_COUNT", 7)
    (path := tmp_path / "proteins").write_text(text)
    with pytest.raises(InputError, match=message):
        read_protein_files([path])
