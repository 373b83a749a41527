"""Fits the classifier that distinguishes eukaryote DNA from prokaryote DNA, on random genome fragments."""

import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from guiapp.formats.loading.load import load
from guiapp.genes.common.network import Network
from guiapp.genes.grouping.organism_classifier import measure_statistics
from guiapp.genes.pretraining.network_fitting import Examples, Hyperparameters, fit_network
from guiapp.genes.prokaryote.codes import detect_code
from guiapp.genes.prokaryote.model import load_pretrained_weights
from guiapp.genome.genome import Genome
from guiapp.genome.sequence import Sequence
from guiapp.runtime.arrays import Array
from guiapp.runtime.errors import InputError

NETWORK = Hyperparameters(unit_count=12, batch_size=256, step_count=800, weight_decay=0.001)
FRAGMENT_COUNTS = {"eukaryote": 120, "prokaryote": 50, "phage": 6, "organelle": 50}  # Per genome.
_SPECIES_WEIGHTS = {"eukaryote": 1.0, "prokaryote": 0.4, "phage": 0.06, "organelle": 1.0}
_SEED = 1


@dataclass(frozen=True, eq=False)
class SourceGenome:
    name: str
    category: str  # A key of FRAGMENT_COUNTS.
    sequences: list[bytes]

    @property
    def species(self) -> str:
        """Some eukaryotes have several files, whose names share a prefix."""
        return self.name.split("_")[0] if self.category == "eukaryote" else self.name


def build_arrays(data_directory: Path) -> dict[str, Array]:
    """Return the contents of the classifier file."""
    return fit_classifier(load_sources(data_directory)).to_arrays()


def load_sources(data_directory: Path) -> list[SourceGenome]:
    """Load every `*/*.fna.gz`. The subdirectory and the file name determine the category."""
    sources = []
    for path in sorted(data_directory.glob("*/*.fna.gz")):
        name, subdirectory = path.name.removesuffix(".fna.gz"), path.parent.name
        if name == "phage2_two_codes":
            continue
        if subdirectory == "euk":
            category = "eukaryote"
        elif subdirectory == "organelle" or name in ("human_mito", "chloroplast_athaliana"):
            category = "organelle"
        elif subdirectory in ("phage", "small") and not name.startswith("plasmid_"):
            category = "phage"  # Includes one other virus.
        else:
            category = "prokaryote"
        sequences = [sequence.get_bases() for sequence in load(path).sequences.values()]
        sources.append(SourceGenome(name, category, sequences))
    if not sources:
        raise InputError(f"No subdirectory of {data_directory} contains a *.fna.gz file. Check the directory.")
    return sources


def iter_fragments(
    source: SourceGenome, count: int, seed: int, min_length: int = 5000, max_length: int = 230_000
) -> Iterator[Genome]:
    """Yield untitled, linear genomes of one fragment each, with log-uniform lengths. Assembly gaps are avoided."""
    random = np.random.default_rng([seed, zlib.crc32(source.name.encode())])
    lengths = np.array(list(map(len, source.sequences)))
    if lengths.max() < min_length:
        return
    for _ in range(count):
        length = int(np.exp(random.uniform(np.log(min_length), np.log(min(max_length, lengths.max())))))
        start_counts = np.maximum(lengths - length + 1, 0)
        for _ in range(20):
            index = random.choice(len(lengths), p=start_counts / start_counts.sum())
            start = random.integers(start_counts[index])
            bases = source.sequences[index][start : start + length]
            if bases.upper().count(b"N") < length / 2:
                break
        yield Genome.from_sequences(Sequence("fragment", bases))


def fit_classifier(sources: Iterable[SourceGenome]) -> Network:
    """Mitochondria are excluded, because their marker proteins identify them."""
    rows = [(source, row) for source in sources if "mito" not in source.name for row in _measure_fragments(source)]
    row_counts = Counter(source.species for source, _ in rows)
    examples = Examples(
        inputs=np.array([list(row.values()) for _, row in rows], np.float32),
        labels=np.array([source.category == "eukaryote" for source, _ in rows]),
        group_sizes=np.ones(len(rows), int),
        group_weights=np.array([_SPECIES_WEIGHTS[source.category] / row_counts[source.species] for source, _ in rows]),
    )
    return fit_network(list(rows[0][1]), [examples], NETWORK)


@cache
def _measure_fragments(source: SourceGenome) -> list[dict[str, float]]:
    tables = load_pretrained_weights().profile.generic.coding
    fragments = iter_fragments(source, FRAGMENT_COUNTS[source.category], _SEED, min_length=2000)
    return [measure_statistics(detect_code(fragment, tables)) for fragment in fragments]
