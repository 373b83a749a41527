"""Base-level accuracy of the coding regions, with and without snapping, and the cost of a slider step."""

import time
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

import guiapp
from guiapp.coding.snapping.model_choice import get_genome_model
from guiapp.evaluation.accuracy import ConfusionMatrix
from guiapp.evaluation.reference import require_reference
from guiapp.evaluation.sequence_index import SequenceIndex
from guiapp.genome.interval_set import IntervalSet
from guiapp.genome.locus import Locus
from guiapp.plugins.measures import AMI
from guiapp.runtime.lru_cache import LruCache
from tests.benchmarks.harness import load_genome, make_parser, print_table

RAW = {"snap": "none", "threshold": 0.07}  # The defaults of version 0.1.0.
# The genomes on which the constants of snapping were chosen, each with the sequence that is scored, if not all.
DEVELOPMENT_GENOMES = {
    "prok/ecoli_k12": None, "prok/rprowazekii": None, "prok/synechocystis": None, "prok/mtuberculosis_h37rv": None,
    "prok/halobacterium_r1": None, "prok/mgenitalium": None, "euk/scerevisiae": "chrIV", "euk/spombe": None,
    "euk/pfalciparum_chr1_2": None, "euk/athaliana_1pct": "Chr1", "euk/celegans_1pct": None,
    "euk/dmelanogaster_1pct": None, "euk/human_3x2mb": None,
}  # fmt: skip


class Scorer:
    """Predicts from the FASTA file alone, so that not even the genetic code comes from the annotation."""

    def __init__(self, shared, name, seqid=None):
        self.genome, self.seqid = guiapp.load(shared / f"data/{name}.fna.gz"), seqid
        self.index, reference = SequenceIndex.from_genome(self.genome), require_reference(load_genome(shared, name))
        scope = self.index.get_intervals()
        if seqid:
            offset = self.index.get_offset(seqid)
            scope = IntervalSet.from_ranges(offset, offset + self.genome[seqid].length)
        self.coding, self.noncoding = reference.coding & scope, scope - reference.coding  # Pseudogenes are noncoding.

    def score(self, **parameters):
        """Return the percentage of miscalled bases, (Sn + Sp) / 2, F1 and the precision."""
        called = IntervalSet.from_ranges(*self.index.map_pieces(guiapp.regions(self.genome, self.seqid, **parameters)))
        tp, fp = (called & self.coding).size, (called & self.noncoding).size
        fn, tn = self.coding.size - tp, self.noncoding.size - fp
        matrix = ConfusionMatrix(tp=tp, fp=fp, fn=fn, tn=tn)
        return 100 * (fp + fn) / (tp + fp + fn + tn), matrix.accuracy, matrix.f1, 100 * tp / max(tp + fp, 1)


def benchmark_genomes(shared, title, genomes):
    rows = []
    for name, seqid in genomes.items():
        scorer = Scorer(shared, name, seqid)
        changes = [f"{raw:.1f} > {new:.1f}" for raw, new in zip(scorer.score(**RAW), scorer.score(), strict=True)]
        target = "exons" if get_genome_model(scorer.genome).is_spliced else "ORFs"
        rows.append(
            [f"{Path(name).name} {seqid or ''}".strip(), target, AMI.resolve_threshold(scorer.genome, {}), *changes]
        )
    print_table([title, "Snapped to", "Threshold", "Miscalled", "(Sn+Sp)/2", "F1", "Precision"], rows)


def benchmark_groups(shared):
    rows = []
    for group in "prok", "pgap", "phage", "small", "organelle":
        scores, spliced_count = {}, 0
        for name in list_held_out_genomes(shared, group):
            scorer = Scorer(shared, name)
            scores[name] = scorer.score(**RAW)[:2], scorer.score()[:2]
            spliced_count += get_genome_model(scorer.genome).is_spliced
        changes = [f"{raw:.1f} > {new:.1f}" for raw, new in np.mean(list(scores.values()), axis=0).T]
        falls = [
            f"{Path(name).name} {raw[1]:.1f} > {new[1]:.1f}" for name, (raw, new) in scores.items() if new[1] < raw[1]
        ]
        rows.append([group, len(scores), spliced_count, *changes, ", ".join(falls) or "none"])
    print_table(["Held out", "Genomes", "Judged spliced", "Miscalled", "(Sn+Sp)/2", "(Sn+Sp)/2 falls on"], rows)


def list_held_out_genomes(shared, group):
    names = (f"{group}/{path.name.removesuffix('.gff3.gz')}" for path in sorted(shared.glob(f"data/{group}/*.gff3.gz")))
    return [name for name in names if name not in DEVELOPMENT_GENOMES]


def benchmark_methods(shared):
    rows = []
    for name in (
        "prok/ecoli_k12",
        "euk/scerevisiae",
        "euk/athaliana_1pct",
        "euk/human_3x2mb",
        "euk/human_kulp_reese_462",
    ):
        scorer = Scorer(shared, name, DEVELOPMENT_GENOMES.get(name))
        scores = [scorer.score(method=method, snap=snap) for method in ("segments", "hmm") for snap in ("none", "orf")]
        rows.append([Path(name).name, *(f"{f1:.1f} / {precision:.1f}" for _, _, f1, precision in scores)])
    print_table(["F1 / precision", "Segments", "Snapped", "HMM", "Snapped"], rows)


def benchmark_sliders(shared):
    """Report the CPU time of one step, after the slow part is cached."""
    loaded, rows = guiapp.load(shared / "data/prok/ecoli_k12.fna.gz"), []
    sliders = {
        "threshold": [{"threshold": value} for value in np.geomspace(1e-4, 0.2, 15)],
        "window": [{"window": value, "threshold": 0.07} for value in range(150, 600, 30)],
        "window, automatic threshold": [{"window": value} for value in range(153, 600, 30)],
    }
    for length, (title, steps) in product((20_000, 1_000_000, loaded.length), sliders.items()):
        locus = Locus(loaded.first.name, 0, length)
        rows.append([f"{title}, {length:,} bp"])
        for snap in "none", "orf":
            guiapp.regions(genome := replace(loaded, cache=LruCache()), locus, snap=snap)
            start_time = time.process_time()
            for settings in steps:
                guiapp.regions(genome, locus, snap=snap, **settings)
            rows[-1].append(f"{1000 * (time.process_time() - start_time) / len(steps):.1f}")
    print_table(["Slider step, ms", "Raw", "Snapped"], rows)


if __name__ == "__main__":
    shared = make_parser(__doc__).parse_args().shared
    benchmark_genomes(shared, "Development", DEVELOPMENT_GENOMES)
    benchmark_genomes(shared, "Held out", dict.fromkeys(list_held_out_genomes(shared, "euk")))
    benchmark_groups(shared)
    benchmark_methods(shared)
    benchmark_sliders(shared)
