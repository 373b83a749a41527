"""Small files in every format that all describe one annotated sequence."""

import struct

import numpy as np

from guiapp.genome.bases import encode_bases, find_runs, reverse_complement
from guiapp.genome.protein import translate_feature
from tests.dna import generate_dna, generate_gene

FORWARD_GENE, REVERSE_GENE = generate_gene(40, 1), generate_gene(30, 2)
_SPLICED = reverse_complement(REVERSE_GENE[:31] + b"GT" + generate_dna(46, 3) + b"AG" + REVERSE_GENE[31:])
DNA = generate_dna(100, 4) + FORWARD_GENE + generate_dna(80, 5) + _SPLICED + generate_dna(160, 6)
CDS_PIECES = [((100, 220, 1),), ((409, 440, -1), (300, 359, -1))]


def wrap_bases(bases, width=60):
    return "".join(bases[offset : offset + width].decode() + "\n" for offset in range(0, len(bases), width))


def to_tsv(text):
    """Replace each `|` by a tab, which would be hard to read in a sample."""
    return text.lstrip("\n").replace("|", "\t")


def make_genbank(features="", name="chr1", bases=DNA, topology="linear"):
    table = f"FEATURES             Location/Qualifiers\n{features}" if features else ""
    rows = wrap_bases(bases.lower()).splitlines()
    origin = "".join(f"{60 * index + 1:>9} {row}\n" for index, row in enumerate(rows))
    locus = f"LOCUS       {name:<16} {len(bases):>11} bp    DNA     {topology:<8} BCT 02-MAR-2020"
    return f"{locus}\nDEFINITION  A test.\n{table}ORIGIN\n{origin}//\n"


def format_entry(key, location, *qualifiers):
    return f"     {key:<16}{location}\n" + "".join(f"{'':21}{line}\n" for line in qualifiers)


def make_embl(features="", name="chr1"):
    table = "".join(f"FT{line[2:]}\n" for line in features.splitlines())
    lines = wrap_bases(DNA.lower()).splitlines()
    rows = "".join(f"     {line:<66}{60 * index + 60:>9}\n" for index, line in enumerate(lines))
    id_line = f"ID   {name}; linear; genomic DNA; STD; PRO; {len(DNA)} BP."
    return f"{id_line}\nXX\nDE   A test.\nXX\nFH   Key\n{table}XX\nSQ   Sequence {len(DNA)} BP;\n{rows}//\n"


def make_twobit(sequences, order="<"):
    records = []
    for bases in sequences.values():
        encoded = encode_bases(bases)
        record = struct.pack(f"{order}I", len(bases))
        for starts, ends in (find_runs(encoded == 4), find_runs(np.frombuffer(bases, np.uint8) >= ord("a"))):
            record += np.concatenate([[len(starts)], starts, ends - starts]).astype(f"{order}u4").tobytes()
        bits = np.array([2, 1, 3, 0, 0], np.uint8)[np.pad(encoded, (0, -len(encoded) % 4))].reshape(-1, 4)
        packed = bits[:, 0] << 6 | bits[:, 1] << 4 | bits[:, 2] << 2 | bits[:, 3]
        records.append(record + bytes(4) + packed.tobytes())
    header = struct.pack(f"{order}4I", 0x1A412743, 0, len(records), 0)
    offset = 16 + sum(len(name) + 5 for name in sequences)
    for name, record in zip(sequences, records, strict=True):
        header += bytes([len(name)]) + name.encode() + struct.pack(f"{order}I", offset)
        offset += len(record)
    return header + b"".join(records)


FASTA = f">chr1 A test\n{wrap_bases(DNA)}"
FEATURE_TABLE = format_entry("CDS", "101..220", '/gene="one"')
FEATURE_TABLE += format_entry("CDS", "complement(join(301..359,410..440))", '/gene="two"')
GENBANK, EMBL = make_genbank(FEATURE_TABLE), make_embl(FEATURE_TABLE)
GFF3 = to_tsv("""
##gff-version 3
chr1|a|gene|101|220|.|+|.|ID=g1
chr1|a|CDS|101|220|.|+|0|ID=c1;Parent=g1;gene=one
chr1|a|mRNA|291|450|.|-|.|ID=t2
chr1|a|exon|291|359|.|-|.|Parent=t2
chr1|a|exon|410|450|.|-|.|Parent=t2
chr1|a|CDS|301|359|.|-|2|ID=c2;Parent=t2;gene=two
chr1|a|CDS|410|440|.|-|0|ID=c2;Parent=t2;gene=two
""")
GTF = to_tsv("""
chr1|a|CDS|101|217|.|+|0|gene_id "g1"; transcript_id "t1";
chr1|a|start_codon|101|103|.|+|0|gene_id "g1"; transcript_id "t1";
chr1|a|stop_codon|218|220|.|+|0|gene_id "g1"; transcript_id "t1";
chr1|a|exon|291|359|.|-|.|gene_id "g2"; transcript_id "t2"; exon_number 2;
chr1|a|exon|410|450|.|-|.|gene_id "g2"; transcript_id "t2"; exon_number 1;
chr1|a|CDS|304|359|.|-|2|gene_id "g2"; transcript_id "t2";
chr1|a|CDS|410|440|.|-|0|gene_id "g2"; transcript_id "t2";
chr1|a|stop_codon|301|303|.|-|0|gene_id "g2"; transcript_id "t2";
""")
BED = to_tsv("""
chr1|100|220|one|0|+|100|220|0|1|120,|0,
chr1|290|450|two|0|-|300|440|0|2|69,41,|0,119,
""")
BEDGRAPH = to_tsv("chr1|0|100|1.5\nchr1|100|150|-2\nchr1|300|400|4e-3\n")
ANNOTATIONS = {"genbank": GENBANK, "embl": EMBL, "gff3": GFF3, "gtf": GTF, "bed": BED}


def list_features(genome, *kinds):
    features = [feature for annotation in genome.annotations for feature in annotation.features]
    return [feature for feature in features if not kinds or feature.kind in kinds]


def list_cds_pieces(genome):
    return [feature.pieces for feature in list_features(genome, "CDS")]


def list_proteins(genome):
    return [translate_feature(feature, genome[feature.seqid]) for feature in list_features(genome, "CDS")]
