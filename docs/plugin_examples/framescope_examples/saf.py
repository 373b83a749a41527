"""Reads and writes SAF, the annotation table of featureCounts. Its positions are 1-based and inclusive."""

from guiapp import Feature, Features, Format, ParsedFile, Piece, Plugin

HEADER = "GeneID\tChr\tStart\tEnd\tStrand"
STRANDS = {"+": 1, "-": -1, ".": 0}


def read_saf(stream):
    features, warnings = [], []
    for line_number, line in stream.iter_lines():
        if line.startswith(HEADER.encode()):
            continue
        try:
            name, seqid, first, last, strand = line.decode().split("\t")[:5]
            piece = Piece(int(first) - 1, int(last), STRANDS[strand])
        except ValueError, KeyError:
            piece = None
        if piece and 0 <= piece.start < piece.end:
            features.append(Feature(seqid, "exon", (piece,), qualifiers=(("Name", name),)))
        else:
            warnings.append(f"Line {line_number} was left out: expected {HEADER.split()}.")
    return ParsedFile("SAF", features=Features.from_features(features), warnings=warnings)


def write_saf(request):
    yield f"{HEADER}\n"
    for feature in request:
        name = "_".join(feature.label.split()) or feature.kind
        for start, end, strand in feature.pieces:
            yield f"{name}\t{feature.seqid}\t{start + 1}\t{end}\t{'.+-'[strand]}\n"


def is_saf(sample):
    return sample.head.startswith(HEADER.encode())


PLUGIN = Plugin(formats=[Format("SAF", write_saf, extensions=("saf",), reader=read_saf, detector=is_saf)])
