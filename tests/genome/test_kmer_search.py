import re

from guiapp.genome.search.kmers import KMER_LENGTH, find_kmers
from guiapp.genome.sequence import Sequence
from tests.dna import generate_dna


def test_kmer_hits_match_regular_expression(monkeypatch):
    monkeypatch.setattr("guiapp.genome.search.kmers._CHUNK_BASES", 101)
    repeat = generate_dna(40, seed=1)
    texts = {
        "a": generate_dna(500) + repeat + b"N" * 40 + repeat.lower() + b"AC" * 19,
        "b": repeat[:KMER_LENGTH],
        "short": b"ACGT",
    }
    sequences = [Sequence(name, text) for name, text in texts.items()]
    kmers = {texts["a"][start : start + KMER_LENGTH].upper().decode() for start in range(len(texts["a"]) - 31)}
    kmers.add("A" * KMER_LENGTH)  # Packs like the run of N.
    expected = {
        kmer: [
            (name, match.start())
            for name, text in texts.items()
            for match in re.finditer(f"(?={kmer})", text.upper().decode())
        ]
        for kmer in kmers
        if "N" not in kmer
    }
    assert max(map(len, expected.values())) > 3
    assert find_kmers(sequences, kmers, max_hit_count=3) == {
        kmer: hits for kmer, hits in expected.items() if len(hits) <= 3
    }
