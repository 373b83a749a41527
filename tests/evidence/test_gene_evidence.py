import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from guiapp.evidence.read_evidence import MAX_READS_PER_WINDOW
from guiapp.formats.loading.load import load
from guiapp.genome.genome import Genome
from guiapp.genome.hints import CDS_PART, EXON_PART, INTRON, PROTEIN, RNA, START_CODON, STOP_CODON
from guiapp.genome.orientation import Orientation
from guiapp.genome.sequence import Sequence
from guiapp.plugins.evidence import EVIDENCE, get_gene_evidence
from guiapp.project.oriented_genome import orient_genome
from guiapp.runtime.errors import InputError
from tests.dna import generate_dna, make_genome
from tests.reads import READS, SEQUENCE_LENGTH, Read, generate_spliced_bases, write_bam

DATA = Path(__file__).parent / "data"
WHOLE = "chr", 0, SEQUENCE_LENGTH
READ_INTRONS = [(1100, 1200, 1, 6), (1500, 1700, 1, 2), (3000, 3090, -1, 1), (5000, 5100, 0, 1), (65_000, 66_000, 1, 2)]


@pytest.fixture
def genome():
    return make_genome(generate_spliced_bases())


@pytest.fixture
def read_text(genome, tmp_path):
    """A function that reads rows whose cells `|` separates."""

    def read_text(*rows):
        (path := tmp_path / f"{len(list(tmp_path.iterdir()))}.txt").write_text("\n".join(rows).replace("|", "\t"))
        return open_evidence(genome, path)

    return read_text


def open_evidence(genome, *paths):
    return get_gene_evidence(genome, {"evidence": EVIDENCE.check(list(paths))})


def list_hints(evidence, kind=INTRON, query=WHOLE, fields=("start", "end", "strand", "count")):
    hints = evidence.get_hints(*query)
    return hints[hints["kind"] == kind][list(fields)].tolist()


def count_naively(reads):
    depth, introns = np.zeros(SEQUENCE_LENGTH), Counter()
    for read in reads:
        position = read.start
        for length, code in read.operations if not read.flag & 0x704 else ():
            depth[position : position + length] += code in "MD=X"
            introns.update([(position, position + length)] * (code == "N"))
            position += length * (code in "MDN=X")
    return depth, introns


@pytest.mark.parametrize("name", ["generated", "reads.bam", "reads.cram"])
def test_reads_give_introns_coverage_and_chains(genome, tmp_path, name):
    evidence = open_evidence(genome, write_bam(tmp_path / "a.bam") if name == "generated" else DATA / name)
    assert list_hints(evidence) == READ_INTRONS
    assert len(evidence.get_hints(*WHOLE)) == len(READ_INTRONS)
    assert (evidence.get_coverage(*WHOLE) == count_naively(READS)[0]).all()
    chains = evidence.get_transcripts(*WHOLE)
    assert np.array([chains.start, chains.end, chains.count, chains.strand]).T.tolist() == [
        [900, 1950, 2, 1],
        [64_900, 66_400, 2, 1],
    ]


def test_any_range_matches_naive_counts(genome, tmp_path):
    random = np.random.default_rng(1)
    reads = [
        Read(int(start), f"{a}M{gap}N{b}M1D5M" if a % 2 else f"{a}M")
        for start, a, gap, b in random.integers((0, 1, 20, 1), (60_000, 90, 9000, 90), (400, 4))
    ]
    evidence, (depth, introns) = open_evidence(genome, write_bam(tmp_path / "a.bam", reads)), count_naively(reads)
    for start, end in np.sort(random.integers(0, SEQUENCE_LENGTH, (20, 2))).tolist():
        expected = [(a, b, count) for (a, b), count in sorted(introns.items()) if a < end and b > start]
        assert list_hints(evidence, query=("chr", start, end), fields=("start", "end", "count")) == expected
        assert (evidence.get_coverage("chr", start, end) == depth[start:end]).all()


def test_reads_are_sampled_at_great_depth(genome, tmp_path):
    evidence = open_evidence(genome, write_bam(tmp_path / "a.bam", [Read(10, "30M")] * 100 + [Read(16_380, "30M")]))
    assert evidence.get_reads(*WHOLE).start.tolist() == [10] * MAX_READS_PER_WINDOW + [16_380]
    assert evidence.get_coverage("chr", 10, 11) == 100


