"""Measures the protein search against blastp, the transferred names, and the gain in gene calls from homology.

With --fit, it prints the weights of `evidence/gene_support.py` instead. They are fitted on other genomes and other
phage clusters than those that are scored.
"""

import csv
import re
import resource
import shutil
import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import guiapp
from guiapp.evidence import gene_support
from guiapp.evidence.product_names import clean_product
from guiapp.evidence.protein_files import read_protein_files
from guiapp.evidence.protein_search import search_proteins
from guiapp.evidence.proteins import AMINO_ACIDS
from guiapp.formats.export import write_features
from guiapp.genes.grouped_finder import get_original_model
from guiapp.genes.prokaryote.blocks import get_block_index
from guiapp.genes.prokaryote.homology import search_candidates
from guiapp.genome.feature import get_stop_key
from guiapp.plugins.proteins import PROTEINS, get_known_proteins
from tests.benchmarks.harness import load_genome, load_scorer, make_parser, print_table

# Each genome with the relative whose proteins it is given.
FITTED_BACTERIA = {
    "prok/ecoli_k12": "prok/hinfluenzae",
    "prok/bsubtilis_168": "prok/saureus_502a",
    "prok/chlamydia": "pgap/chlamydia_caviae",
    "prok/borrelia_turicatae": "pgap/borreliella_afzelii",
    "prok/ehrlichia": "prok/rprowazekii",
    "prok/brucella_chr2": "prok/sinorhizobium_chr2",
    "prok/desulfurococcus": "prok/aeropyrum",
}
SCORED_BACTERIA = {
    "pgap/chlamydia_caviae": "prok/chlamydia",
    "pgap/borreliella_afzelii": "prok/borrelia_turicatae",
    "pgap/francisella": "prok/ecoli_k12",
    "pgap/neorickettsia": "prok/ehrlichia",
    "pgap/streptococcus_thermophilus": "prok/bsubtilis_168",
    "pgap/hepatoplasma": "pgap/mycoplasma_mycoides",
    "pgap/prochlorococcus_mit9313": "prok/synechocystis",
}
NAMED_BACTERIA = "prok/hinfluenzae", "pgap/francisella"  # Named after E. coli.
_GENERIC_WORDS = {"protein", "putative", "subunit", "family", "domain", "containing", "dependent", "binding", "type"}


def get_protein_path(shared, name, directory):
    if (path := shared / "data" / f"{name}.gbk.gz").exists():
        return path
    genome, path = load_genome(shared, name), directory / f"{Path(name).name}.faa"
    write_features(path, genome, genome.annotations[0].features)
    return path


