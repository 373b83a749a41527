"""A small circular GenBank record with every kind of location that a rotation has to move."""

import random

from guiapp.project.export import Export
from guiapp.project.loading import open_sources
from guiapp.project.snapshot import resolve_project
from guiapp.project.track_sources import AnnotationSource

LENGTH = 3000
HEADER = """\
LOCUS       ring                    3000 bp    DNA     circular BCT 01-JAN-2020
DEFINITION  A test plasmid.
SOURCE      Escherichia coli K-12
  ORGANISM  Escherichia coli K-12
            Bacteria; Pseudomonadota;
            Escherichia.
COMMENT     Generated.
"""
ROWS = [
    ("source", "1..3000", 'organism="Escherichia coli K-12"', 'mol_type="genomic DNA"'),
    ("gene", "101..400", 'locus_tag="A"'),
    ("CDS", "101..400", 'locus_tag="A"', "transl_except=(pos:131..133,aa:Sec)"),
    ("gene", "complement(601..>900)", 'locus_tag="B"'),
    ("CDS", "complement(join(601..700,800..>900))", 'locus_tag="B"', "codon_start=2"),
    ("tRNA", "complement(1001..1075)", "anticodon=(pos:complement(1040..1042),aa:Ala,seq:tgc)"),
    ("misc_feature", "order(1201..1210,1301..1310)", 'note="order"'),
    ("misc_feature", "1400^1401", 'note="site"'),
    ("misc_feature", "order(complement(1461..1470),complement(1451..1455))", 'note="spelling"'),
    ("repeat_region", "1501..1560", "rpt_unit_range=1501..1520"),
    ("rep_origin", "1601..1650", "direction=LEFT"),
    ("gap", "1701..1720", "estimated_length=20"),
    ("CDS", "join(complement(1901..1960),2501..2560)", 'locus_tag="T"', "trans_splicing"),
    ("CDS", "join(2901..3000,1..50)", 'locus_tag="C"'),
]


def write_record(directory):
    lines = [HEADER + "FEATURES             Location/Qualifiers"]
    for kind, location, *qualifiers in ROWS:
        lines += [f"     {kind:<16}{location}", *(f"{'':21}/{qualifier}" for qualifier in qualifiers)]
    bases = "".join(random.Random(1).choices("acgt", k=LENGTH))
    path = directory / "ring.gbk"
    path.write_text("\n".join([*lines, "ORIGIN", f"        1 {bases}", "//\n"]))
    return path


class Sample:
    """Applies operations to a project, as the window does."""

    def __init__(self, *paths):
        self.opened = open_sources(paths)
        self.snapshot = self.opened.snapshot

    @property
    def project(self):
        return self.snapshot.project

    @property
    def source(self):
        return self.snapshot.list_sources(AnnotationSource)[0]

    def set_project(self, project):
        self.snapshot = resolve_project(self.opened.genome, project, self.snapshot)

    def apply_operation(self, operation, *arguments):
        self.set_project(operation(self.snapshot, *arguments))

    def find_feature(self, kind, label=""):
        (feature,) = (f for f in self.source.query().select_kind(kind) if label in ("", f.label, f.get("note")))
        return feature

    def export_text(self, path):
        Export(self.snapshot, (self.source,), with_sequence=path.suffix == ".gbk").write([path])
        return path.read_text()
