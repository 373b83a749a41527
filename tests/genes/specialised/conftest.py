import pytest

import guiapp
from guiapp.runtime.files import example_path


@pytest.fixture(scope="package")
def example():
    return guiapp.load(example_path())


@pytest.fixture(scope="package")
def annotated_genes(example):
    return example.annotations[0].features.select_kind("CDS")


@pytest.fixture(scope="package")
def bases(example):
    return example.first.get_bases(0, 60_000).upper()
