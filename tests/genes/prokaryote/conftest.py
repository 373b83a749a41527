import pytest

from guiapp.formats.loading.load import load
from guiapp.genes.common.finder import PredictionOptions
from guiapp.genes.prokaryote.training import train
from guiapp.runtime.files import example_path


@pytest.fixture(scope="package")
def example():
    return load(example_path())


@pytest.fixture(scope="package")
def annotated_genes(example):
    return example.annotations[0].features.select_kind("CDS")


@pytest.fixture(scope="package")
def bases(example):
    return example.first.get_bases().upper()


@pytest.fixture(scope="package")
def finder(example):
    return train(example)


@pytest.fixture(scope="package")
def genes(example, finder):
    return finder.predict_all_genes(example, PredictionOptions())
