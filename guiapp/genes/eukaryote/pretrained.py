"""The models that were fitted on annotated genomes."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.eukaryote.arc_network import Networks
from guiapp.genes.eukaryote.concatenated_genome import get_concatenated_genome
from guiapp.genes.eukaryote.lattice import find_likely_exons
from guiapp.genes.eukaryote.mea_decoding import decode_gene_structures
from guiapp.genes.eukaryote.model import Model
from guiapp.genes.eukaryote.region import Region
from guiapp.genes.eukaryote.strand import build_strands
from guiapp.genome.bases import AMBIGUOUS
from guiapp.genome.genetic_code import get_genetic_code
from guiapp.genome.genome import Genome
from guiapp.runtime.files import get_resource_path

MODELS_FILE, NETWORKS_FILE = "eukaryote_models.npz", "eukaryote_networks.npz"
VERTEBRATE, GENERAL = "vertebrate", "general"


@cache
def load_models() -> Mapping[str, Model]:
    """Return the Markov models by name: one for each of several species, and a general one."""
    with np.load(get_resource_path(MODELS_FILE)) as arrays:
        names = dict.fromkeys(key.partition("/")[0] for key in arrays)
        return {name: Model.from_arrays(arrays, f"{name}/") for name in names}


@cache
def load_networks() -> Networks:
    return Networks.from_resource(NETWORKS_FILE)


def measure_intron_density(genome: Genome, code: int) -> float:
    """Return the introns per base in a sample, counting those between high-confidence exons of the general model."""
    model = load_models()[GENERAL].with_code(get_genetic_code(code))
    contigs, intron_count, base_count = get_concatenated_genome(genome), 0, 0
    for interval in contigs.sample_intervals(400_000, max_length=50_000):
        strands = build_strands(*contigs.read_bases(*interval), soft_masked=False)
        exons = find_likely_exons(Region(strands), model)[0]
        chain = decode_gene_structures(exons, strands[0].gap_starts, PredictionOptions())
        is_confident, is_intron = chain["posterior"] > 0.8, np.diff(chain["gene"]) == 0
        intron_count += int(np.count_nonzero(is_confident[1:] & is_confident[:-1] & is_intron))
        base_count += int(np.count_nonzero(strands[0].codes < AMBIGUOUS))
    return intron_count / max(base_count, 1)
