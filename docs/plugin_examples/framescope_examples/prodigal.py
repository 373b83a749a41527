"""A track of the genes that Prodigal calls. The program must be on the PATH."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import guiapp
from guiapp.runtime.jobs import checkpoint

MODE = guiapp.Parameter(
    "prodigal_mode", "single", "Single trains on the genome; meta does not.", choices=("single", "meta"), live=False
)


def run_command(command):
    """Run `command` to its end, or kill it when the user cancels."""
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, errors="replace") as process:
        try:
            while process.returncode is None:
                checkpoint()
                with suppress(subprocess.TimeoutExpired):
                    _, messages = process.communicate(timeout=0.1)
        finally:
            process.kill()
    if process.returncode:
        raise guiapp.InputError(f"Prodigal exited with status {process.returncode}: {messages.strip()[-300:]}")


def call_genes(genome, mode):
    if not (executable := shutil.which("prodigal")):
        raise guiapp.InputError("prodigal is not on the PATH. Install it, or remove its track.")
    with TemporaryDirectory() as directory:
        fasta_path, gff_path = Path(directory, "genome.fna"), Path(directory, "genes.gff")
        with fasta_path.open("wb") as file:
            for name, sequence in genome.sequences.items():
                file.write(f">{name}\n".encode())
                for start in range(0, sequence.length, 6000):  # Prodigal truncates long lines.
                    file.write(sequence.get_bases(start, min(start + 6000, sequence.length)) + b"\n")
        run_command([executable, "-q", "-p", mode, "-f", "gff", "-i", fasta_path, "-o", gff_path])
        return guiapp.load(fasta_path, gff_path).features


class Prodigal(guiapp.Analysis):
    name = "prodigal"
    title = "Prodigal genes"
    help = "The genes that Prodigal calls. Compare them with the other tracks in the Accuracy panel."
    draws = "features"
    default_formats = "gff3", "faa"
    parameters = (MODE,)

    def get_genes(self, genome, settings):
        mode = settings["prodigal_mode"]
        return genome.cache.get((self.name, mode), lambda: call_genes(genome, mode))

    def prepare(self, genome, settings):
        self.get_genes(genome, settings)  # Here, panning and zooming do not cancel the program.

    def compute(self, genome, locus, settings):
        return self.get_genes(genome, settings).filter(seqid=locus.seqid, start=locus.start, end=locus.end)


ANALYSIS = Prodigal()
