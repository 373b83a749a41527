"""Checks submissions with NCBI's tbl2asn, and times annotate and the validator.

Needs tbl2asn, augustus and prodigal.
"""

import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import guiapp
from guiapp.genome.feature import Feature, Piece
from tests.benchmarks.commands import measure_fastest_run
from tests.benchmarks.harness import load_genome, make_parser, measure_seconds, print_table
from tests.formats.ncbi import parse_table, run_tbl2asn


def write_draft(source, path, max_bases, has_gaps):
    """Cut the first sequence of `source` into contigs of 0.6 to 150 kb. With `has_gaps`, long ones get runs of N."""
    bases, random, records = guiapp.load(source).first.get_bases()[:max_bases], Random(1), []
    while bases:
        length = random.choice([600, 2000, 9000, 30_000, 150_000])
        contig, bases = bytearray(bases[:length]), bases[length:]
        if has_gaps and len(contig) > 20_000:
            contig[8000:8100], contig[15_000:15_037] = b"N" * 100, b"N" * 37
        records.append(b">contig_%d\n%b\n" % (len(records) + 1, contig))
    path.write_bytes(b"".join(records))
    return path


def run_program(path, *command):
    path.write_bytes(subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout)
    return path


def check_submission(directory, *paths):
    options = "--source", "organism=Test organism", "--source", "strain=X", "--locus-tag-prefix", "ABC"
    subprocess.run(
        [sys.executable, "-m", "guiapp", "submission", *paths, *options, "-o", directory / "out"], check=True
    )
    reports = run_tbl2asn(directory / "out")
    cds_count = sum(entry.key == "CDS" for entry in parse_table((directory / "out.tbl").read_text()))
    return f"{cds_count:,}", len(reports), reports[0][:150] if reports else ""


def main():
    shared = make_parser(__doc__).parse_args().shared
    data = shared.absolute() / "data"
    with TemporaryDirectory() as name:
        directory = Path(name)
        draft = write_draft(data / "pgap/geobacter.fna.gz", directory / "draft.fna", 4_000_000, has_gaps=True)
        contigs = write_draft(data / "pgap/francisella.fna.gz", directory / "contigs.fna", 2_000_000, has_gaps=False)
        fly = write_draft(data / "euk/dmelanogaster_2L_3mb.fna.gz", directory / "fly.fna", 400_000, has_gaps=False)
        inputs = {
            "Predictions: phage lambda": [data / "small/lambda.fna.gz"],
            "Predictions: phage with code 15": [data / "small/phage_tag_recoded.fna.gz"],
            "Predictions: Geobacter as a draft with gaps": [draft],
            "Predictions: S. pombe": [data / "euk/spombe.fna.gz"],
            "AUGUSTUS: fly contigs": [fly, run_program(directory / "fly.gtf", "augustus", "--species=fly", fly)],
            "Prodigal: Francisella contigs": [
                contigs, run_program(directory / "contigs.gff", "prodigal", "-q", "-f", "gff", "-i", contigs)
            ],
        }  # fmt: skip
        rows = [(title, *check_submission(directory, *paths)) for title, paths in inputs.items()]
    print_table(["Annotation", "CDS", "Errors and fatal reports", "The first"], rows)

    with TemporaryDirectory() as name:
        proteins = "--proteins", data / "prok/hinfluenzae.gbk.gz"
        runs = {"GFF3": ("gff3",), "GenBank": ("gbk",), "Feature table, with proteins": ("tbl", *proteins)}
        results = {
            title: measure_fastest_run("annotate", data / "prok/ecoli_k12.fna.gz", *options, "-o", f"{name}/a.{key}")
            for title, (key, *options) in runs.items()
        }
    rows = [(title, f"{result.seconds:.2f}", f"{result.peak_megabytes:.0f}") for title, result in results.items()]
    print_table(["Annotate E. coli", "Seconds", "Peak MB"], rows)

    genome = load_genome(shared, "prok/ecoli_k12")
    stack = (Feature(genome.first.name, "CDS", (Piece(start, start + 9000, 1),)) for start in range(3000))
    annotations = {"E. coli": genome.annotations[0].features, "3,000 stacked CDS": guiapp.Features.from_features(stack)}
    rows = [
        (title, f"{measure_seconds(lambda features=features: guiapp.check_genes(genome, features), 3):.2f}")
        for title, features in annotations.items()
    ]
    print_table(["Validate", "Seconds"], rows)


if __name__ == "__main__":
    main()
