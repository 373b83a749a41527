"""A generated genome with genes in the styles that files use, and a driver that edits it."""

import re
from functools import cache

import guiapp
from guiapp.genome.bases import reverse_complement
from guiapp.project import editor
from guiapp.project.export import Export
from guiapp.project.loading import open_sources
from guiapp.project.snapshot import resolve_project
from tests.dna import generate_dna, generate_gene

LENGTH = 6000
INTRON = b"GT" + b"TAACTAACTAAC" * 8 + b"AG"  # 100 bases, with stop codons in every frame.
# Gene A has two isoforms that share their first exon. The second skips the middle exon. Gene C is reversed.
GFF3 = """##gff-version 3
chr t gene 451 1350 . + . ID=A;Name=alpha;gene=alpha;locus_tag=T_001
chr t mRNA 451 1350 . + . ID=A1;Parent=A
chr t mRNA 451 1350 . + . ID=A2;Parent=A
chr t exon 451 700 . + . ID=e1;Parent=A1,A2
chr t exon 801 950 . + . ID=e2;Parent=A1
chr t exon 1051 1350 . + . ID=e3;Parent=A1,A2
chr t five_prime_UTR 451 500 . + . Parent=A1
chr t three_prime_UTR 1301 1350 . + . Parent=A1
chr t CDS 501 700 . + 0 ID=cA1;Parent=A1;product=kinase
chr t CDS 801 950 . + 1 ID=cA1;Parent=A1;product=kinase
chr t CDS 1051 1300 . + 1 ID=cA1;Parent=A1;product=kinase
chr t CDS 501 700 . + 0 ID=cA2;Parent=A2
chr t CDS 1051 1300 . + 1 ID=cA2;Parent=A2
chr t gene 2001 2600 . + . ID=B;locus_tag=T_002
chr t CDS 2001 2600 . + 0 ID=cB;Parent=B;locus_tag=T_002;product=ligase
chr t gene 3001 3700 . - . ID=C;locus_tag=T_003
chr t mRNA 3001 3700 . - . ID=C1;Parent=C
chr t exon 3001 3400 . - . Parent=C1
chr t exon 3501 3700 . - . Parent=C1
chr t CDS 3501 3700 . - 0 ID=cC;Parent=C1
chr t CDS 3001 3400 . - 1 ID=cC;Parent=C1
chr t gene 4001 4600 . - . ID=D;locus_tag=T_004
chr t CDS 4001 4600 . - 0 ID=cD;Parent=D;locus_tag=T_004
chr t gene 5001 5080 . + . ID=R;locus_tag=T_005
chr t tRNA 5001 5080 . + . ID=rR;Parent=R;locus_tag=T_005
chr t terminator 5201 5230 . + . note=lone
"""


@cache
def generate_bases():
    bases = bytearray(generate_dna(LENGTH, 1))
    a, b, c, d = (generate_gene(200, seed) for seed in range(4))
    bases[500:1300] = a[:200] + INTRON + a[200:350] + INTRON + a[350:]
    bases[2000:2600] = b
    bases[3000:3700] = reverse_complement(c[:200] + INTRON + c[200:])
    bases[4000:4600] = reverse_complement(d)
    return bytes(bases)


def write_inputs(directory, style="gff3"):
    """Return the input paths. In the style "gbk", rows are linked by their tags alone and have translations."""
    fasta, gff3 = directory / "genome.fna", directory / "genes.gff3"
    fasta.write_bytes(b">chr\n" + generate_bases())
    header, *rows = GFF3.splitlines()
    if style == "gbk":
        rows = [row for row in rows if "UTR" not in row]
        rows = [_add_locus_tag(re.sub(r"ID=e\d;", "", row).replace(" t exon", " . exon")) for row in rows]
    gff3.write_text("\n".join([header, *("\t".join(row.split()) for row in rows)]))
    if style == "gff3":
        return [fasta, gff3]
    text = EditDriver([fasta, gff3]).export(genbank := directory / "genome.gbk").decode()
    genbank.write_text(re.sub(r" +/(ID|Parent|Name)=.*\n", "", text))
    return [genbank]


def _add_locus_tag(row):
    parent = re.search(r"Parent=(\w)", row)
    if not parent or "locus_tag" in row or " exon " in row:
        return row
    return f"{row};locus_tag=T_00{'ABCDR'.index(parent[1]) + 1}"


class EditDriver:
    """Edits the working annotation as the window and the API do."""

    def __init__(self, paths, circular=False):
        self.opened = open_sources(paths, circular)
        self.snapshot = self.opened.snapshot

    @property
    def source(self):
        return editor.get_working_source(self.snapshot)

    @property
    def sequence(self):
        return self.snapshot.genome.first

    def find(self, row_id):
        return next(row for row in self.source.query() if row.get("ID") == row_id)

    def list_ranges(self, row_id):
        """Return the 1-based ranges of a row, from left to right."""
        return sorted((start + 1, end) for start, end, _ in self.find(row_id).pieces)

    def list_children(self, row_id, kind):
        rows = (row for row in self.source.query() if row.kind == kind and ("Parent", row_id) in row.qualifiers)
        return [(row.start + 1, row.end) for row in rows]

    def accept(self, result):
        self.snapshot = resolve_project(self.opened.genome, result.project, self.snapshot)
        return result.selected

    def edit(self, row, operation, *arguments):
        row = self.find(row) if isinstance(row, str) else row
        result = editor.edit_gene(self.snapshot, self.source.track.id, row, lambda gene: operation(gene, *arguments))
        return self.accept(result)

    def list_faults(self):
        return [issue.message for issue in guiapp.check_genes(self.snapshot.genome, self.source.query())]

    def export(self, path):
        Export(self.snapshot, (self.source,), with_sequence=True).write([path])
        return path.read_bytes()
