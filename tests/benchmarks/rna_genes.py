"""Accuracy and speed of the RNA gene finders, beside ARAGORN and barrnap if they are installed.

Each genome is scored with models that were fitted without its clade, and each phage without its cluster.
A match is a call that covers half of a reference feature on its strand.
"""

import re
import resource
import shutil
import subprocess
import tempfile
import time
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np

from guiapp.formats.loading.load import load
from guiapp.genes.pretraining.rna import fit_model
from guiapp.genes.pretraining.rna_data import load_phages, load_references
from guiapp.genes.rna.finder import find_candidates
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.sequence import Sequence
from guiapp.runtime.jobs import using_threads
from tests.benchmarks.harness import make_parser, print_table
from tests.dna import generate_dna

FOLDS = (
    ("Gammaproteobacteria", "Spirochaetota", "Thermoplasmata", "Rhodothermota", "Mammalian mitochondria"),
    ("Bacilli and Mollicutes", "Clostridia", "Cyanobacteria", "Fish mitochondria"),
    ("Alphaproteobacteria", "Deltaproteobacteria", "Chlamydiota", "Nematode mitochondria"),
)
KINDS = "tRNA", "rRNA", "tmRNA", "repeat_region"
ARAGORN_ROW = re.compile(r"^\d+ +(tm?RNA)\S* +(c?)\[(-?\d+),(\d+)\]\s+\S+(?:\s+\((\w+)\))?", re.MULTILINE)


def get_fold(reference):
    """Return the index of the fold that holds `reference` out, or None if it is never scored."""
    if reference.domain == "phage":
        return zlib.crc32(reference.clade.encode()) % len(FOLDS)
    return next((index for index, clades in enumerate(FOLDS) if reference.clade in clades), None)


def get_group(reference):
    return "pgap" if reference.name.startswith("pgap/") else reference.domain


def fit_fold_model(references, fold):
    return fit_model([reference for reference in references if get_fold(reference) != fold])


def run_framescope(sequence, model=None):
    return [candidate.feature for candidate in find_candidates(sequence, model) if candidate.log_odds >= 0]


def run_peer(command, sequence):
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "input.fa")).write_bytes(b">input\n" + sequence.get_bases() + b"\n")
        return subprocess.run([*command, path], capture_output=True, text=True, check=True).stdout


def run_aragorn(sequence, domain):
    options = ["-mt", f"-gc{sequence.genetic_code}"] if domain == "mitochondrial" else ["-t", "-m", "-gcbact"]
    output = run_peer(["aragorn", "-w", "-c" if sequence.circular else "-l", *options], sequence)
    return [
        build_call(sequence, kind, start, end, complement, (("anticodon", f"seq:{anticodon}"),))
        for kind, complement, start, end, anticodon in ARAGORN_ROW.findall(output.replace("mtRNA", "tRNA"))
    ]


def run_barrnap(sequence, domain):
    output = run_peer(["barrnap", "--threads", "1", "--kingdom", "arc" if domain == "archaeal" else "bac"], sequence)
    rows = [line.split("\t") for line in output.splitlines() if not line.startswith("#")]
    return [build_call(sequence, "rRNA", row[3], row[4], row[6] == "-") for row in rows]


def build_call(sequence, kind, first, last, is_reverse, qualifiers=()):
    start = (int(first) - 1) % sequence.length
    piece = Piece(start, start + (int(last) - start) % sequence.length, -1 if is_reverse else 1)
    return Feature(sequence.name, kind, (piece,), qualifiers=qualifiers)


def find_match(gene, calls):
    for call in calls:
        overlap = min(gene.end, call.end) - max(gene.start, call.start)
        is_same_strand = gene.kind == "repeat_region" or call.strand == gene.strand
        if (call.seqid, call.kind) == (gene.seqid, gene.kind) and is_same_strand and 2 * overlap >= gene.size:
            return call
    return None


def get_anticodon(feature):
    text = " ".join(value for key, value in feature.qualifiers if key in ("anticodon", "note", "product"))
    match = re.search(r"(?:seq:|anticodon |tRNA-\w+ ?\()([acgt]{3})\b", text.lower().replace("trna", "tRNA"))
    return match and match[1]


