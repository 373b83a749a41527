"""The synthetic phage with an annotation, in which the genes of LATE_START_INDICES begin at their second ATG."""

from tests.phage import SECOND_START, generate_phage_dna, write_phage

GENE_COUNT = 16
LATE_START_INDICES = 2, 7  # One on each strand.
_LEADER = b"TAATTAATTAAGGAGGTAAAACC"


def list_gene_ranges():
    """Return the 0-based start, the end and the strand of each gene, from its first ATG."""
    ranges = []
    for index in range(GENE_COUNT):
        start = len(generate_phage_dna(index)) - 60 + 40 + index
        end = len(generate_phage_dna(index + 1)) - 60
        ranges.append((start, end - len(_LEADER), -1) if index % 4 == 3 else (start + len(_LEADER), end, 1))
    return ranges


def write_annotated_phage(directory):
    lines = ["##gff-version 3"]
    for index, (start, end, strand) in enumerate(list_gene_ranges()):
        if index in LATE_START_INDICES:
            start, end = (start + SECOND_START, end) if strand > 0 else (start, end - SECOND_START)
        location = f"{start + 1}\t{end}\t.\t{'+' if strand > 0 else '-'}"
        lines.append(f"phage\tt\tgene\t{location}\t.\tID=g{index};locus_tag=P_{index:02}")
        qualifiers = f"ID=c{index};Parent=g{index};locus_tag=P_{index:02};product=protein {index}"
        lines.append(f"phage\tt\tCDS\t{location}\t0\t{qualifiers}")
    (directory / "phage.gff3").write_text("\n".join(lines) + "\n")
    return write_phage(directory), directory / "phage.gff3"