@pytest.mark.parametrize(
    "rows",
    [
        ["chr|1100|1200|j|7|+"],
        ["chr|1100|1200|j|3|.", "CHR|1|1|j|1|.", "chr|1100|1200|j|4|+"],
        ["track name=junctions", "chr|1080|1230|JUNC01|7|?|1080|1230|255,0,0|2|20,30|0,120"],
        ["chr|1101|1200|1|1|0|7|2|30"],
        ["chr|b2h|intron|1101|1200|0|.|.|mult=6;pri=4;src=E", "chr|b2h|intron|1101|1200|0|.|.|grp=a;src=E"],
        ["chr|TopHat2|intron|1101|1200|7|+|.|."],
    ],
)
def test_junction_dialects_agree(read_text, rows):
    evidence = read_text(*rows)
    assert evidence.get_hints(*WHOLE).tolist() == [(1100, 1200, 7, 1, -1, INTRON, RNA, False)]
    assert evidence.get_coverage(*WHOLE) is None


def test_repeated_protein_hints_count_once(read_text):
    evidence = read_text(
        "chr|ProtHint|intron|1101|1200|2|+|.|src=P;mult=23;pri=4;",
        "chr|ProtHint|intron|1101|1200|23|+|.|src=M;mult=23;pri=4",
        "chr|ProtHint|intron|1101|1200|1|+|.|grp=a;src=C;pri=4;",
        "chr|ProtHint|Intron|1501|1700|3|+|.|al_score=0.1; splice_sites=gc_ag;",
        "chr|ProtHint|start_codon|1001|1003|18|+|0|al_score=0.3;",
        "chr|ProtHint|CDSpart|1216|1400|1|+|2|grp=a;src=C;pri=4;",
        "chr|RepeatMasker|nonexonpart|1|50|0|.|.|src=RM",
    )
    assert evidence.get_hints(*WHOLE).tolist() == [
        (1000, 1003, 18, 1, -1, START_CODON, PROTEIN, False),
        (1100, 1200, 23, 1, -1, INTRON, PROTEIN, True),
        (1215, 1400, 1, 1, 2, CDS_PART, PROTEIN, False),
        (1500, 1700, 3, 1, -1, INTRON, PROTEIN, False),
    ]


def test_miniprot_gives_codons_and_coding_parts(read_text):
    evidence = read_text(
        "##gff-version 3",
        "chr|miniprot|mRNA|2901|3190|401|-|.|ID=MP1;Rank=1;Target=p 1 66",
        "chr|miniprot|CDS|3091|3190|144|-|0|Parent=MP1;Rank=1;Target=p 1 33",
        "chr|miniprot|CDS|2901|3000|257|-|2|Parent=MP1;Rank=1;Target=p 34 66",
        "chr|miniprot|stop_codon|2901|2903|0|-|0|Parent=MP1;Rank=1",
    )
    assert list_hints(evidence, fields=("start", "end", "source")) == [(3000, 3090, PROTEIN)]
    assert list_hints(evidence, CDS_PART, fields=("start", "phase")) == [(2900, 2), (3090, 0)]
    assert list_hints(evidence, START_CODON) == [(3187, 3190, -1, 1)]
    assert list_hints(evidence, STOP_CODON) == [(2900, 2903, -1, 1)]
    assert evidence.get_transcripts(*WHOLE).source.tolist() == [PROTEIN]


def test_psl_gaps_are_introns_only_if_long_and_exact(read_text):
    evidence = read_text(
        "psLayout version 3\n\nmatch|mis-\n     |match\n-------",
        "9|0|0|0|0|0|3|0|-|est|500|0|500|chr|70000|1000|1800|4|100,98,200,90,|0,100,198,410,|1000,1200,1300,1710,",
    )
    assert list_hints(evidence) == [(1100, 1200, 1, 1)]
    assert list_hints(evidence, EXON_PART, fields=("start", "end")) == [(1000, 1100), (1200, 1500), (1710, 1800)]


@pytest.mark.parametrize(
    ("rows", "count"),
    [
        (["chr|1000|1800|t|60|+|1000|1800|0|3|100,300,100,|0,200,700,"], 1),
        (
            [
                f'chr|StringTie|{kind}|{start}|{end}|1000|.|.|gene_id "g"; transcript_id "t"; cov "8.2";'
                for kind, start, end in [
                    ("transcript", 1001, 1800), ("exon", 1001, 1100), ("exon", 1201, 1500), ("exon", 1701, 1800)
                ]
            ],
            8,
        ),
    ],
)  # fmt: skip
def test_transcripts_give_chains(read_text, rows, count):
    evidence = read_text(*rows)
    assert list_hints(evidence) == [(1100, 1200, 1, count), (1500, 1700, 1, count)]
    assert evidence.get_transcripts(*WHOLE).blocks[["start", "end", "strand"]].tolist() == [
        (1000, 1100, 1), (1200, 1500, 1), (1700, 1800, 1)
    ]  # fmt: skip


