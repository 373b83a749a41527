"""A randomly mutated file either loads and can be exported, or raises InputError."""

import os
import random
from contextlib import suppress

import pytest

from guiapp.formats.export import write_genome, write_signal
from guiapp.formats.loading.load import load
from guiapp.formats.registry import GENOME_FORMATS
from guiapp.runtime.errors import InputError
from tests.formats.samples import ANNOTATIONS, BEDGRAPH, DNA, FASTA, make_twobit
from tests.formats.test_export import EDGE_CASE_GENBANK
from tests.formats.test_predictions import ARAGORN_BATCH, ARAGORN_REPORT, TRNASCAN_HEADER, TRNASCAN_ROWS
from tests.formats.test_reader_cases import CASES

ROUND_COUNT = int(os.environ.get("FUZZ_ROUNDS", "150"))
SEED_FILES = {
    name: text.encode()
    for name, text in (ANNOTATIONS | {"fasta": FASTA, "bg": BEDGRAPH, "odd": EDGE_CASE_GENBANK}).items()
}
OTHER_FILES = {
    "aragorn": ARAGORN_REPORT.replace("f a title", "chr1"),
    "aragorn -w": ARAGORN_BATCH.replace(">f", ">chr1") + ">chr1\n1 tmRNA [590,200] 84,164 AND*\n",
    "trnascan": TRNASCAN_HEADER + TRNASCAN_ROWS.replace("f ", "chr1"),
    "glimmer": ">chr1\norf00001 101 220 +2 9.10\norf00002 20 591 -1 3.00\norf00003 -1 601 +2 3.00\n",
    "prodigal": (CASES / "prodigal_default.gbk").read_text().replace("ctgA", "chr1"),
    "sco": '# Sequence Data: seqnum=1;seqlen=600;seqhdr="chr1"\n# Model Data: a;transl_table=11\n>1_1_90_+\n',
    "wig": "track name=a\nfixedStep chrom=chr1 start=5 step=3\n1\n2\nvariableStep chrom=chr1 span=4\n50 1\n60 2\n",
}
SEED_FILES |= {name: text.encode() for name, text in OTHER_FILES.items()}
SEED_FILES["2bit"] = make_twobit({"chr1": DNA[:50] + b"NNacgt"})
TOKENS = [
    *(bytes([byte]) for byte in b'\t\n\r "%,;=<>()./-^:#0\0\xff'),
    *(b"", b"..", b"//", b"9" * 30, b"nan", b"inf", b"1e308"),
    *(b"join(", b"Parent=t2", b"ID=", b"%0A", b"\t\t", b"700"),
]


def mutate_bytes(data, generator):
    """Apply one to four random edits: insert a token or a line, truncate, or resample the lines."""
    for _ in range(generator.randint(1, 4)):
        offset, lines = generator.randrange(min(len(data), 1500) + 1), data.splitlines(True) or [b""]
        with_token = data[:offset] + generator.choice(TOKENS) + data[offset + generator.randrange(4) :]
        with_line = data[:offset] + generator.choice(lines) + data[offset:]
        resampled = b"".join(generator.choices(lines, k=len(lines)))
        data = generator.choice([*[with_token] * 6, data[:offset], with_line, resampled])
    return data


@pytest.mark.parametrize("name", SEED_FILES)
def test_mutated_file_loads_and_exports_or_raises_input_error(save, capsysbinary, name):
    loaded_count = 0
    for seed in range(ROUND_COUNT):
        generator = random.Random(seed)
        path = save(mutate_bytes(SEED_FILES[name], generator))
        with suppress(InputError):
            is_alone = name in ("fasta", "2bit") or seed % 3 == 0
            genome = load(path, stand_ins=True) if is_alone else load(FASTA, path, circular=seed % 2 == 0)
            loaded_count += 1
            for signal in genome.signals:
                signal.compute_means("chr1", 0, 600, 7)
                write_signal(None, genome, signal)
            for key in GENOME_FORMATS:
                with suppress(InputError):
                    write_genome(None, genome, format=key)
            capsysbinary.readouterr()
    assert 0 < loaded_count < ROUND_COUNT
