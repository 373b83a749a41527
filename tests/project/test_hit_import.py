import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from tests.phage import write_phage
from tests.proteins import write_phage_proteins

NUMBERS = "90.0\t200\t20\t0\t1\t200\t1\t200\t1e-90\t350"
BLAST_ROW = f"FS_00001\tNP_0.1\t{NUMBERS}"
HMMER_HEADER = "# target name accession query name accession E-value score bias\n"
HMMER_NUMBERS = "1e-40 150.0 0.2 1e-40 150.0 0.2 1.0 1 0 0 1 1 1 1"
DOMAIN_HEADER = "# target name accession tlen query name accession qlen E-value score bias\n"
DOMAIN_NUMBERS = "1e-40 150.0 0.2 1 1 1e-40 1e-40 150.0 0.2 1 98 1 98 1 98 0.99"
TABLES = {
    "titles": (f"{BLAST_ROW}\tNP_0.1 holin [Phage X]", "holin"),
    "title without ID": (f"gnl|FS|FS_00001\tNP_0.1\t{NUMBERS}\t200\tHolin [Phage X]", "holin"),
    "no titles": (BLAST_ROW, ""),
    "format 7": (
        "# BLASTP 2.12.0+\n# Fields: subject title, query id, subject id, evalue, % identity\n"
        "holin\tFS_00001\tNP_0.1\t1e-50\t31.0",
        "putative holin",
    ),
    "hmmscan": (
        f"{HMMER_HEADER}SH3_1 PF00018.3 FS_00001 - {HMMER_NUMBERS} SH3 domain",
        "SH3 domain-containing protein",
    ),
    "hmmsearch": (f"{HMMER_HEADER}FS_00001 - holin - {HMMER_NUMBERS} [location=x]", "holin family protein"),
    "domains": (f"{DOMAIN_HEADER}holA TIGR00001 100 FS_00001 - 200 {DOMAIN_NUMBERS} holA: holin", "putative holin"),
}


def write_table(directory, text):
    (path := directory / "hits.tsv").write_text(f"{text}\n")
    return path


@pytest.fixture
def project(tmp_path):
    return guiapp.open_project(write_phage(tmp_path))


@pytest.mark.parametrize("name", TABLES)
def test_table_formats(project, tmp_path, name):
    text, product = TABLES[name]
    assert project.import_hits(write_table(tmp_path, text)) == (1, 1, 1, bool(product))
    gene = project.get_feature("FS_00001")
    assert gene.get("product") == product and gene.get("inference")
    assert not project.export(tmp_path / "out.gbk")
    assert "manually curated" not in (tmp_path / "out.gbk").read_text()


def test_import_is_one_step_and_keeps_existing_names(project, tmp_path):
    project.export(path := tmp_path / "genes.gbk")
    project = guiapp.open_project(path)
    project.set_qualifier("FS_00002", "product", "conserved protein")
    before = list(project.list_features())
    title = "sp|P00001|X Holin OS=Phage GN=holA"
    rows = (f"{tag}\tsp|P00001|X\t{NUMBERS}\t{title}" for tag in ("FS_00001", "FS_00002", "OTHER_1"))
    table = write_table(tmp_path, "\n".join(rows))
    assert str(project.import_hits(table)).startswith("2 of 3 proteins")
    assert [row.get("gene") for row in project.list_features("gene")][:2] == ["holA", ""]
    assert [cds.get("product") for cds in project.list_features("CDS")][:2] == ["holin", "conserved protein"]
    assert project.import_hits(table).changed_count == 0
    project.undo()
    assert list(project.list_features()) == before


def test_known_proteins_supply_missing_titles(project, tmp_path):
    project.set_parameters(proteins=write_phage_proteins(tmp_path))
    project.import_hits(write_table(tmp_path, f"FS_00007\tNP_0.1\t{NUMBERS}".replace("\t200", "\t260")))
    assert project.get_feature("FS_00007").get("product") == "sugar kinase 0"


def test_short_hit_names_nothing(project, tmp_path):
    row = f"{BLAST_ROW}\tholin".replace("\t1\t200", "\t1\t60")
    assert project.import_hits(write_table(tmp_path, row)) == (1, 1, 0, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("chr1\t1\t90", "not a table of hits"),
        (f"{BLAST_ROW}\nFS_00002\tNP_1.1", "line 2: it lacks the column evalue"),
        (f"{HMMER_HEADER}a - b", "line 2: this is not a row"),
        (BLAST_ROW.replace("FS_", "XY_"), "such as 'XY_00001'"),
    ],
)
def test_bad_table_names_the_cause(project, tmp_path, text, message):
    with pytest.raises(guiapp.InputError, match=message):
        project.import_hits(write_table(tmp_path, text))


def test_commands_import_tables(project, tmp_path):
    table = write_table(tmp_path, TABLES["titles"][0])
    project.export(tmp_path / "genes.gbk")
    for command, name in (("genes", "phage.fna"), ("convert", "genes.gbk")):
        result = CliRunner().invoke(main, [command, str(tmp_path / name), "--hits", str(table)])
        assert "product=holin" in result.stdout and "1 of 1 proteins" in result.stderr
