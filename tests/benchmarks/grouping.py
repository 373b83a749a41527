"""How often each sequence gets the right finder and genetic code, in fragments and in mixed files.

Each input is classified by a network that was fitted without its species and their relatives, and by a sketch of
plant organelles that was built without its genome.
"""

import tempfile
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np

import guiapp
from guiapp.formats.export import write_features
from guiapp.genes.grouping.groups import group_sequences
from guiapp.genes.grouping.plant_sketch import load_sketches
from guiapp.genes.pretraining import organelle_sketch
from guiapp.genes.pretraining.eukaryote import load_annotated_genome
from guiapp.genes.pretraining.organism import fit_classifier, iter_fragments
from guiapp.genome.bases import reverse_complement
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from tests.benchmarks.fragments import load_sources
from tests.benchmarks.harness import load_scorer, print_table, run_parts

SEED = 2  # Not that of the training fragments.
FRAGMENT_COUNTS = {"eukaryote": 40, "prokaryote": 20, "phage": 4, "organelle": 20}


@cache
def get_classifier(shared, held_out_fold):
    return fit_classifier(source for source in load_sources(shared) if source.fold != held_out_fold)


def get_sketches(shared, held_out_name):
    """Only one plant mitochondrion is annotated, so its held-out sketch has no mitochondrial k-mers."""
    is_source = any(source.endswith(held_out_name) for source in organelle_sketch.SOURCES)
    return organelle_sketch.build_sketches(shared / "data", [held_out_name]) if is_source else load_sketches()


@contextmanager
def hold_out_species(shared, name):
    fold = next(source.fold for source in load_sources(shared) if source.name == name)
    network = get_classifier(shared, fold)
    with (
        patch("guiapp.genes.grouping.organism_classifier.load_network", return_value=network),
        patch("guiapp.genes.grouping.plant_sketch.load_sketches", return_value=get_sketches(shared, name)),
    ):
        yield


def find_path(shared, name, suffix="fna.gz"):
    return next((shared / "data").glob(f"*/{name}.{suffix}"))


def load_sequences(shared, name, **changes):
    return [replace(sequence, **changes) for sequence in guiapp.load(find_path(shared, name)).sequences.values()]


def classify_main_group(genome):
    return group_sequences(genome)[0].classification


def measure_fragments(shared):
    counts, errors = Counter(), Counter()
    for source in load_sources(shared):
        with hold_out_species(shared, source.name):
            fragment_count = FRAGMENT_COUNTS[source.category] * (5 if source.name == "scerevisiae" else 1)
            for fragment in iter_fragments(source, fragment_count, SEED):
                result = classify_main_group(fragment)
                is_wrong_code = (
                    get_genetic_code(result.code.number).amino_acids != get_genetic_code(source.code).amino_acids
                )
                rows = ["all", source.category, *[f"{source.category}, over 20 kb"] * (fragment.length > 20_000)]
                rows += ["yeast, over 20 kb"] * (source.name == "scerevisiae" and fragment.length > 20_000)
                for row in rows:
                    counts.update({(row, "all"): 1, (row, "code"): is_wrong_code})
                    counts[row, "eukaryote"] += result.organism == "eukaryote"
                errors[source.name, result.code.number] += is_wrong_code
            whole = Genome.from_sequences(
                *(Sequence(str(index), bases) for index, bases in enumerate(source.sequences))
            )
            groups = group_sequences(whole)
            row = f"whole {source.category} genomes"
            counts[row, "all"] += 1
            counts[row, "eukaryote"] += groups[0].classification.organism == "eukaryote"
            counts[row, "code"] += any(
                get_genetic_code(group.classification.code.number).amino_acids
                != get_genetic_code(source.code).amino_acids
                for group in groups
            )
            if len(groups) > 1:
                print(f"{source.name} forms {len(groups)} groups.")
    print_table(
        ["5-230 kb fragments", "count", "wrong proteins, %", "eukaryote finder, %"],
        [
            [row, total, *(f"{100 * counts[row, key] / total:.1f}" for key in ("code", "eukaryote"))]
            for row in sorted({row for row, _ in counts})
            for total in [counts[row, "all"]]
        ],
    )
    print("Wrong codes:", ", ".join(f"{name} as {code}: {count}" for (name, code), count in (+errors).items()), "\n")


