import pytest

from tests.api.samples import build_genome


@pytest.fixture
def genome():
    return build_genome()
