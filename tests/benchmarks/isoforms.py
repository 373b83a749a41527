"""Accuracy and speed of the isoforms and UTRs that RNA evidence adds to predicted genes."""

import time
from functools import cache
from itertools import pairwise
from statistics import median

import guiapp
from guiapp.analysis.parameter import join_paths
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.isoforms.caller import IsoformCaller
from guiapp.genome.hints import INTRON
from guiapp.genome.isoform_names import UTR_SOURCE_KEY, get_isoform_suffix
from guiapp.genome.locus import Locus, select_overlapping
from guiapp.plugins.evidence import get_gene_evidence
from guiapp.plugins.genes import ISOFORM_SUPPORT
from tests.benchmarks.eukaryote_genes import score_genes
from tests.benchmarks.harness import load_genome, make_parser, print_table
from tests.benchmarks.held_out import hold_out_species, parse_options

INTRONS = "rnaseq_introns.gff.gz"
FLY_SHORT_READS = "rnaseq_introns_7-8mb.gff.gz", "rnaseq_7-8mb.wig.gz"
FLY_RANGE = Locus("chr2R", 7_000_000, 8_000_000)
# The genome, the files of evidence and the scored range. The thresholds were not chosen on the last five.
DATA_SETS = [
    ("athaliana_braker", (INTRONS,), None),
    ("athaliana_braker", ("isoseq.bam",), None),
    ("actinidia_3mb", (INTRONS,), None),
    ("spombe_200genes", ("rnaseq.bam",), None),
    ("dmelanogaster_2L_3mb", (INTRONS,), None),
    ("dmelanogaster_2R", ("rnaseq_introns_0-8mb_deep.gff.gz",), Locus("chr2R", 0, 8_000_000)),
    ("dmelanogaster_2R", FLY_SHORT_READS, FLY_RANGE),
    ("dmelanogaster_2R", ("est_7-8mb.psl.gz",), FLY_RANGE),
    ("dmelanogaster_2R", (INTRONS,), Locus("chr2R", 8_000_000, 14_000_000)),
    ("dmelanogaster_chr4", ("rnaseq.bam",), None),
    ("dmelanogaster_1pct", (INTRONS,), None),
    ("athaliana_1pct", (INTRONS,), None),
    ("celegans_1pct", (INTRONS,), None),
]
# The evidence that gives the UTRs, and the independent transcripts that test them.
UTR_DATA_SETS = [
    ("athaliana_braker", (INTRONS,), "isoseq.bam", None),
    ("dmelanogaster_2R", FLY_SHORT_READS, "est_7-8mb.psl.gz", FLY_RANGE),
]


def list_paths(shared, name, files):
    return [shared / "data" / "evidence" / name / file for file in files]


@cache
def predict_genes(shared, folds, name, files, locus):
    genome = load_genome(shared, f"euk/{name}")
    with hold_out_species(shared / "data", name, folds):
        return genome, guiapp.find_genes(genome, locus, evidence=list_paths(shared, name, files))


def measure_isoforms(shared, folds):
    def measure_data_set(name, files, locus):
        genome, genes = predict_genes(shared, folds, name, files, locus)
        coding, reference = genes.select_kind("CDS"), genome.annotations[0].features.select_kind("CDS")
        main = coding.filter(lambda cds: not get_isoform_suffix(cds))
        region = locus and locus.format(genome[locus.seqid])
        before, after = (score_genes(shared, name, genome, features, region) for features in (main, genes))
        isoforms, expected = coding.filter(get_isoform_suffix), {(cds.seqid, cds.pieces) for cds in reference}
        new_exons = collect_exons(isoforms) - collect_exons(main)
        return (
            name, ", ".join(files), len(isoforms), sum((cds.seqid, cds.pieces) in expected for cds in isoforms),
            f"{len(new_exons & collect_exons(reference))} of {len(new_exons)}",
            *(f"{before[key]:.1f} to {after[key]:.1f}" for key in ("exon_f1", "exact_f1")),
        )  # fmt: skip

    header = "Genome", "Evidence", "Isoforms", "Annotated", "New exons annotated", "Exon F1", "Gene F1"
    print_table(header, [measure_data_set(*data_set) for data_set in DATA_SETS])


def collect_exons(features):
    return {(feature.seqid, piece) for feature in features for piece in feature.pieces}


def measure_utrs(shared, folds):
    """Compare the main transcripts with the chains of transcripts that have the outermost intron on that side."""

    def measure_data_set(name, files, test_file, locus):
        genome, genes = predict_genes(shared, folds, name, files, locus)
        transcripts = get_gene_evidence(genome, {"evidence": join_paths(list_paths(shared, name, [test_file]))})
        coding, is_confirmed, errors = {cds.get("Parent"): cds for cds in genes.select_kind("CDS")}, [], ([], [])
        for mrna in genes.select_kind("mRNA").filter(lambda row: not get_isoform_suffix(row)):
            cds, span = coding[mrna.get("ID")], (mrna.seqid, mrna.start, mrna.end)
            hints, chains = transcripts.get_hints(*span), transcripts.get_transcripts(*span)
            known = set(hints[hints["kind"] == INTRON][["start", "end"]].tolist())
            introns = [(left.end, right.start) for left, right in pairwise(sorted(mrna.pieces))]
            is_confirmed += [i in known for i in introns if known and not cds.start < i[0] < cds.end]
            for side in (0, 1) if introns and "coverage" in mrna.get(UTR_SOURCE_KEY) else ():
                ends = (chains.start, chains.end)[side][chains.chain_range[side] == introns[-side][side]]
                if len(ends):
                    error = int(ends.max()) - mrna.end if side else int(ends.min()) - mrna.start
                    errors[side if mrna.strand > 0 else 1 - side].append(abs(error))
        distances = (f"{median(values):.0f} ({len(values)} ends)" if values else "" for values in errors)
        return name, ", ".join(files), test_file, f"{sum(is_confirmed)} of {len(is_confirmed)}", *distances

    header = "Genome", "Evidence", "Tested on", "UTR introns confirmed", "Median 5' error, bp", "Median 3' error, bp"
    print_table(header, [measure_data_set(*data_set) for data_set in UTR_DATA_SETS])


def measure_speed(shared):
    """Time the step alone on a 200 kb view, with the main genes of each slider position already called."""
    name, view = "dmelanogaster_2R", Locus("chr2R", 7_100_000, 7_300_000)
    genome, paths = load_genome(shared, f"euk/{name}"), list_paths(shared, name, FLY_SHORT_READS)
    evidence = get_gene_evidence(genome, {"evidence": join_paths(paths)})
    caller, milliseconds = IsoformCaller(genome, evidence, PredictionOptions(), ISOFORM_SUPPORT.default), []
    model = guiapp.train(genome)
    for step in range(11):
        genes = guiapp.find_genes(genome, FLY_RANGE, model, sensitivity=step / 10)
        start_time = time.process_time()
        caller.call_genes(lambda locus, genes=genes: select_overlapping(genome, genes, locus), view)
        milliseconds.append(1000 * (time.process_time() - start_time))
    row = (f"{value:.1f}" for value in (milliseconds[0], median(milliseconds[1:]), max(milliseconds[1:])))
    print_table(("First view, ms", "Median slider step, ms", "Slowest step, ms"), [row])


if __name__ == "__main__":
    with parse_options(make_parser(__doc__)) as options:
        measure_isoforms(options.shared, options.folds)
        measure_utrs(options.shared, options.folds)
        measure_speed(options.shared)
