import pytest

from tests.formats.ncbi import parse_table, run_tbl2asn
from tests.formats.test_submission import SOURCE_OPTIONS, needs_tbl2asn, run_command
from tests.genes.rna.genes import add_flanks, build_crispr_array, list_example_candidates, load_example
from tests.genes.rna.test_trna import replace_anticodon


@pytest.fixture
def stem(tmp_path):
    """The path, without extension, of a submission with the three CAT tRNAs, a suppressor, a tmRNA and an array."""
    sequence = load_example().first
    calls = [c.feature for c in list_example_candidates() if "seq:cat" in c.feature.get("anticodon")]
    calls += [c.feature for c in list_example_candidates() if c.feature.kind == "tmRNA"]
    genes = [*(call.get_bases(sequence) for call in calls), replace_anticodon("tRNA-Gln", b"CTA")]
    bases = sequence.get_bases(0, 60_000) + b"".join(map(add_flanks, [*genes, build_crispr_array(8)]))
    (tmp_path / "in.fna").write_bytes(b">chr\n" + bases + b"\n")
    run_command("submission", tmp_path / "in.fna", *SOURCE_OPTIONS, "--locus-tag-prefix", "ABC", "-o", tmp_path / "out")
    return tmp_path / "out"


def test_only_suppressor_and_modified_isoleucine_trna_have_an_exception(stem):
    trnas = [entry for entry in parse_table(stem.with_suffix(".tbl").read_text()) if entry.key == "tRNA"]
    assert sorted(entry.get("product") for entry in trnas if entry.get("exception")) == ["tRNA-Gln", "tRNA-Ile"]
    assert len(trnas) >= 4


@needs_tbl2asn
def test_ncbi_checker_accepts_predicted_rna_features(stem):
    assert run_tbl2asn(stem) == []
