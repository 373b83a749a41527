"""Build the pretrained models. The organism classifier is fitted with the prokaryote weights in resources/."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from guiapp.genes.eukaryote import pretrained
from guiapp.genes.grouping import organism_classifier, plant_sketch
from guiapp.genes.pretraining import (
    eukaryote,
    eukaryote_networks,
    organelle_sketch,
    organism,
    prokaryote,
    pseudogenes,
    rna,
)
from guiapp.genes.prokaryote.model import WEIGHTS_FILE
from guiapp.genes.pseudogenes import breaks
from guiapp.genes.rna.model import MODEL_FILE
from guiapp.runtime.errors import InputError
from guiapp.runtime.files import get_resource_path, write_atomically

# Built in this order, because each network is fitted to the output of earlier models.
_BUILDERS = {
    "prokaryote": (WEIGHTS_FILE, prokaryote.build_arrays),
    "organelle": (plant_sketch.SKETCH_FILE, organelle_sketch.build_arrays),
    "eukaryote": (pretrained.MODELS_FILE, eukaryote.build_arrays),
    "eukaryote-networks": (pretrained.NETWORKS_FILE, eukaryote_networks.build_arrays),
    "organism": (organism_classifier.WEIGHTS_FILE, organism.build_arrays),
    "rna": (MODEL_FILE, rna.build_arrays),
    "pseudogenes": (breaks.WEIGHTS_FILE, pseudogenes.build_arrays),
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path, help="contains prok/, starts/, euk/ and other genome sets")
    parser.add_argument("models", nargs="*", choices=_BUILDERS, help="the models to build (default: all)")
    parser.add_argument(
        "-o", "--output-directory", type=Path, default=get_resource_path(""), help="default: resources/"
    )
    options = parser.parse_intermixed_args(arguments)
    for directory in (options.data_directory, options.output_directory):
        if not directory.is_dir():
            parser.error(f"{directory} is not a directory")
    for name, (file_name, build_arrays) in _BUILDERS.items():
        if name in (options.models or _BUILDERS):
            try:
                arrays, path = build_arrays(options.data_directory), options.output_directory / file_name
                with write_atomically(path) as temporary_path, temporary_path.open("wb") as stream:
                    np.savez_compressed(stream, allow_pickle=False, **arrays)
            except InputError as error:
                parser.error(str(error))
            print(f"Wrote {path}")


if __name__ == "__main__":
    main()
