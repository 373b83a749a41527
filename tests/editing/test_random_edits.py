"""Seeded runs of every operation, after each of which the hierarchy must be valid."""

import random
from collections import Counter, defaultdict
from contextlib import suppress

import pytest

from guiapp.editing import gene_operations, qualifier_operations, structure
from guiapp.editing.change_sets import EditError
from guiapp.editing.edits import group_edits
from guiapp.editing.intervals import clip_intervals, merge_intervals, to_intervals
from guiapp.editing.locations import parse_typed_location
from guiapp.genome.feature import Feature
from guiapp.genome.hierarchy import is_gene, link_features
from guiapp.genome.protein import translate_feature
from guiapp.project import editor
from guiapp.project.storage.project_file import Document, write_document
from tests.editing.annotated import EditDriver, write_inputs
from tests.phage import write_phage


def apply_random_edit(driver, generator):
    rows = [row for row in driver.source.query() if row.kind != "source"]
    row, other, sequence = generator.choice(rows), generator.choice(rows), driver.sequence
    snapshot, track_id = driver.snapshot, driver.source.track.id
    start = max(generator.randrange(row.start - 100, row.end + 100), 0)
    end = start + generator.randrange(1, 120)
    first, last = (position + generator.randrange(-60, 60) for position in (row.start, row.end))
    span = f"{max(first, 1)}..{last % sequence.length}"
    text = generator.choice(
        [span, f"complement({span})", f"<{span}", f"join({start + 1}..{end},{end + 50}..{end + 200})"]
    )
    edge = generator.choice([position for piece in row.pieces for position in piece[:2]])
    key, value = generator.choice(
        [("gene", f"name{start}"), ("gene", None), ("locus_tag", f"X_{generator.random()}"), ("product", "a; b=c")]
    )
    operations = [
        (structure.move_boundary, edge, edge + generator.randrange(-90, 90)),
        *((function, start, end) for function in (structure.add_exon, structure.add_intron, structure.add_utr)),
        (structure.move_intron, start, end),
        (structure.delete_exon, start),
        (structure.delete_intron, start),
        (structure.set_longest_orf,),
        (structure.mark_frameshift, start, generator.choice([-1, 1])),
        (gene_operations.add_isoform,),
        (qualifier_operations.set_qualifier, key, value),
        (qualifier_operations.toggle_pseudogene,),
        (lambda gene: structure.set_location(gene, parse_typed_location(text, sequence)),),
    ]
    if len(rows) > 8:
        operations.append((gene_operations.delete_feature,))
    kind = generator.choice(["CDS", "ncRNA", "misc_feature", "gene"])
    tagged = [
        lambda gene, tag: gene_operations.split_gene(gene, start, tag),
        lambda gene, tag: gene_operations.change_type(gene, kind, tag),
    ]

    def create_feature():
        pieces, partial5, partial3, _ = parse_typed_location(text, sequence)
        return editor.create_feature(snapshot, track_id, Feature(row.seqid, kind, pieces, 0, partial5, partial3))

    steps = [lambda step=step: driver.edit(row, *step) for step in operations]
    steps += [
        lambda step=step: driver.accept(editor.edit_gene_with_tag(snapshot, track_id, row, step)) for step in tagged
    ]
    steps += [
        lambda: driver.accept(create_feature()),
        lambda: driver.accept(editor.duplicate_feature(snapshot, track_id, row)),
        lambda: driver.accept(editor.merge_genes(snapshot, track_id, row, other)),
    ]
    with suppress(EditError):
        selected = generator.choice(steps)()
        assert not selected or any(
            (r.kind, r.pieces) == (selected.kind, selected.pieces) for r in driver.source.query()
        )


def check_hierarchy(driver):
    rows, sequence = list(link_features(driver.source.query())), driver.sequence
    ids = Counter(row.get("ID") for row in rows if row.get("ID"))
    tags = Counter(row.get("locus_tag") for row in rows if row.parent < 0 and row.get("locus_tag"))
    assert [name for counts in (ids, tags) for name, count in counts.items() if count > 1] == []
    children = defaultdict(list)
    for row in rows:
        names = [value for key, value in row.qualifiers if key == "Parent"]
        assert set(names) <= ids.keys(), row
        for parent in [other for other in rows if other.get("ID") in names] or [rows[row.parent]] * (row.parent >= 0):
            children[parent.id].append(row)
            assert parent.start <= row.start < row.end <= parent.end and row.strand == parent.strand, (row, parent)
            for key in ("locus_tag", "gene"):
                assert not (row.get(key) and parent.get(key)) or row.get(key) == parent.get(key), (row, parent)
        if row.get("translation"):
            assert row.get("translation") == translate_feature(row, sequence) and not row.is_pseudo, row
    for parent_id, members in children.items():
        parent = rows[parent_id]
        if is_gene(parent.kind):
            assert (min(row.start for row in members), max(row.end for row in members)) == (parent.start, parent.end)
            continue
        exons = [(row.start, row.end) for row in members if row.kind == "exon"]
        assert not exons or exons == to_intervals(parent), parent
        coding = [row for row in members if row.kind == "CDS"]
        assert len(coding) <= 1, parent
        for cds in coding:
            expected = clip_intervals(to_intervals(parent), cds.start, cds.end)
            assert merge_intervals(to_intervals(cds), 4) == merge_intervals(expected, 4), (cds, parent)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("style", ["gff3", "gbk", "predicted"])
def test_random_edits_keep_the_hierarchy_valid_and_survive_saving(tmp_path, style, seed):
    paths = [write_phage(tmp_path)] if style == "predicted" else write_inputs(tmp_path, style)
    driver, generator = EditDriver(paths, circular=bool(seed % 2)), random.Random(seed)
    original = driver.export(tmp_path / "original.gbk")
    for _ in range(60):
        apply_random_edit(driver, generator)
        check_hierarchy(driver)
    project = driver.snapshot.project
    assert len(project.edits) > 5

    write_document(path := tmp_path / "edited.framescope", Document(driver.opened.document.inputs, project))
    reopened = EditDriver([path])
    for name in ("out.gbk", "out.gff3"):
        assert reopened.export(tmp_path / f"reopened.{name}") == driver.export(tmp_path / name)

    for group in group_edits(project.edits):
        driver.accept(editor.EditResult(driver.snapshot.project.without_edits(group), "", None))
    assert driver.export(tmp_path / "reverted.gbk") == original
