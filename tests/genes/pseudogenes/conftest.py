import pytest

from tests.genes.pseudogenes.mutants import use_fixed_network


@pytest.fixture
def fixed_network(monkeypatch):
    use_fixed_network(monkeypatch)