def score_calls(results, kind):
    """`results` has a reference and its calls for each genome. Returns a table row."""
    pairs, gene_count, call_count, correct_count = [], 0, 0, 0
    for reference, calls in results:
        genes = [gene for gene in reference.features if gene.kind == kind]
        calls = [call for call in calls if call.kind == kind]
        matches = [(gene, call) for gene in genes if (call := find_match(gene, calls))]
        pairs += matches
        gene_count, call_count = gene_count + len(genes), call_count + len(calls)
        correct_count += len({call for _, call in matches})
    errors = [abs(a - b) for gene, call in pairs for a, b in ((gene.start, call.start), (gene.end, call.end))]
    anticodons = [expected == get_anticodon(call) for gene, call in pairs if (expected := get_anticodon(gene))]
    products = [gene.get("product") == call.get("product") for gene, call in pairs if call.get("product")]
    return [
        format_fraction(len(pairs), gene_count),
        format_fraction(correct_count, call_count),
        format_fraction(sum(anticodons), len(anticodons)),
        format_fraction(sum(products), len(products)) if kind == "tRNA" else "",
        f"{np.median(errors):.0f} / {np.percentile(errors, 90):.0f}" if errors else "",
    ]


def format_fraction(count, total):
    return f"{100 * count / total:.1f} ({count}/{total})" if total else ""


def get_cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def report_accuracy(references, models, peers):
    results, seconds, lengths = defaultdict(list), defaultdict(float), defaultdict(int)
    for reference in references:
        group, model = get_group(reference), models[get_fold(reference)]
        for name in "Framescope", *(peer for peer in peers if group == "pgap" or peer == "ARAGORN"):
            start_seconds, calls = get_cpu_seconds(), []
            for sequence in reference.sequences.values():
                calls += peers[name](sequence, reference.domain) if name in peers else run_framescope(sequence, model)
                lengths[group, name] += sequence.length
            seconds[group, name] += get_cpu_seconds() - start_seconds
            results[group, name].append((reference, calls))
    rows = [
        [group, kind, name, *score_calls(results[group, name], kind)]
        for group, name in results
        for kind in (KINDS if group == "pgap" else KINDS[:1])
        if any(call.kind == kind for _, calls in results[group, name] for call in calls)
    ]
    header = "set", "kind", "program", "recall", "precision", "anticodons", "amino acids", "end error: median / 90%"
    print_table(header, sorted(rows))
    rows = [[*key, f"{seconds[key] / lengths[key] * 1e6:.3f}"] for key in results]
    print_table(("set", "program", "CPU s per Mb"), rows)
    return results


def report_false_calls(data_directory):
    """Yeast has about 275 real tRNA genes, so only its calls inside a CDS count as false."""
    rows = []
    for gc in 0.25, 0.5, 0.72:
        calls = run_framescope(Sequence("random", generate_dna(20_000_000, gc=gc)))
        rows.append(
            [f"20 Mb of random DNA, {gc:.0%} GC", *(sum(call.kind == kind for call in calls) for kind in KINDS)]
        )
    yeast = load(*(data_directory / f"euk/scerevisiae.{extension}.gz" for extension in ("fna", "gff3")))
    genes = yeast.annotations[0].features.select_kind("CDS")
    calls = [call for sequence in yeast.sequences.values() for call in run_framescope(sequence)]
    coding_calls = [call for call in calls if len(genes.find_overlapping(call.seqid, call.start, call.end))]
    for name, selected in ("yeast", calls), ("yeast, overlapping a CDS", coding_calls):
        rows.append([name, *(sum(call.kind == kind for call in selected) for kind in KINDS)])
    print_table(("sequence", *KINDS), rows)


def list_scored_references(data_directory, references):
    """Add the phages without tRNA genes, on which every call is false."""
    scored = [reference for reference in references if get_group(reference) not in ("bacterial", "archaeal")]
    return scored + load_phages(data_directory, has_trnas=False)


def main():
    data_directory = make_parser(__doc__).parse_args().shared / "data"
    references = load_references(data_directory)
    programs = ("ARAGORN", run_aragorn), ("barrnap", run_barrnap)
    peers = {name: run for name, run in programs if shutil.which(name.lower())}
    with using_threads(1):
        models = [fit_fold_model(references, fold) for fold in range(len(FOLDS))]
        report_accuracy(list_scored_references(data_directory, references), models, peers)
        report_false_calls(data_directory)


if __name__ == "__main__":
    main()
