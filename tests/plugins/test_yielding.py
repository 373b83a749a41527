import pytest

from guiapp.plugins.registry import get_registry
from guiapp.runtime.jobs import Job, job_context, yield_to_higher_priority
from guiapp.runtime.lru_cache import LruCache
from tests.dna import make_genome
from tests.phage import generate_phage_dna


@pytest.mark.parametrize("name", ["genes", "pseudogenes"])
def test_preparation_yields_only_outside_cache_builders(name):
    """Otherwise a track that waits for the entry and the yielding job wait for each other."""
    analysis, genome, pending_keys = get_registry()[name], make_genome(generate_phage_dna()), []
    with job_context(Job(on_yield=lambda: pending_keys.append(set(genome.cache._building)))):
        analysis.prepare(genome, analysis.resolve_settings({}))
    assert pending_keys == [set()]


def test_cache_builder_never_yields():
    calls = []
    with job_context(Job(on_yield=lambda: calls.append("yield"))):
        LruCache().get("key", yield_to_higher_priority)
        assert calls == []
        yield_to_higher_priority()
    assert calls == ["yield"]
