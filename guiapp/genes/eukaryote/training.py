"""Trains a finder on a genome or on its annotation, in the genetic code that suits it."""

from dataclasses import replace
from functools import partial

import numpy as np

from guiapp.genes.common.code_choice import CodeChoice, choose_code
from guiapp.genes.common.finder import DEFAULT_INPUTS, SplicedInputs
from guiapp.genes.eukaryote import learning, pretrained
from guiapp.genes.eukaryote.concatenated_genome import get_concatenated_genome
from guiapp.genes.eukaryote.conversion import to_exon_chain
from guiapp.genes.eukaryote.finder import SplicedFinder
from guiapp.genes.eukaryote.fitting import estimate_model
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.network_inputs import ScoredRegion, Sites
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.region_reader import BASES_ONLY, RegionReader, is_soft_masked
from guiapp.genes.eukaryote.sample import Sample
from guiapp.genes.eukaryote.self_training import MIN_TRAINING_BASES, SAMPLE_BASES, train_model
from guiapp.genes.eukaryote.site_network import SiteNetwork
from guiapp.genes.eukaryote.sites import STOP
from guiapp.genes.eukaryote.strand import build_strands, compute_gc_bin_edges
from guiapp.genes.eukaryote.training_counts import count_annotation
from guiapp.genome.features import Features
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.runtime.errors import InputError
from guiapp.runtime.jobs import parallel_map, report_progress

_MIN_ANNOTATED_GENES = 50
_MAX_ANNOTATED_BASES = 100_000_000  # No more of an annotated genome is read.
ADAPTATION_BASES = 3_000_000
_CILIATE_CODE = 6
_CODE_SAMPLE_BASES = 600_000


def train(
    genome: Genome, code: CodeChoice | int | None = None, inputs: SplicedInputs = DEFAULT_INPUTS
) -> SplicedFinder:
    """Without `code`, use the genetic code that the genome's file states, else that of `detect_nuclear_code`."""
    detect = partial(genome.cache.get, "nuclear code", partial(detect_nuclear_code, genome))
    choice, reader = choose_code(genome, code, detect), RegionReader(genome, inputs)

    def build_finder() -> SplicedFinder:
        sample = Sample.from_reader(reader, SAMPLE_BASES)
        models = pretrained.load_models()
        model, summary, is_trained = train_model(genome, sample, models, get_genetic_code(choice.number))
        network = _adapt_site_network(model, sample) if is_trained else pretrained.load_networks().sites
        return SplicedFinder(summary, model, network, inputs)

    finder = genome.cache.get(("spliced finder", choice.number, inputs), build_finder)
    return replace(finder, summary=f"{finder.summary}. {choice.describe()}")


def train_on_annotation(
    genome: Genome, features: Features, code: CodeChoice | int | None = None, inputs: SplicedInputs = DEFAULT_INPUTS
) -> SplicedFinder:
    """Train on the CDS features, with one isoform per gene. Sequences without a CDS are not read."""
    choice = choose_code(genome, code, lambda: CodeChoice.from_nuclear_detection(1))
    genetic_code = get_genetic_code(choice.number)
    contigs, genes = get_concatenated_genome(genome), features.select_kind("CDS")
    chain = to_exon_chain(genes.take(np.array([not gene.get("pseudo") for gene in genes], bool)), contigs)
    annotated = np.unique(contigs.locate_positions(chain["start"]))
    intervals = [
        (start, end)
        for start, end in contigs.sample_intervals(_MAX_ANNOTATED_BASES)
        if np.any((contigs.starts[annotated] < end) & (contigs.ends[annotated] > start))
    ]
    gene_count = 0
    if intervals:
        regions = (contigs.read_bases(*interval) for interval in intervals[:30])
        edges = compute_gc_bin_edges([build_strands(*region, soft_masked=False)[0] for region in regions])
        counts = count_annotation(contigs, chain, intervals, genetic_code, edges, is_soft_masked(genome))
        gene_count = len(counts.sites[STOP])
    if gene_count < _MIN_ANNOTATED_GENES:
        raise InputError(
            f"Only {gene_count} annotated genes end in a stop codon of genetic code {genetic_code.number}, and "
            f"training needs {_MIN_ANNOTATED_GENES}. Check the code, or train without the annotation."
        )
    model = estimate_model(counts, chain, contigs.starts, genetic_code, edges)
    summary = f"Eukaryote model trained on {gene_count:,} genes annotated in {genome.name}"
    network = _adapt_site_network(model, Sample.from_reader(RegionReader(genome, inputs), ADAPTATION_BASES))
    return SplicedFinder(f"{summary}. {choice.describe()}", model, network, inputs)


def detect_nuclear_code(genome: Genome) -> CodeChoice:
    """Return code 1, or the ciliate code if much DNA is in long periodic ORFs only when TAA and TAG are sense."""
    if genome.length >= MIN_TRAINING_BASES:
        sample = Sample.from_reader(RegionReader(genome, BASES_ONLY), _CODE_SAMPLE_BASES)
        codes = map(get_genetic_code, (1, _CILIATE_CODE))
        standard, ciliate = (
            learning.build_seed_training_set(sample, code, _CODE_SAMPLE_BASES).coding_fraction for code in codes
        )
        if ciliate > max(2.5 * standard, 0.3):
            return CodeChoice.from_nuclear_detection(_CILIATE_CODE)
    return CodeChoice.from_nuclear_detection(1)


def _adapt_site_network(model: Model, sample: Sample) -> SiteNetwork:
    def collect_sites(region: Region) -> Sites:
        report_progress(learning.TASK)
        return ScoredRegion.from_region(region, model).collect_sites().select_plausible()

    sites = Sites.concatenate(parallel_map(collect_sites, sample.take_regions(ADAPTATION_BASES)))
    return pretrained.load_networks().sites.adapt(*sites)
