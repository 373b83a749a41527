"""Replaces fused and split genes of an annotation that has gene rows and isoforms."""

import pytest

import guiapp
from guiapp.evaluation.disagreements import find_disagreements
from guiapp.project.bulk_copy import copy_gene_groups
from guiapp.project.project import Project
from guiapp.project.snapshot import resolve_project
from tests.dna import generate_dna

PARTS = [[[(100, 190), (301, 391)], [(100, 190), (331, 391)]], [[(601, 691), (802, 892)], [(631, 691), (802, 892)]]]
WHOLE = [[[(100, 190), (301, 361), (661, 691), (802, 892)], [(100, 190), (802, 892)]]]


def write_genes(path, genes):
    """`genes` holds the isoforms of each gene, and an isoform its 0-based exons."""
    rows = []
    for number, isoforms in enumerate(genes):
        name = f"{path.stem}_{number}"
        rows.append(("gene", isoforms[0][0][0], isoforms[0][-1][1], f"ID={name};locus_tag={name}"))
        for index, exons in enumerate(isoforms):
            rows.append(("mRNA", exons[0][0], exons[-1][1], f"ID={name}.{index};Parent={name}"))
            rows += [("CDS", start, end, f"ID=cds-{name}.{index};Parent={name}.{index}") for start, end in exons]
    path.write_text(
        "".join(f"chr\tt\t{kind}\t{start + 1}\t{end}\t.\t+\t0\t{text}\n" for kind, start, end, text in rows)
    )
    return path


@pytest.mark.parametrize(("target", "source", "kind"), [(PARTS, WHOLE, "fused"), (WHOLE, PARTS, "split")])
def test_result_has_one_gene_for_each_source_gene(tmp_path, target, source, kind):
    (tmp_path / "a.fna").write_bytes(b">chr\n" + generate_dna(1000, 1) + b"\n")
    paths = write_genes(tmp_path / "target.gff3", target), write_genes(tmp_path / "source.gff3", source)
    genome = guiapp.load(tmp_path / "a.fna", *paths)
    snapshot = resolve_project(genome, Project(tracks=()))
    (row,) = find_disagreements(*(annotation.features for annotation in genome.annotations))
    target_id, source_id = (track.id for track in snapshot.project.tracks)
    result = copy_gene_groups(genome, snapshot, source_id, target_id, [(row.calls, True)], only_start=False)
    features = resolve_project(genome, result.project).genome.annotations[0].features
    assert (row.kind, result.errors) == (kind, {})
    assert [cds.pieces for cds in features.select_kind("CDS")] == [cds.pieces for cds in row.calls]
    assert features.kind.count_rows() == dict.fromkeys(("gene", "mRNA", "CDS"), len(source))
