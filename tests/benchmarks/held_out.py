"""Replaces the eukaryote finder's pretrained models with those fitted without one species."""

import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from unittest import mock

import numpy as np

from guiapp.genes.eukaryote import pretrained
from guiapp.genes.eukaryote.arc_network import Networks
from guiapp.genes.pretraining.eukaryote import GENERAL_SOURCES, SPECIES_SOURCES, fit_general_model
from guiapp.genes.pretraining.eukaryote_examples import iter_evidence_examples, iter_sequence_examples
from guiapp.genes.pretraining.eukaryote_networks import fit_networks

# Each fold's networks are fitted on the other species. No network is fitted on Trypanosoma or on the human test loci.
FOLDS = {
    "A": ("Drosophila", "Plasmodium"),
    "B": ("Arabidopsis", "sawfly", "budding yeast"),
    "C": ("kiwifruit", "Dictyostelium", "fission yeast", "Caenorhabditis"),
}


@contextmanager
def parse_options(parser):
    """Yield the parsed options, with `folds` as a temporary directory unless one is given."""
    parser.add_argument("--folds", type=Path, help="a directory that keeps the held-out networks between runs")
    with tempfile.TemporaryDirectory() as directory:
        parser.set_defaults(folds=Path(directory))
        yield parser.parse_args()


@contextmanager
def hold_out_species(data_directory, source, fold_directory):
    """Leave out the species of `source`. The folds' networks are kept in `fold_directory`, as each takes minutes."""
    source = source.removesuffix("_200genes")  # Loci of another source.
    species = next((name for name, sources in SPECIES_SOURCES.items() if source in sources), None)
    models = {name: model for name, model in pretrained.load_models().items() if name != species}
    if excluded := tuple(name for name in SPECIES_SOURCES.get(species, ()) if name in GENERAL_SOURCES):
        models[pretrained.GENERAL] = _fit_general_model(data_directory, excluded)
    fold = next((name for name, members in FOLDS.items() if species in members), None)
    networks = _get_fold_networks(data_directory, fold, fold_directory) if fold else pretrained.load_networks()
    with mock.patch.multiple(pretrained, load_models=lambda: models, load_networks=lambda: networks):
        yield


_fit_general_model = cache(fit_general_model)


@cache
def _list_examples(data_directory):
    return list(iter_sequence_examples(data_directory)), list(iter_evidence_examples(data_directory))


def _get_fold_networks(data_directory, fold, fold_directory):
    path = fold_directory / f"{fold}.npz"
    if not path.exists():
        parts = ([s for s in sets if s.species not in FOLDS[fold]] for sets in _list_examples(data_directory))
        np.savez(path, **fit_networks(*parts).to_arrays())
    with np.load(path) as arrays:
        return Networks.from_arrays(arrays)
