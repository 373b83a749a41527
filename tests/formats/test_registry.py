import subprocess
import sys
from dataclasses import replace
from unittest.mock import patch

import pytest

from guiapp.formats import registry
from guiapp.formats.export import write_features
from guiapp.formats.loading.load import load
from guiapp.formats.parsed_file import ParsedFile
from guiapp.formats.registry import CURVE_FORMATS, FEATURE_FORMATS, GENOME_FORMATS, Format, register_format
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.runtime.errors import InputError
from tests.formats.samples import CDS_PIECES, FASTA, GFF3, list_cds_pieces

SIGNATURE = "##fileformat=VCF-like"  # Without the plugin, such a file is rejected.


def write_ranges(request):
    yield f"{SIGNATURE}\n"
    for feature in request:
        yield f"{feature.seqid} {feature.kind} {feature.start} {feature.end}\n"


def read_ranges(source):
    rows = [line.split() for line in b"".join(source.iter_chunks()).decode().splitlines()[1:]]
    features = (Feature(seqid, kind, (Piece(int(start), int(end)),)) for seqid, kind, start, end in rows)
    return ParsedFile("Ranges", features=Features.from_features(features))


RANGES = Format(
    "Ranges",
    write_ranges,
    extensions=("ranges", "rng"),
    reader=read_ranges,
    detector=lambda sample: sample.head.startswith(SIGNATURE.encode()),
)


@pytest.fixture(autouse=True)
def restored_registry(monkeypatch):
    monkeypatch.setattr(registry, "_FORMATS", list(registry._FORMATS))
    with patch.dict(FEATURE_FORMATS), patch.dict(GENOME_FORMATS), patch.dict(registry._KEYS_BY_EXTENSION):
        yield


def test_built_in_formats_keep_their_order():
    expected = ["gff3", "gtf", "bed", "gbk", "embl", "tbl", "fsa", "faa", "ffn", "fna", "tsv", "masked"]
    assert list(FEATURE_FORMATS) == list(GENOME_FORMATS) == expected
    assert [key for key in expected if FEATURE_FORMATS[key] != GENOME_FORMATS[key]] == ["fna"]
    assert list(CURVE_FORMATS) == ["tsv", "bedgraph", "bw"]


@pytest.mark.parametrize("name", ["a.ranges", "a.RNG.gz"])
def test_registered_format_round_trips_through_write_features_and_load(tmp_path, name):
    register_format(RANGES)
    assert FEATURE_FORMATS["ranges"] is GENOME_FORMATS["ranges"] is RANGES
    assert "ranges" not in CURVE_FORMATS
    genome = load(FASTA, GFF3)
    assert list_cds_pieces(genome) == CDS_PIECES
    write_features(tmp_path / name, genome, expected := genome.annotations[0].features)
    reloaded = load(FASTA, tmp_path / name)
    features = reloaded.annotations[0].features
    assert [(f.kind, f.start, f.end) for f in features] == [(f.kind, f.start, f.end) for f in expected]
    assert features.id.tolist() == list(range(len(expected)))
    assert reloaded.report.read[1].startswith(f"{name}: Ranges")


def test_unregistered_format_is_rejected(save):
    with pytest.raises(InputError, match="VCF"):
        load(FASTA, save(f"{SIGNATURE}\nchr1 CDS 0 9\n"))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"extensions": ()}, "lower case"),
        ({"extensions": (".Ranges",)}, "lower case"),
        ({"extensions": "ranges"}, "must be a tuple"),
        ({"extensions": ("bed",)}, "already registered"),
        ({"extensions": ("ranges", "gff")}, "already registered"),
        ({"detector": None}, "a reader with a detector"),
    ],
)
def test_inconsistent_record_is_rejected_and_not_registered(fields, message):
    with pytest.raises(ValueError, match=message):
        register_format(replace(RANGES, **fields))
    assert "Ranges" not in [format.title for format in (*FEATURE_FORMATS.values(), *registry._FORMATS)]


def test_importing_registry_imports_no_heavy_library():
    script = "import sys, guiapp.formats.registry; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"Bio", "numba", "oxbow"} & set(modules)
