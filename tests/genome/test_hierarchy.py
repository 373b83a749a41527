import pickle
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from guiapp.formats.export import write_features
from guiapp.formats.loading.load import load
from guiapp.genome.columns import StringColumn
from guiapp.genome.feature import Feature, Piece
from guiapp.genome.features import Features
from guiapp.genome.hierarchy import get_gene_rows, get_parent_rows, link_features
from guiapp.genome.link_graph import MAX_DEPTH, find_invalid_links
from guiapp.genome.qualifier_search import hash_values
from tests.formats.samples import BED, FASTA, format_entry, make_genbank, to_tsv

ISOFORMS = to_tsv("""
chr1|a|gene|1|300|.|+|.|ID=g;Name=g
chr1|a|mRNA|1|300|.|+|.|ID=t1;Parent=g;Name=t1
chr1|a|mRNA|1|300|.|+|.|Name=t2; ID=t2; Parent=g
chr1|a|exon|1|300|.|+|.|ID=e;Parent=t2,t1;Name=e
chr1|a|CDS|11|100|.|+|0|Parent=t2;Name=c2
chr1|a|CDS|21|110|.|+|0|Parent=t1;Name=c1
chr1|a|gene|51|80|.|-|.|ID=h;Name=h
chr1|a|tRNA|51|80|.|-|.|Parent=h;Name=r
""")


def load_features(text):
    return load(FASTA, text).annotations[0].features


def get_links(features, key="Name"):
    """Map the `key` value of each feature that has a parent to that of the parent."""
    names = {feature.id: feature.get(key) for feature in features}
    return {feature.get(key): names[feature.parent] for feature in features if feature.parent >= 0}


def get_kind_links(features):
    return sorted((f.kind, features.kind[f.parent]) for f in features if f.parent >= 0)


def test_load_assigns_row_ids_and_stated_parents():
    features = load_features(ISOFORMS)
    assert features.id.tolist() == list(range(8))
    assert features.id.dtype == features.parent.dtype == np.int32
    assert get_links(features) == {"t1": "g", "t2": "g", "e": "t2", "c2": "t2", "c1": "t1", "r": "h"}


def test_ids_are_rows_after_placement_drops_features():
    features = load_features(to_tsv("other|a|gene|1|9|.|+|.|ID=g\nchr1|a|gene|1|900|.|+|.|ID=x\n") + ISOFORMS)
    assert features.id.tolist() == list(range(8))
    assert get_links(features) == get_links(load_features(ISOFORMS))


def test_repeated_id_resolves_to_last_preceding_feature():
    rows = """
chr1|a|gene|1|30|.|+|.|ID=g;Name=g1
chr1|a|tRNA|1|30|.|+|.|Parent=g;Name=r1
chr1|a|tRNA|61|90|.|+|.|ID=g;Parent=g;Name=r2
chr1|a|gene|61|90|.|+|.|ID=g;Name=g2
"""
    assert get_links(load_features(to_tsv(rows))) == {"r1": "g1", "r2": "g2"}


def test_parent_cycles_are_broken():
    rows = """
chr1|a|gene|1|30|.|+|.|ID=a;Parent=b
chr1|a|gene|2|30|.|+|.|ID=b;Parent=a
chr1|a|gene|3|30|.|+|.|ID=c;Parent=c
"""
    assert get_links(load_features(to_tsv(rows)), "ID") == {"a": "b"}


def test_parent_on_another_sequence_is_ignored():
    gene = Feature("a", "gene", (Piece(0, 30, 1),), qualifiers=(("ID", "g"), ("gene", "x")))
    cds = Feature("b", "CDS", gene.pieces, qualifiers=(("Parent", "g"), ("gene", "x")))
    assert link_features(Features.from_features([gene, cds])).parent.tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("kinds", "expected"),
    [
        ("gene transcript exon CDS", [("CDS", "transcript"), ("exon", "transcript"), ("transcript", "gene")]),
        ("gene exon CDS", [("CDS", "transcript"), ("exon", "transcript"), ("transcript", "gene")]),
        ("gene CDS", [("CDS", "gene")]),
    ],
)
def test_gtf_ids_link_even_if_transcript_row_is_missing(kinds, expected):
    rows = [f'chr1|a|{kind}|1|90|.|+|0|gene_id "g"; transcript_id "t";\n' for kind in kinds.split()]
    assert get_kind_links(load_features(to_tsv("".join(rows)))) == expected


