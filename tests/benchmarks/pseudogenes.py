"""Measures pseudogene finding on seeded indels, on annotated pseudogenes and on programmed frameshifts."""

import tempfile
import time
from collections import Counter
from itertools import starmap
from pathlib import Path

import numpy as np

import guiapp
from guiapp.analysis.parameter import join_paths
from guiapp.analysis.suggestions import is_suggestion
from guiapp.formats.loading.load import read_features
from guiapp.genes.pretraining.pseudogene_data import seed_breaks
from guiapp.genes.pretraining.pseudogenes import select_phages
from guiapp.genome.feature import get_stop_key
from guiapp.genome.features import Features
from guiapp.genome.protein import translate_feature
from guiapp.plugins.registry import get_registry
from tests.benchmarks.harness import load_genome, make_parser, print_table

ANALYSIS = get_registry()["pseudogenes"]
# Over 5% of their genes are annotated as pseudogenes, and many more fragments are annotated as intact genes.
DECAYING = "pgap/francisella", "pgap/mycoplasma_mycoides", "pgap/streptococcus_thermophilus"
SEEDED_COLUMNS = "Indels flagged", "Intact genes flagged", "Indels /pseudo", "Intact genes /pseudo"
AMINO_ACIDS = np.array(list("ACDEFGHIKLMNPQRSTVWY"))


def find_pseudogenes(genome, **settings):
    return list(ANALYSIS.compute_features(genome, None, ANALYSIS.resolve_settings(settings)))


def read_cds(shared, name):
    return list(read_features(shared / "data" / f"{name}.gff3.gz").select_kind("CDS"))


def is_intact(gene):
    return len(gene.pieces) == 1 and not gene.is_pseudo and not gene.get("partial") and not gene.get("check")


def count_covered(genes, features):
    """Count the `genes` of which one of `features` covers at least half, on the same strand."""
    table = Features.from_features(features)

    def is_covered(gene):
        others = table.take(table.find_overlapping(gene.seqid, gene.start, gene.end))
        overlaps = np.minimum(others.end, gene.end) - np.maximum(others.start, gene.start)
        return bool(((others.strand == gene.strand) & (2 * overlaps >= gene.end - gene.start)).any())

    return sum(map(is_covered, genes))


def format_fraction(count, total):
    return f"{100 * count / max(total, 1):.2f}% ({count} of {total})"


def write_proteins(shared, names, path, substituted_fraction=0.0):
    """Write the annotated proteins of the genomes `names`, with a fraction of their residues drawn at random."""
    random = np.random.default_rng(0)
    with path.open("w") as stream:
        for name in names:
            genome = load_genome(shared, name)
            for index, gene in enumerate(filter(is_intact, read_cds(shared, name))):
                residues = np.array(list(translate_feature(gene, genome[gene.seqid])))
                is_substituted = random.random(len(residues)) < substituted_fraction
                residues[is_substituted] = random.choice(AMINO_ACIDS, is_substituted.sum())
                stream.write(f">{Path(name).name}_{index}\n{''.join(residues)}\n")
    return str(path)


def score_seeded(seeded, **settings):
    """Return a count and a total for each of SEEDED_COLUMNS.

    A seeded gene counts if a pseudogene on its strand covers half of it and contains the indel.
    """
    flagged, counts = [feature for feature in find_pseudogenes(seeded.genome, **settings) if feature.is_pseudo], []
    for calls in flagged, [feature for feature in flagged if not is_suggestion(feature)]:
        found_count = sum(
            count_covered([gene], [f for f in calls if f.start <= site < f.end])
            for gene, site in zip(seeded.broken_genes, seeded.sites, strict=True)
        )
        intact_count = count_covered(seeded.intact_genes, calls)
        counts += (found_count, len(seeded.broken_genes)), (intact_count, len(seeded.intact_genes))
    return counts


def seed_genome(shared, name, fraction):
    return seed_breaks(load_genome(shared, name), filter(is_intact, read_cds(shared, name)), fraction, seed=100)


