"""The cross-validation folds of the annotated prokaryotes and phages, and the weights fitted without each fold."""

from dataclasses import replace
from functools import cache

from guiapp.genes.pretraining.prokaryote import fit_weights
from guiapp.genes.pretraining.prokaryote_data import CLADES, list_phages, load_reference
from guiapp.runtime.lru_cache import LruCache

FOLDS = (*CLADES[:3], CLADES[13]), (*CLADES[3:6], *CLADES[14:]), CLADES[6:9], CLADES[9:13]
UNFITTED = "chlamydia", "chlamydia_caviae"  # The bundled example and its relative.
# No fit uses these either. Each has the cluster of its relatives in phage/, such as HK97 and T3.
SMALL = {"lambda": 90, "t7": 33, "phix174": None, "plasmid_ppcp1": None}


def get_reference(shared, name):
    return load_reference(shared / "data", name, "small") if name in SMALL else load_reference(shared / "data", name)


def get_cluster_fold(cluster):
    """Plasmids have no cluster, and share fold 0."""
    return (cluster or 0) % len(FOLDS)


@cache
def get_held_out_weights(shared, fold):
    """Return weights that were fitted without the prokaryotes and phages of `fold`."""
    phages = [phage for phage in list_phages(shared / "data") if get_cluster_fold(phage.cluster) != fold]
    return fit_weights(shared / "data", [clade for clade in CLADES if clade not in FOLDS[fold]], phages)


def copy_uncached_genome(reference):
    return replace(reference.genome, cache=LruCache())