def test_bed_cds_links_to_its_transcript():
    assert get_kind_links(load_features(BED)) == [("CDS", "mRNA")]


def test_genbank_features_link_by_tag_introns_and_containment():
    rows = [
        ("gene", "1..300", "A", "g"),
        ("mRNA", "join(1..50,101..150,201..300)", "A", "long"),
        ("mRNA", "join(1..50,201..300)", "A", "short"),
        ("CDS", "join(11..50,201..250)", "A", "short_cds"),  # Both mRNAs contain it.
        ("CDS", "join(11..50,101..150,201..251)", "A", "long_cds"),
        ("CDS", "21..50", "A", "third_cds"),
        ("exon", "101..150", "A", "exon"),
        ("intron", "51..100", "A", "intron"),
        ("CDS", "complement(21..50)", "A", "antisense"),
        ("CDS", "290..310", "A", "overhang"),
        ("gene", "401..500", "B", "h"),
        ("mRNA", "401..500", "B", "free"),
        ("CDS", "411..440", "C", "nested"),
    ]
    table = "".join(
        format_entry(kind, span, f'/locus_tag="{tag}"', f'/note="{name}"') for kind, span, tag, name in rows
    )
    assert get_links(load_features(make_genbank(table)), "note") == {
        "long": "g", "short": "g", "short_cds": "short", "long_cds": "long", "third_cds": "g", "exon": "long",
        "intron": "g", "free": "h",
    }  # fmt: skip


def test_untagged_cds_links_only_to_transcript_with_same_introns():
    table = format_entry("mRNA", "1..300") + format_entry("mRNA", "join(1..50,201..300)")
    table += format_entry("CDS", "join(11..50,201..250)") + format_entry("CDS", "join(12..40,201..250)")
    assert load_features(make_genbank(table)).parent.tolist() == [-1, -1, 1, -1]


def test_id_and_parent_survive_every_transformation():
    features = load_features(ISOFORMS)
    expected = list(zip(features.id.tolist(), features.parent.tolist(), strict=True))
    halves = [features.take(np.arange(4)), features.take(np.arange(4, 8))]
    for copy in (
        Features.from_features(features),
        Features.stack(halves),
        Features.concatenate(halves[::-1]),
        features.take(np.roll(np.arange(8), 4)).sorted(),
        pickle.loads(pickle.dumps(features)),
        replace(features, score=features.score + 1),
        [replace(features[row], phase=1) for row in range(8)],
    ):
        assert [(feature.id, feature.parent) for feature in copy] == expected


def test_id_and_parent_default_to_minus_one_and_do_not_affect_equality():
    (feature,) = Features.from_arrays("s", "CDS", np.array([0]), np.array([9]))
    assert (feature.id, feature.parent) == (-1, -1)
    assert len({feature, replace(feature, id=3, parent=2)}) == 1


@given(st.permutations(range(8)))
def test_gene_rows_are_independent_of_row_order(order):
    features = load_features(ISOFORMS).take(np.array(order))
    for feature_id in range(8):
        expected = [row for row in range(8) if (order[row] < 6) == (feature_id < 6)]
        assert get_gene_rows(features, feature_id).tolist() == expected


def test_gene_rows_of_subset_include_siblings_under_absent_ancestor():
    features = load_features(ISOFORMS)
    subset = features.take(~features.kind.is_in("gene"))
    assert get_gene_rows(subset, 4).tolist() == [0, 1, 2, 3, 4]
    assert get_gene_rows(subset, 99).tolist() == []


def test_gene_rows_ignore_unrelated_features_without_id():
    added = Feature("chr1", "CDS", (Piece(500, 530, 1),))
    features = Features.from_features([*load_features(ISOFORMS), replace(added, parent=6), added])
    assert get_gene_rows(features, 7).tolist() == [6, 7, 8]
    assert get_gene_rows(features, -1).tolist() == []