def test_files_are_summed_and_cached_until_one_changes(genome, tmp_path):
    (coverage := tmp_path / "a.bedgraph").write_text("chr\t1049\t1051\t-2.5\n")
    paths = write_bam(tmp_path / "a.bam"), write_bam(tmp_path / "b.bam"), coverage
    evidence = open_evidence(genome, *paths)
    assert evidence.get_coverage("chr", 1048, 1052).tolist() == [4, 6.5, 12.5, 10]
    assert list_hints(evidence)[0] == (1100, 1200, 1, 12)
    assert open_evidence(genome, *paths) is evidence
    coverage.write_text("chr\t0\t1\t1\n")
    assert open_evidence(genome, *paths) is not evidence


@pytest.mark.parametrize("orientation", [Orientation(1150), Orientation(0, True), Orientation(2000, True)])
def test_evidence_follows_rotation_and_strand(tmp_path, orientation):
    genome = orient_genome(make_genome(generate_spliced_bases(), circular=True), {"chr": orientation})
    evidence = open_evidence(genome, write_bam(tmp_path / "a.bam"))
    expected = [(*orientation.map_range(a, b, SEQUENCE_LENGTH), orientation.sign * s, n) for a, b, s, n in READ_INTRONS]
    assert [hint for hint in list_hints(evidence) if hint[0] >= 0] == sorted(expected)
    depth = np.roll(count_naively(READS)[0], -orientation.offset)[:: orientation.sign]
    assert (evidence.get_coverage(*WHOLE) == depth).all()
    assert set(evidence.get_transcripts(*WHOLE).strand) == {orientation.sign}


def test_names_are_matched(tmp_path):
    genome = Genome.from_sequences(Sequence("1", generate_spliced_bases()), Sequence("2", b"ACGT"))
    path = write_bam(tmp_path / "a.bam", [*READS, Read(0, "9M", reference=1)], {"chr1": SEQUENCE_LENGTH, "chrX": 50})
    evidence = open_evidence(genome, path)
    assert list_hints(evidence, query=("1", 0, SEQUENCE_LENGTH)) == READ_INTRONS
    assert evidence.get_coverage("2", -1, 5).tolist() == [0] * 6
    assert evidence.warnings == ["a.bam: no open sequence matches chrX."]


@pytest.mark.parametrize(
    ("options", "damage", "message"),
    [
        ({}, lambda path: Path(f"{path}.bai").unlink(), "samtools index a.bam"),
        ({}, lambda path: Path(f"{path}.bai").write_bytes(b"BAI\1\5"), "index of another file"),
        ({}, lambda path: path.write_bytes(path.read_bytes()[:-28]), "truncated"),
        ({"order": "queryname"}, str, "not sorted.*samtools sort"),
        ({"lengths": {"chr": 80_000}}, str, "80,000 bases, not 70,000.*another assembly"),
        ({"lengths": {"scaffold": 70_000}}, str, "evidence on scaffold, but the open sequences are chr"),
        ({"reads": []}, str, "no aligned reads"),
    ],
)
def test_unusable_bam_gets_remedy(genome, tmp_path, options, damage, message):
    damage(path := write_bam(tmp_path / "a.bam", **options))
    with pytest.raises(InputError, match=message):
        open_evidence(genome, path)


def test_cram_container_of_two_references_gives_only_reads_of_one(genome):
    assert list_hints(open_evidence(genome, DATA / "contigs.cram")) == READ_INTRONS


def test_cram_needs_its_bases_and_index(genome, tmp_path):
    with pytest.raises(InputError, match="other bases than those that are open"):
        open_evidence(make_genome(generate_dna(SEQUENCE_LENGTH, seed=9)), DATA / "reads.cram").get_hints(*WHOLE)
    with pytest.raises(InputError, match=r"reads\.cram\.crai, is missing"):
        open_evidence(genome, shutil.copy(DATA / "reads.cram", tmp_path))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([""], "empty"),
        (["@HD|VN:1.6"], "SAM.*samtools sort"),
        ([">est", "ACGTACGT"], "not alignments"),
        (["chr|Prodigal|CDS|1|90|.|+|0|ID=a"], "no introns, alignments or coverage"),
        (["chr|b2h|intron|90001|90100|0|.|.|src=E"], "another assembly"),
        ([f"chr|{start}|{start + 90}|gene|0|+" for start in range(7000, 9000, 50)], "exactly one intron"),
    ],
)
def test_text_without_evidence_gets_remedy(read_text, rows, message):
    with pytest.raises(InputError, match=message):
        read_text(*rows)


def test_loading_reads_as_a_sequence_names_the_option(tmp_path):
    with pytest.raises(InputError, match="--evidence"):
        load(write_bam(tmp_path / "a.bam"))
