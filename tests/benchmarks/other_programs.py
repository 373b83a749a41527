"""Checks that the sequences that Framescope derives from other programs' files equal the programs' own.

Runs Debian's augustus, snap, prodigal, tigr-glimmer, aragorn and barrnap on pieces of real genomes. The pieces are cut
at fixed positions, so that many genes are partial.
"""

import gzip
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from functools import partial
from pathlib import Path

from Bio import SeqIO
from Bio.Seq import Seq

import guiapp
from guiapp.genome.hierarchy import is_transcript
from guiapp.genome.protein import translate_feature
from guiapp.runtime.errors import InputError
from tests.benchmarks.harness import make_parser, print_table

# The genome, and the start, length and number of its consecutive pieces.
PIECES = {
    "fly": ("euk/dmelanogaster_2R", 7_000_000, 6_000, 30),
    "bacterium": ("prok/hinfluenzae", 100_000, 40_000, 8),
    "chromosome": ("prok/hinfluenzae", 100_000, 320_000, 1),
}
SNAP_MODEL = "/usr/share/snap/HMM/D.melanogaster.hmm"


def write_pieces(shared, directory, name):
    genome, first, length, count = PIECES[name]
    sequence = guiapp.load(shared / "data" / f"{genome}.fna.gz").first
    starts = range(first, first + count * length, length)
    records = (f">piece{start}\n{sequence.get_bases(start, start + length).decode().upper()}\n" for start in starts)
    (path := directory / f"{name}.fna").write_text("".join(records))
    return path


def run_command(fasta, command, output_name="stdout"):
    """Run `command` beside `fasta`, and return the path of its standard output."""
    with (path := fasta.with_name(output_name)).open("wb") as output:
        subprocess.run(command.split(), cwd=fasta.parent, stdout=output, stderr=subprocess.DEVNULL, check=True)
    return path


def read_sequences(path):
    return [str(record.seq).upper().removesuffix("*") for record in SeqIO.parse(path, "fasta-pearson")]


def parse_augustus_proteins(text):
    """AUGUSTUS writes an X for the incomplete first codon of a partial gene."""
    matches = re.findall(r"protein sequence = \[(.*?)\]", text, re.DOTALL)
    return [re.sub(r"[#\s]", "", match).removeprefix("X") for match in matches]


def run_augustus(options, fasta):
    path = run_command(fasta, f"augustus --species=fly --softmasking=0 {options} {fasta.name}", "augustus.gff")
    return path, parse_augustus_proteins(path.read_text())


def run_snap(fasta):
    path = run_command(fasta, f"snap-hmm -gff -quiet -aa snap.faa {SNAP_MODEL} {fasta.name}", "snap.gff")
    return path, read_sequences(fasta.with_name("snap.faa"))


def run_prodigal(options, fasta):
    path = run_command(fasta, f"prodigal -q -a prodigal.faa {options} -i {fasta.name}", "prodigal.out")
    return path, read_sequences(fasta.with_name("prodigal.faa"))


def run_glimmer(fasta):
    """Glimmer writes no proteins, so its coding sequences are translated by Biopython."""
    run_command(fasta, f"tigr-glimmer long-orfs -n -t 1.15 {fasta.name} orfs")
    training = run_command(fasta, f"tigr-glimmer extract -t {fasta.name} orfs", "training")
    with training.open("rb") as stream:
        subprocess.run(["tigr-glimmer", "build-icm", "-r", "icm"], cwd=fasta.parent, stdin=stream, check=True)
    run_command(fasta, f"tigr-glimmer glimmer3 -o50 -g110 -t30 --linear {fasta.name} icm glimmer")
    path = fasta.with_name("glimmer.predict")
    fasta.with_name("coordinates").write_text(path.read_text().partition("\n")[2])
    genes = read_sequences(run_command(fasta, f"tigr-glimmer extract {fasta.name} coordinates"))
    return path, [str(Seq(gene).translate(11, cds=True)) for gene in genes]