def measure_ecoli(shared):
    rows = []
    with tempfile.TemporaryDirectory() as directory:
        sources = {
            "H. influenzae": (["prok/hinfluenzae"], 0),
            "H. influenzae and P. aeruginosa": (["prok/hinfluenzae", "prok/paeruginosa_pao1"], 0),
            "its own, 30% of residues redrawn": (["prok/ecoli_k12"], 0.3),
            "its own": (["prok/ecoli_k12"], 0),
        }
        paths = {"none": ""} | {
            title: write_proteins(shared, names, Path(directory, f"{index}.faa"), fraction)
            for index, (title, (names, fraction)) in enumerate(sources.items())
        }
        for fraction in (0.05, 0.15):
            seeded = seed_genome(shared, "prok/ecoli_k12", fraction)
            for title, path in paths.items():
                counts = score_seeded(seeded, proteins=path)
                rows.append((f"{fraction:.0%}", title, *starmap(format_fraction, counts)))
            print(ANALYSIS.build_summary(seeded.genome, ANALYSIS.resolve_settings({})), end="\n\n")
    print_table(("E. coli genes with an indel", "Proteins", *SEEDED_COLUMNS), rows)


def list_pgap(shared):
    return [f"pgap/{path.name.removesuffix('.fna.gz')}" for path in sorted((shared / "data/pgap").glob("*.fna.gz"))]


def measure_seeded_pgap(shared):
    names = [name for name in list_pgap(shared) if name not in DECAYING]
    counts = np.sum([score_seeded(seed_genome(shared, name, 0.1)) for name in names], axis=0)
    print_table(("", *SEEDED_COLUMNS), [("Typical PGAP", *starmap(format_fraction, counts))])


def compare_with_annotation(shared, name, **settings):
    genome, genes = load_genome(shared, name), read_cds(shared, name)
    features = find_pseudogenes(genome, **settings)
    if warning := ANALYSIS.build_warning(genome, ANALYSIS.resolve_settings(settings)):
        print(f"{name}: {warning}", end="\n\n")
    flagged, suggested = [f for f in features if f.is_pseudo], [f for f in features if f.get("ribosomal_slippage")]
    written = [feature for feature in flagged if not is_suggestion(feature)]
    intact, broken = list(filter(is_intact, genes)), [gene for gene in genes if gene.is_pseudo]
    if name.startswith("pgap/"):
        # Only the GenBank record tells a broken gene from a truncated one.
        records = read_features(shared / "data" / f"{name}.gbk.gz").select_kind("CDS")
        broken = [f for f in records if f.is_pseudo and any(key in f.get("note") for key in ("frameshift", "stop"))]
    joined = [gene for gene in genes if len(gene.pieces) == 2 and abs(gene.end - gene.start - gene.size) <= 5]
    joined = [gene for gene in joined if not gene.is_pseudo and gene.end - gene.start != gene.size]
    suggested_stops = set(map(get_stop_key, suggested))
    counts = Counter(
        genes=len(genes), flagged=len(flagged), intact=len(intact), broken=len(broken), suggested=len(suggested),
        frameshifted=sum("frameshifted" in feature.get("note") for feature in flagged),
        confirmed=count_covered(flagged, [gene for gene in genes if gene.is_pseudo]),
        broken_found=count_covered(broken, flagged), intact_flagged=count_covered(intact, flagged),
        written=len(written), written_confirmed=count_covered(written, [gene for gene in genes if gene.is_pseudo]),
        broken_written=count_covered(broken, written), intact_written=count_covered(intact, written),
        joined_flagged=count_covered(joined, flagged),
    )  # fmt: skip
    for gene in joined:
        kind = "prfB" if "release factor" in gene.get("product") else "other"
        counts.update({kind: 1, f"{kind} found": get_stop_key(gene) in suggested_stops})
    return counts


