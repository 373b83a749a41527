import json
import shlex

import pytest
from click.testing import CliRunner

import guiapp
from guiapp.cli.main import main
from guiapp.cli.report import format_options
from guiapp.cli.run import load_settings
from tests.evaluation.annotated import make_annotated_genome

GENOME = make_annotated_genome(60)
GENES = list(GENOME.annotations[0].features)


def format_gff(rows, seqid="chr1", kind="CDS"):
    lines = (
        f"{seqid}\t.\t{kind}\t{start + 1}\t{end}\t.\t{'.+-'[strand]}\t0\tID={name}\n"
        for name, start, end, strand in rows
    )
    return "##gff-version 3\n" + "".join(lines)


@pytest.fixture(autouse=True)
def input_files(tmp_path, monkeypatch):
    """The calls miss ten genes, and start the first one 30 bp late."""
    monkeypatch.chdir(tmp_path)
    rows = [(gene.label, *gene.pieces[0]) for gene in GENES]
    name, start, end, strand = rows[0]
    calls = [(name, start + 30 * (strand > 0), end - 30 * (strand < 0), strand), *rows[1:50]]
    for path, text in {
        "genome.fna": f">chr1\n{GENOME.first.get_bases().decode()}\n",
        "reference.gff3": format_gff(rows),
        "calls.gff3": format_gff(calls, "Chr1"),
        "elsewhere.gff3": format_gff(rows, "scaffold_9"),
        "shifted.gff3": format_gff((name, start + 1, end + 1, strand) for name, start, end, strand in rows),
        "rna.gff3": format_gff(rows, kind="tRNA"),
    }.items():
        (tmp_path / path).write_text(text)


def run_command(line):
    return CliRunner().invoke(main, line.split())


def run_json(line):
    result = run_command(f"{line} --json")
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_annotations_are_compared_with_or_without_sequence():
    scores = run_json("evaluate --reference reference.gff3 --predicted calls.gff3 --starts reference.gff3")
    assert (scores["reference_genes"], scores["stop_recall"], scores["exact_precision"]) == (60, 83.33, 98)
    assert scores.pop("starts") == 81.67 and scores == guiapp.compare_genes("reference.gff3", "calls.gff3")
    with_sequence = run_json("evaluate genome.fna --reference reference.gff3 --predicted calls.gff3")
    assert with_sequence.items() > scores.items() and with_sequence["specificity"] == 100
    early = run_json(f"evaluate --reference reference.gff3 --predicted calls.gff3 --locus chr1:1-{GENES[4].end}")
    assert (early["reference_genes"], early["exact_f1"]) == (5, 80)


def test_prediction_inherits_reference_topology(tmp_path):
    region_row = "chr1\t.\tregion\t1\t1000\t.\t+\t.\tID=chr1;Is_circular=true\n"
    (tmp_path / "circular.gff3").write_text(format_gff([("a", 900, 1050, 1)]) + region_row)
    (tmp_path / "split.gff3").write_text(format_gff([("a", 0, 50, 1), ("a", 900, 1000, 1)]))
    assert run_json("evaluate --reference circular.gff3 --predicted split.gff3")["exact_f1"] == 100


def test_trans_spliced_gene_counts_on_each_strand(tmp_path):
    (tmp_path / "trans.gff3").write_text(format_gff([("a", 900, 990, -1), ("a", 100, 190, 1)]))
    assert run_json("evaluate --reference trans.gff3 --predicted trans.gff3")["reference_genes"] == 2