@pytest.mark.parametrize("ids", [[-1] * 8, [0, 1, 2, 3] * 2], ids=["missing", "colliding"])
def test_unusable_ids_affect_neither_parent_rows_nor_exports(tmp_path, ids):
    genome = load(FASTA, ISOFORMS)
    linked = genome.annotations[0].features
    unlinked = replace(linked, id=np.array(ids, np.int32), parent=np.zeros(8, np.int32))
    assert get_parent_rows(unlinked).tolist() == get_parent_rows(linked).tolist() == linked.parent.tolist()
    for name, features in (("a.gff3", linked), ("b.gff3", unlinked)):
        write_features(tmp_path / name, genome, features)
    assert (tmp_path / "a.gff3").read_bytes() == (tmp_path / "b.gff3").read_bytes()


def test_empty_features_link():
    assert len(link_features(Features.from_features())) == len(get_gene_rows(Features.from_features(), 0)) == 0


@given(st.lists(st.lists(st.tuples(st.sampled_from(["ID", " ID", "xID", "Id"]), st.text("ab ,", max_size=20)))))
def test_value_hashes_are_equal_exactly_if_values_are(rows):
    texts = StringColumn.from_strings(";".join(f"{key}={value}" for key, value in row) for row in rows)
    values = [next((value.rstrip() for key, value in row if key.strip() == "ID"), "") for row in rows]
    hashes = hash_values(texts, "ID").tolist()
    assert len(set(zip(values, hashes, strict=True))) == len(set(values)) == len(set(hashes))
    assert [bool(value) for value in values] == [bool(value) for value in hashes]


@pytest.mark.parametrize("direction", [1, -1])
def test_deep_parent_chain_is_cut_and_reported(tmp_path, direction):
    rows = (f"chr1|a|region|{300 + direction * n}|600|.|+|.|ID=n{n};Parent=n{n - 1}\n" for n in range(200))
    genome = load(FASTA, to_tsv("".join(rows)))
    features = genome.annotations[0].features
    assert f"more than {MAX_DEPTH} levels" in genome.report.warnings[0]
    roots = {feature.get("ID") for feature in features if feature.parent < 0}
    assert roots == {f"n{n}" for n in range(0, 200, MAX_DEPTH + 1)}
    write_features(tmp_path / "a.gff3", genome, features)
    assert (tmp_path / "a.gff3").read_text().count("Parent=") == 200 - len(roots)


@given(st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), min_size=1, max_size=14))
def test_exactly_the_links_that_close_a_cycle_are_invalid(links):
    children, parents = np.array(links).T
    cyclic, too_deep = find_invalid_links(np.arange(8), children, parents)
    adjacency = np.eye(8, dtype=int)
    adjacency[np.delete(children, cyclic), np.delete(parents, cyclic)] = 1
    reaches = np.linalg.matrix_power(adjacency, 8) > 0
    assert np.flatnonzero(reaches[parents, children]).tolist() == sorted(cyclic) and not too_deep


@pytest.mark.parametrize("tag", ['/locus_tag="A"', '/standard_name="untagged"'])
def test_export_links_cds_to_the_isoform_with_its_introns(tmp_path, tag):
    rows = [
        ("mRNA", "join(1..80,201..300)", "long"),
        ("mRNA", "join(1..50,201..300)", "short"),
        ("CDS", "join(11..50,201..250)", "short_cds"),
        ("CDS", "join(12..80,201..251)", "long_cds"),
    ]
    genome = load(make_genbank("".join(format_entry(kind, span, tag, f'/note="{name}"') for kind, span, name in rows)))
    write_features(path := tmp_path / "a.gff3", genome, genome.annotations[0].features)
    features = load(path, stand_ins=True).annotations[0].features
    ids = {feature.get("ID"): feature.get("Note") for feature in features}
    links = {cds.get("Note"): ids[cds.get("Parent")] for cds in features.select_kind("CDS")}
    assert links == {"short_cds": "short", "long_cds": "long"}