def score_genes(shared, name, genome, genes):
    """Stop and exact F1 on the sequences of the benchmark genome `name` that `genome` holds."""
    with tempfile.TemporaryDirectory() as directory:
        path, names = Path(directory, "genes.gff3"), guiapp.load(find_path(shared, name)).sequences
        write_features(path, genome, genes.take(genes.seqid.is_in(*names)))
        scores = load_scorer(shared).score(find_path(shared, name, "gff3.gz"), path)
    return f"{scores['stop_f1']:.1f} / {scores['exact_f1']:.1f}"


def describe_groups(genome):
    return "; ".join(
        f"{', '.join(names[:2])}{' ...' * (len(names) > 2)}: {result.kind}, code {result.code.number}"
        for names, result in group_sequences(genome)
    )


def split_sequences(sequences, length):
    return [
        Sequence(f"{sequence.name}_{start}", sequence.get_bases(start, min(start + length, sequence.length)))
        for sequence in sequences
        for start in range(0, sequence.length, length)
    ]


def measure_mixtures(shared):
    def load(name, **changes):
        return load_sequences(shared, name, **changes)

    organelles = [
        *load("human_mito", genetic_code=2, description=""),
        *load("mito_athaliana", genetic_code=1),
        *load("chloroplast_athaliana", genetic_code=11, description=""),
    ]
    code_4_contig = Sequence("contig", load("mgenitalium")[0].get_bases(100_000, 130_000), genetic_code=4)
    inputs = {
        "yeast chrI": ("scerevisiae", load("scerevisiae")[:1]),
        **{name: (name, load(name, description="")) for name in ("human_mito", "mito_zebrafish", "mito_celegans")},
        "Ehrlichia, [gcode=4] contig": ("ehrlichia", [*load("ehrlichia"), code_4_contig]),
        "Ehrlichia, the contig untitled": (
            "ehrlichia",
            [*load("ehrlichia"), replace(code_4_contig, genetic_code=None)],
        ),
        "Arabidopsis, organelles with codes": ("athaliana_1pct", [*load("athaliana_1pct"), *organelles]),
        "Arabidopsis, untitled organelles": (
            "athaliana_1pct",
            [*load("athaliana_1pct"), *(replace(sequence, genetic_code=None) for sequence in organelles)],
        ),
        "yeast, S. thermophilus": ("scerevisiae", [*load("scerevisiae"), *load("streptococcus_thermophilus")]),
    }
    rows = []
    for title, (name, sequences) in inputs.items():
        with hold_out_species(shared, name):
            rows.append([title, describe_groups(Genome.from_sequences(*sequences))])
    with hold_out_species(shared, "mgenitalium"):
        fragments = split_sequences(load("mgenitalium"), 5000)
        codes = Counter(classify_main_group(Genome.from_sequences(fragment)).code.number for fragment in fragments)
        rows.append(["M. genitalium, each 5 kb alone", ", ".join(f"code {code}: {n}" for code, n in codes.items())])
    print_table(["input", "groups"], rows)

    rows = []
    for names in (("spombe", "ecoli_k12"), ("mtuberculosis_h37rv", "saureus_502a")):
        with hold_out_species(shared, names[0]):
            mixed = Genome.from_sequences(*(sequence for name in names for sequence in load(name)))
            genes = guiapp.find_genes(mixed)
            for name in names:
                alone = Genome.from_sequences(*load(name))
                scores = score_genes(shared, name, alone, guiapp.find_genes(alone))
                rows.append([f"{name}, of {' + '.join(names)}", scores, score_genes(shared, name, mixed, genes)])
            contigs = Genome.from_sequences(*split_sequences(mixed.sequences.values(), 20_000))
            sizes = (f"{len(members)} {result.kind}" for members, result in group_sequences(contigs))
            true_sizes = (str(len(split_sequences(load(name), 20_000))) for name in names)
            rows.append([f"the same as {' + '.join(true_sizes)} contigs of 20 kb", "", " + ".join(sizes)])
    print_table(["stop / exact F1", "alone", "in the mixture"], rows)

    first, *others = load("athaliana_1pct")
    results = [
        list(guiapp.find_genes(Genome.from_sequences(replace(first, source=convert(first.get_bases())), *others)))
        for convert in (bytes.upper, bytes.lower)
    ]
    print(f"One lower-case chromosome gives {'the same' if results[0] == results[1] else 'OTHER'} genes.\n")