def run_aragorn(options, fasta):
    path = run_command(fasta, f"aragorn -t -l {options} {fasta.name}", "aragorn.txt")
    sequences = run_command(fasta, f"aragorn -t -l -fo {fasta.name}").read_text()
    return path, [re.sub(r"\s", "", text).upper() for text in re.findall(r"(?m)^>tRNA.*\n((?:[a-z]+\n)+)", sequences)]


def run_barrnap(fasta):
    path = run_command(fasta, f"barrnap --threads 1 --outseq barrnap.fna {fasta.name}", "barrnap.gff")
    return path, read_sequences(fasta.with_name("barrnap.fna"))


# The title, the program, its input and the function that returns its annotation file and its own sequences.
RUNS = (
    ("AUGUSTUS, GTF", "augustus", "fly", partial(run_augustus, "--UTR=off")),
    ("AUGUSTUS, GFF3", "augustus", "fly", partial(run_augustus, "--UTR=off --gff3=on")),
    ("AUGUSTUS, GTF with UTRs", "augustus", "fly", partial(run_augustus, "--UTR=on --print_utr=on")),
    ("AUGUSTUS, GFF3 with UTRs", "augustus", "fly", partial(run_augustus, "--UTR=on --gff3=on")),
    ("AUGUSTUS, complete genes, stop outside the CDS", "augustus", "fly",
     partial(run_augustus, "--UTR=off --gff3=on --genemodel=complete --stopCodonExcludedFromCDS=true")),
    ("SNAP, GFF", "snap-hmm", "fly", run_snap),
    ("Prodigal, GFF", "prodigal", "bacterium", partial(run_prodigal, "-f gff")),
    ("Prodigal, default format", "prodigal", "bacterium", partial(run_prodigal, "")),
    ("Glimmer", "tigr-glimmer", "chromosome", run_glimmer),
    ("ARAGORN, batch table", "aragorn", "bacterium", partial(run_aragorn, "-w")),
    ("barrnap", "barrnap", "bacterium", run_barrnap),
)  # fmt: skip


def translate_whole_codons(cds, sequence):
    """Return the protein as the programs write it. Framescope, like NCBI, also translates GT- and CCN."""
    codons = re.findall(b"...", cds.get_bases(sequence)[cds.phase :])
    residues = zip(translate_feature(cds, sequence), codons, strict=False)
    return "".join("X" if codon.upper().strip(b"ACGT") else residue for residue, codon in residues)


def compare_sequences(fasta, annotation, expected):
    """Return the sequence counts of the program and of Framescope, and how many are equal in each translation."""
    try:
        genome = guiapp.load(fasta, annotation)
    except InputError:
        return len(expected), "not read", 0, 0
    features = [feature for track in genome.annotations for feature in track.features]
    rnas = [f.get_bases(genome[f.seqid]).decode() for f in features if is_transcript(f.kind)]
    variants = [
        [translate(f, genome[f.seqid]) for f in features if f.kind == "CDS"] or rnas
        for translate in (translate_feature, translate_whole_codons)
    ]
    return len(expected), len(variants[0]), *((Counter(actual) & Counter(expected)).total() for actual in variants)


def main():
    shared, rows = make_parser(__doc__).parse_args().shared, []
    with tempfile.TemporaryDirectory() as directory:
        inputs = {name: write_pieces(shared, Path(directory), name) for name in PIECES}
        for title, program, name, run_program in RUNS:
            if shutil.which(program):
                rows.append((title, *compare_sequences(inputs[name], *run_program(inputs[name]))))
            else:
                print(f"Skipped {title}: {program} is not installed.")
    path = shared / "data/evidence/dmelanogaster_2R/peer_augustus_with_hints_7-8mb.gff.gz"
    expected = parse_augustus_proteins(gzip.decompress(path.read_bytes()).decode())
    fasta = shared / "data/euk/dmelanogaster_2R.fna.gz"
    rows.append(("AUGUSTUS with hints (stored output)", *compare_sequences(fasta, path, expected)))
    print_table(("Program", "Its sequences", "Framescope's", "Equal", "Equal in whole, unambiguous codons"), rows)
    sys.exit(0 if all(expected == actual == max(equal) for _, expected, actual, *equal in rows) else 1)


if __name__ == "__main__":
    main()
