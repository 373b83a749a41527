from hypothesis import given
from hypothesis import strategies as st

from guiapp.genome.bases import reverse_complement
from guiapp.information import kmers
from guiapp.information.sample import Sample
from tests.dna import generate_dna
from tests.information.naive_kmers import MIXED_SEQUENCE, count_naive_kmers


@given(st.lists(st.text("ACGTACGTACGTN", max_size=60).map(str.encode), max_size=4))
def test_kmer_counts_match_naive_implementation(fragments):
    for k, actual in enumerate(kmers.iter_kmer_counts(Sample.from_fragments(fragments)), 1):
        assert dict(zip(*actual, strict=True)) == count_naive_kmers(fragments, k)


def test_dense_tables_count_across_blocks_and_on_both_strands(monkeypatch):
    monkeypatch.setattr(kmers, "BLOCK_SIZE", 192)
    monkeypatch.setattr(kmers, "_MAX_SORT_LENGTH", 0)
    fragments = [MIXED_SEQUENCE, generate_dna(389)]
    tables = kmers.build_kmer_tables(Sample.from_fragments(fragments), both_strands=True)
    for k, forward in enumerate(kmers.iter_kmer_counts(Sample.from_fragments(fragments)), 1):
        assert dict(zip(*forward, strict=True)) == count_naive_kmers(fragments, k)
        expected = count_naive_kmers([*fragments, *map(reverse_complement, fragments)], k)
        assert tables[k - 1][list(expected)].tolist() == list(expected.values())
        assert tables[k - 1].sum() == expected.total()