def build_transcripts(genome, genes, has_utrs, is_stranded):
    """Return the sequences and each one's CDS. UTRs are the flanking DNA, as the annotations list none."""
    random, sequences, expected = np.random.default_rng(SEED), [], {}
    for gene in genes.deduplicate():
        chromosome, name = genome[gene.seqid], f"t{len(sequences)}"
        leader_length, trailer_length = (int(random.integers(20, limit)) * has_utrs for limit in (200, 400))
        left_length, right_length = (leader_length, trailer_length)[:: gene.strand]
        flanks = (
            chromosome.get_bases(gene.start - left_length, gene.start),
            chromosome.get_bases(gene.end, gene.end + right_length),
        )
        leader, trailer = flanks if gene.strand > 0 else map(reverse_complement, flanks[::-1])
        expected[name] = gene.get_bases(chromosome).upper()
        bases = leader + expected[name] + trailer
        sequences.append(Sequence(name, bases if is_stranded or random.random() < 0.5 else reverse_complement(bases)))
    return Genome.from_sequences(*sequences), expected


def measure_transcripts(shared):
    rows = []
    for name in ("spombe", "athaliana_1pct", "human_chrX_70mb", "pfalciparum_chr1_2", "ecoli_k12", "mgenitalium"):
        if find_path(shared, name).parent.name == "euk":
            genome, genes = load_annotated_genome(shared / "data", name)
            forms = {"CDS": (False, True), "mRNA": (True, True), "mRNA, unstranded": (True, False)}
        else:
            genome = guiapp.load(find_path(shared, name), find_path(shared, name, "gff3.gz"))
            genes, forms = genome.annotations[0].features.select_kind("CDS"), {"CDS": (False, True)}
        for form, options in forms.items():
            transcripts, expected = build_transcripts(genome, genes, *options)
            called, result = guiapp.find_genes(transcripts), classify_main_group(transcripts)
            exact_count = sum(
                gene.get_bases(transcripts[gene.seqid]).upper() == expected[gene.seqid] for gene in called
            )
            max_count = max(called.seqid.count_rows().values())
            figures = f"{100 * exact_count / len(expected):.1f}", f"{100 * len(called) / len(expected):.1f}"
            rows.append([f"{name} {form}", f"{result.kind}, code {result.code.number}", *figures, max_count])
    print_table(["input", "taken for", "exact, %", "with an ORF, %", "most ORFs on one"], rows)

    false_counts = Counter()
    for source in load_sources(shared):
        if source.category != "phage":
            sequences = [Sequence(str(index), bases[:300_000]) for index, bases in enumerate(source.sequences)]
            for length in (300, 600, 1000, 2000, 4000, None):
                contigs = split_sequences(sequences[:20], length) if length else sequences
                is_false = classify_main_group(Genome.from_sequences(*contigs)).kind == "transcripts"
                false_counts.update({"all": 1, f"{source.name} in {length} bp": is_false})
    total = false_counts.pop("all")
    print(f"Of {total} genomes in contigs, taken for transcripts: {', '.join(+false_counts) or 'none'}.")


def main():
    parts = {"fragments": measure_fragments, "mixtures": measure_mixtures, "transcripts": measure_transcripts}
    run_parts(__doc__, parts)


if __name__ == "__main__":
    main()