def test_disagreements_are_listed():
    report = run_json("evaluate --reference reference.gff3 --predicted calls.gff3 --disagreements")
    counts = {"missed": 10, "extra": 0, "different start": 1, "different exons": 0, "fused": 0, "split": 0}
    assert list(report["counts"].items()) == list(counts.items())
    assert list(report["disagreements"][0])[-2:] == ["detail", "confidence"]
    assert report["disagreements"][0]["start"] == GENES[0].start + 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("evaluate --reference rna.gff3 --predicted calls.gff3", "no CDS"),
        ("evaluate genome.fna rna.gff3", "no CDS"),
        ("evaluate --reference elsewhere.gff3 --predicted calls.gff3", "another assembly"),
        ("evaluate genome.fna elsewhere.gff3", "another assembly"),
        ("tune genome.fna --reference shifted.gff3", "another assembly"),
        ("tune genome.fna", "no annotation"),
        ("evaluate genome.fna reference.gff3 --analysis gc", "must be one of"),
    ],
)
def test_unusable_input_prints_no_scores(line, cause):
    result = run_command(line)
    assert result.exit_code and cause in result.stderr and not result.stdout


def test_tuned_preset_improves_accuracy():
    poor_options = "--window 3000 --threshold 1e-9 --snap none"
    tuned = run_json(f"tune genome.fna reference.gff3 {poor_options} --measure iq --save mine")
    assert list(tuned["measures"]) == ["iq"] and tuned["gain"]["low"] > 10
    after = run_json("evaluate genome.fna reference.gff3 --preset mine")
    assert after["settings"] == tuned["settings"]
    assert after["accuracy"] > run_json(f"evaluate genome.fna reference.gff3 {poor_options}")["accuracy"] + 10
    assert after["accuracy"] == guiapp.evaluate(GENOME, **guiapp.load_preset("mine"))["accuracy"]


def test_tune_compares_all_methods_unless_one_is_given():
    tuned = run_json("tune genome.fna reference.gff3 --window 3000")
    assert {"Windows: AMI", "Windows: Fourier", "Segments", "Frame posterior (hmm)"} <= tuned["methods"].keys()
    assert tuned["chosen"] == next(iter(tuned["methods"]))
    assert tuned["settings"] == guiapp.tune(GENOME, window=3000).settings
    assert list(run_json("tune genome.fna reference.gff3 --method segments")["methods"]) == ["Segments"]


def test_printed_settings_round_trip_as_options():
    options = run_command("tune genome.fna reference.gff3 --window 3000").stdout.splitlines()[0]
    assert run_command(f"evaluate genome.fna reference.gff3 {options}").stdout.splitlines()[0] == options


def test_training_on_reference_prints_warning():
    result = run_command("evaluate --example --analysis genes --train-on annotation")
    assert "inflates" in result.stderr and "--model" not in result.stdout and "predicted genes" in result.stdout


def test_sweep_returns_score_grid(tmp_path):
    report = run_json("tune genome.fna reference.gff3 --analysis iq --sweep window --sweep q --points 4 -o map.tsv")
    (grid,) = report["scores"].values()
    assert [len(row) for row in grid] == [4] * 4 and report["best"]["window"] in report["values"]["window"]
    assert sum(not line.startswith("#") for line in (tmp_path / "map.tsv").read_text().splitlines()) == 17


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("evaluate genome.fna reference.gff3", "Mini-max"),
        ("evaluate genome.fna reference.gff3 --analysis segments", "boundary accuracy"),
        ("evaluate genome.fna", "to keep false discoveries to 5%"),
        ("evaluate --reference reference.gff3 --predicted calls.gff3", "83.33"),
        ("evaluate --reference reference.gff3 --predicted calls.gff3 --disagreements", "30 bp downstream"),
        ("evaluate --example --against genome.fna,reference.gff3", "codon usage"),
        ("tune genome.fna reference.gff3", "Held-out accuracy"),
        ("tune genome.fna reference.gff3 --sweep merge-gap --points 3", "peaks at"),
    ],
)
def test_text_report_contains_expected_phrase(line, expected):
    assert expected in run_command(line).stdout


def test_printed_options_reproduce_the_settings():
    settings = {"confidence": 0.7, "mask_repeats": False, "keep_out_rna": True, "proteins": "a b.faa\nc.faa"}
    text = format_options(settings | {"avoid_predicted_rna": True, "model": ""})
    arguments = main.get_command(None, "genes").make_context("genes", shlex.split(text)).params
    assert load_settings(None, {name: arguments[name] for name in settings}) == settings
    assert "--avoid-predicted-rna" not in text and "--model" not in text
