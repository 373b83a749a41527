"""Explains a joined gene: its fragments, its breaks and the evidence for them."""

from collections import defaultdict
from collections.abc import Iterator

from guiapp.analysis.feature_explanation import FeatureExplanation
from guiapp.genes.pseudogenes.breaks import load_network
from guiapp.genes.pseudogenes.features import (
    build_repaired_gene,
    describe_recoding,
    describe_slippery_site,
    format_position,
)
from guiapp.genes.pseudogenes.finder import JoinedGene, get_cause
from guiapp.genes.pseudogenes.links import Link
from guiapp.genome.feature import Feature
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.locus import Locus
from guiapp.genome.reading_frames import FRAME_NAMES, compute_piece_frames
from guiapp.genome.sequence import Sequence

_CAUSES = {-1: "a -1 frameshift near", 0: "a stop codon at", 1: "a +1 frameshift near"}
_SUGGESTION_ADVICE = "The genes stay as they are unless you copy this to the working annotation."
_PRIOR_NAMES = {"mutation": "Prior", "slippage": "Prior, with the site", "recoding": "Prior, with the recoding"}


def explain_joined_gene(genome: Genome, gene: JoinedGene) -> FeatureExplanation:
    """The score parts are those of the most probable break, which gives the gene its confidence."""
    repaired, best = build_repaired_gene(genome, gene), max(gene, key=lambda link: link.log_odds)
    sequence, cause = genome[repaired.seqid], get_cause(gene)
    if cause == "slippage":
        heading, site = "programmed frameshift", describe_slippery_site(best.candidate, sequence)
        verdict = f"A slippery site allows a {site}, with probability {best.confidence:.2f}."
    elif cause == "recoding":
        heading = "selenoprotein" if best.amino_acid == "Sec" else "recoded stop codon"
        verdict = " ".join(f"{describe_recoding(link, sequence)}: {_explain_recoding(link)}." for link in gene)
    else:
        heading, causes = "pseudogene", " and ".join(_describe_cause(link, sequence) for link in gene)
        verdict = f"One gene that is broken by {causes}."
        if not best.is_confirmed:
            verdict = f"This may be one gene that is broken by {causes}, but intact neighbours often score as high."
    if not best.is_confirmed:
        heading, verdict = f"possible {heading}", f"{verdict} {_SUGGESTION_ADVICE}"
    fragments = {} if cause == "recoding" else dict(_describe_fragments(repaired, sequence))
    details = fragments | _describe_homology(best)
    return FeatureExplanation(heading.capitalize(), verdict, _compute_score_parts(best), details)


def _explain_recoding(link: Link) -> str:
    if (hit := link.candidate.evidence.hit) and hit.has_recoded_residue:
        return f"{hit.identifier} has {hit.residue} there"
    if link.is_confirmed:
        return "the genome has tRNA-Sec, a SECIS-like hairpin follows, and the coding signal continues"
    return "a tRNA of this genome reads that codon, but it may also be a mutation or the gene's real end"


def _describe_cause(link: Link, sequence: Sequence) -> str:
    position = int(format_position(link.site, link.candidate.strand, sequence))
    return f"{_CAUSES[link.candidate.shift]} {position:,} (probability {link.confidence:.2f})"


def _describe_fragments(repaired: Feature, sequence: Sequence) -> Iterator[tuple[str, str]]:
    frames = compute_piece_frames(Features.from_features([repaired])).tolist()
    for number, ((start, end, _), frame) in enumerate(zip(repaired.pieces, frames, strict=True), 1):
        location = Locus(sequence.name, start, end).format(sequence).rpartition(":")[2]
        yield f"Fragment {number}", f"{location}, frame {FRAME_NAMES[frame]}, {(end - start) // 3:,} codons"


def _describe_homology(link: Link) -> dict[str, str]:
    if not (hit := link.candidate.evidence.hit):
        return {}
    if hit.gain_bits is None:
        return {"Known protein": f"one fragment already reaches the end of {hit.identifier}"}
    return {"Known protein": f"joining the fragments adds {hit.gain_bits:.0f} bits to the match with {hit.identifier}"}


def _compute_score_parts(link: Link) -> dict[str, float]:
    """Divide the log-odds of `link` among the types of evidence."""
    evidence, network, parts = link.candidate.evidence, load_network(), defaultdict[str, float](float)
    inputs = dict(zip(network.input_names.tolist(), evidence.inputs[:, None], strict=True))
    for name, value in network.compute_contributions(inputs, 0).items():
        parts[name.partition(":")[0]] += value
    if evidence.hit:
        parts["Homology"] = evidence.hit.log_odds + evidence.hit.penalty * (link.cause == "slippage")
    parts[_PRIOR_NAMES[link.cause]] = link.log_odds - sum(parts.values())
    return dict(parts)