def measure_annotated(shared, **settings):
    sets = {name: [name] for name in ("prok/ecoli_k12", *list_pgap(shared))}
    sets |= {"Typical PGAP": [name for name in list_pgap(shared) if name not in DECAYING], "Decaying PGAP": DECAYING}
    for title, is_training in (("Training phages", True), ("Test phages", False)):
        sets[title] = [f"phage/{name}" for name in select_phages(shared / "data", is_training)]
    results = {name: compare_with_annotation(shared, name, **settings) for name in set().union(*sets.values())}
    rows, written_rows, programmed_rows = [], [], []
    for title, names in sets.items():
        c = sum((results[name] for name in names), Counter())
        pairs = ("broken_found", "broken"), ("confirmed", "flagged"), ("intact_flagged", "intact")
        rows.append((title, *(format_fraction(c[a], c[b]) for a, b in (*pairs, ("frameshifted", "genes")))))
        pairs = ("broken_written", "broken"), ("written_confirmed", "written"), ("intact_written", "intact")
        written_rows.append((title, *(format_fraction(c[a], c[b]) for a, b in pairs)))
        found = (f"{c[f'{kind} found']} of {c[kind]}" for kind in ("prfB", "other"))
        programmed_rows.append((title, *found, c["suggested"], c["joined_flagged"]))
    print_table(("", "Annotated breaks found", "Calls annotated as pseudo", "Intact flagged", "Frameshifted"), rows)
    print_table(("/pseudo", "Annotated breaks found", "Annotated as pseudo", "Of intact genes"), written_rows)
    print_table(("", "prfB", "Other programmed", "Suggestions", "Flagged as pseudogenes"), programmed_rows)


def measure_with_distant_proteins(shared):
    """None of these genomes is in the same genus as one that is scored."""
    names = "bsubtilis_168", "caulobacter_cb15", "paeruginosa_pao1", "saureus_502a", "synechocystis", "acholeplasma"
    with tempfile.TemporaryDirectory() as directory:
        path = write_proteins(shared, [f"prok/{name}" for name in names], Path(directory, "distant.faa"))
        measure_annotated(shared, proteins=path)


def measure_selenoproteins(shared):
    """The known proteins are those of the other genomes."""
    names, rows = ("prok/ecoli_k12", "pgap/carboxydothermus", "pgap/geobacter", "pgap/treponema_denticola"), []
    paths = {name: str(shared / "data" / f"{name}.gbk.gz") for name in names}
    for name in names:
        genes = [
            gene for gene in read_features(Path(paths[name])).select_kind("CDS") if "Sec" in gene.get("transl_except")
        ]
        for proteins in [], [paths[other] for other in names if other != name]:
            features = find_pseudogenes(load_genome(shared, name), proteins=join_paths(proteins))
            written = [feature for feature in features if not is_suggestion(feature)]
            recoded = [feature for feature in written if feature.get("transl_except")]
            suggested = [feature for feature in features if is_suggestion(feature) and feature.get("transl_except")]
            groups = recoded, suggested, [feature for feature in written if feature.is_pseudo]
            counts = (f"{count_covered(genes, group)} of {len(group)}" for group in groups)
            exact_count = len({gene.pieces for gene in genes} & {feature.pieces for feature in recoded})
            rows.append((name, bool(proteins), len(genes), *counts, exact_count))
    print_table(("", "Proteins", "Selenoproteins", "Among recoded", "Among suggested", "Among /pseudo", "Exact"), rows)


def measure_time(shared):
    for _ in range(2):  # The first round loads the kernels.
        genome = guiapp.load(shared / "data/prok/ecoli_k12.fna.gz")
        genes = get_registry()["genes"]
        genes.compute_features(genome, None, genes.resolve_settings({}))
        times = [time.process_time()]
        for confidence in (0.5, 0.4):
            find_pseudogenes(genome, pseudogene_confidence=confidence)
            times.append(time.process_time())
    print_table(("CPU seconds after the genes of E. coli", "Slider"), [np.diff(times).round(3).tolist()])


if __name__ == "__main__":
    shared_directory = make_parser(__doc__).parse_args().shared
    for measure in (
        measure_ecoli, measure_seeded_pgap, measure_annotated, measure_with_distant_proteins, measure_selenoproteins,
        measure_time,
    ):  # fmt: skip
        measure(shared_directory)