def split_phages(shared):
    """Return two halves of the clusters, each as a mapping from a phage to the other members of its cluster."""
    clusters = defaultdict(list)
    with (shared / "data/phage/index.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            clusters[row["cluster"]].append(f"phage/{row['name']}")
    groups = [names for cluster, names in sorted(clusters.items()) if cluster and len(names) > 1]
    return [{name: sorted(set(names) - {name}) for names in groups[half::2] for name in names} for half in (0, 1)]


def iter_cases(shared, relatives, directory):
    """Yield the name, the annotated genome and the protein files of each entry of `relatives`."""
    for name, others in relatives.items():
        others = [others] if isinstance(others, str) else others
        yield name, load_genome(shared, name), [get_protein_path(shared, other, directory) for other in others]


def measure_search(shared, directory):
    queries, subjects = (read_protein_files([shared / f"data/prok/{n}.gbk.gz"]) for n in ("hinfluenzae", "ecoli_k12"))
    search_proteins(*[queries.sequences.split(1000)[0][1]] * 2)  # Loads the kernels.
    start_time = time.process_time()
    hits = search_proteins(queries.sequences, subjects.sequences)
    seconds = time.process_time() - start_time
    matched = set(hits.query[(hits.evalue < 1e-9) & (hits.query_coverage >= 0.8)].tolist())
    rows = [("Framescope", len(matched), "", f"{seconds:.1f}")]
    if shutil.which("blastp"):
        expected, seconds = run_blastp(queries.sequences, subjects.sequences, directory)
        rows.append(("blastp", len(expected), f"{len(matched & expected) / len(expected):.1%}", f"{seconds:.1f}"))
    print_table(("Program", "H. influenzae proteins matched", "Of these, also by Framescope", "CPU seconds"), rows)


def run_blastp(queries, subjects, directory):
    """Return the indices of the queries that have a hit over 80% of their length, and the CPU time."""
    for name, sequences in {"queries": queries, "subjects": subjects}.items():
        texts = "".join(f"{AMINO_ACIDS} "[code] for code in sequences.residues).split()
        (directory / name).write_text("".join(f">p{index}\n{text}\n" for index, text in enumerate(texts)))
    options = {"cwd": directory, "check": True, "capture_output": True, "text": True}
    subprocess.run(["makeblastdb", "-in", "subjects", "-dbtype", "prot"], **options)
    start_time = resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    arguments = "-query", "queries", "-db", "subjects", "-evalue", "1e-9", "-outfmt", "6 qseqid qstart qend qlen"
    rows = map(str.split, subprocess.run(["blastp", *arguments], **options).stdout.splitlines())
    matched = {int(name[1:]) for name, start, end, size in rows if (int(end) - int(start) + 1) / int(size) >= 0.8}
    return matched, resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - start_time


def measure_names(shared, directory):
    """Compare with the genome's own names, which differ in wording and are not always right."""

    def list_words(product):
        return {word[:6] for word in re.findall(r"[a-z]{3,}|[a-z]\d+", product.lower()) if word not in _GENERIC_WORDS}

    def list_ec_numbers(cds):
        return {value for key, value in cds.qualifiers if key == "EC_number" and "-" not in value}

    rows = []
    for name in NAMED_BACTERIA:
        genome, counts = guiapp.load(shared / "data" / f"{name}.gbk.gz"), defaultdict(list)
        references = {get_stop_key(cds): cds for cds in genome.annotations[0].features.select_kind("CDS")}
        genes = guiapp.find_genes(genome, proteins=shared / "data/prok/ecoli_k12.gbk.gz")
        for gene in (gene for gene in genes if get_stop_key(gene) in references):
            reference, product = references[get_stop_key(gene)], gene.get("product")
            # H. influenzae states its symbols in brackets after the product.
            symbol = reference.get("gene") or "".join(re.findall(r"\(([a-z]{3}[A-Z]?)\)$", reference.get("product")))
            if symbol and gene.get("gene"):
                counts["symbol"].append(symbol.lower() == gene.get("gene").lower())
            if list_ec_numbers(reference) and list_ec_numbers(gene):
                counts["EC"].append(bool(list_ec_numbers(reference) & list_ec_numbers(gene)))
            if product and clean_product(reference.get("product"))[0]:
                words, expected = (list_words(f"{cds.get('product')} {cds.get('gene')}") for cds in (gene, reference))
                counts["putative" if product.startswith("putative") else "product"].append(bool(words & expected))
        rates = (counts[key] for key in ("symbol", "EC", "product", "putative"))
        named_count = sum(bool(gene.get("product")) for gene in genes)
        rows.append((name, f"{named_count} of {len(genes)}", *(f"{sum(r)} of {len(r)}" for r in rates)))
    print_table(("Genome", "Named", "Same symbol", "Same EC", "Products share a word", "Putative ones do"), rows)


def measure_gain(shared, directory):
    scorer, rows = load_scorer(shared), []
    for title, relatives in {"Bacteria": SCORED_BACTERIA, "Phages": split_phages(shared)[1]}.items():
        totals = Counter()
        for name, genome, paths in iter_cases(shared, relatives, directory):
            scores = []
            for proteins in ([], paths):
                write_features(directory / "genes.gff3", genome, guiapp.find_genes(genome, proteins=proteins))
                result = scorer.score(shared / "data" / f"{name}.gff3.gz", directory / "genes.gff3")
                scores += [result["stop_f1"], result["exact_f1"]]
            totals.update(dict(enumerate(scores)))
            rows.append((name, *scores))
        rows.append((f"{title}, mean", *(f"{total / len(relatives):.2f}" for total in totals.values())))
    print_table(("Genome", "Stop F1", "Exact F1", "Stop F1 with proteins", "Exact F1 with proteins"), rows)


def fit_weights(shared, directory):
    """Fit the weights as additions to the finder's own log-odds, by maximum likelihood with a weak ridge."""
    gene_parts, start_parts = [], []
    for _, genome, paths in iter_cases(shared, FITTED_BACTERIA | split_phages(shared)[0], directory):
        known, finder, index = (
            get_known_proteins({"proteins": PROTEINS.check(paths)}),
            get_original_model(guiapp.train(genome)),
            get_block_index(genome),
        )
        references = {get_stop_key(cds): cds for cds in genome.annotations[0].features.select_kind("CDS")}
        pseudogenes = guiapp.Features.from_features(cds for cds in references.values() if cds.is_pseudo)
        for code, _, genes in (part for block in range(len(index)) for part in finder.get_block_scores(genome, block)):
            genes = genes.take(genes.is_in_core)
            hits, orfs, offsets = search_candidates(genome, genes, code, known)
            gene_terms = gene_support.compute_gene_terms(hits, len(genes))
            start_terms = gene_support.compute_start_terms(hits, orfs, offsets)
            for orf in np.unique(hits.query):
                members = genes.take(orfs == orf)
                seqid, start, end = index.names[members.sequence_index[0]], members.start[0], members.end[0]
                if len(pseudogenes.find_overlapping(seqid, start, end)):
                    continue
                reference = references.get((seqid, members.strand[0], start if members.strand[0] < 0 else end))
                gene_parts.append(
                    build_choice(
                        [0, members.log_odds[0]], np.outer([0, 1], gene_terms[orf]), [not reference, bool(reference)]
                    )
                )
                if reference and (is_start := members.high - members.low == reference.size).any():
                    start_parts.append(
                        build_choice(np.log(members.start_probability), start_terms[orfs == orf], is_start)
                    )
    print(f"_GENE_WEIGHTS = np.array({fit_choices(gene_parts).round(2).tolist()})")
    # Only the order of starts matters, so the scale of the finder's scores is free. Otherwise its overconfidence
    # would be charged to the terms that agree with it.
    *weights, scale = fit_choices([(0 * p, np.column_stack([terms, p]), labels) for p, terms, labels in start_parts])
    print(f"_START_WEIGHTS = np.array({(weights / scale).round(2).tolist()})")


def build_choice(priors, terms, is_chosen):
    return np.array(priors, float), terms, np.array(is_chosen, float)


def fit_choices(choices):
    """Fit a conditional logit model by Newton's method. Each choice holds log priors, terms and a one-hot label."""
    weights = np.zeros(choices[0][1].shape[1])
    for _ in range(12):
        gradient, hessian = -weights, np.eye(len(weights))
        for priors, terms, labels in choices:
            probabilities = np.exp((scores := priors + terms @ weights) - np.logaddexp.reduce(scores))
            centred = terms - probabilities @ terms
            gradient, hessian = gradient + labels @ centred, hessian + centred.T * probabilities @ centred
        weights = weights + 0.7 * np.linalg.solve(hessian, gradient)
    return weights


def main():
    parser, steps = make_parser(__doc__), {"search": measure_search, "names": measure_names, "gain": measure_gain}
    parser.add_argument("--only", choices=steps, help="run one measurement")
    parser.add_argument("--fit", action="store_true", help="print the weights of the support from homology")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory:
        for step in [fit_weights] if options.fit else [steps[options.only]] if options.only else steps.values():
            step(options.shared, Path(directory))


if __name__ == "__main__":
    main()
