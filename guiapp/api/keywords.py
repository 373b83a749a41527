"""The parameters as typed keywords, each with its default, for editors and type checkers.

Generated from their declarations by `python -m guiapp.api.keyword_generator`. Do not edit.
"""
# ruff: noqa: E501
# fmt: off

from collections.abc import Sequence
from os import PathLike
from typing import Annotated, Literal, TypedDict

type _Path = str | PathLike[str]


class CurveKeywords(TypedDict, total=False):
    window: Annotated[int, 270]
    """The window length. Longer windows are less noisy but blur gene boundaries. Default: 270 bp."""
    step: Annotated[int, 12]
    """The distance between window starts. Smaller steps give a finer curve and larger exports. Default: 12 bp."""
    q: Annotated[float, 1.4]
    """The Renyi order of I_q. 1 is Shannon's; larger orders give the most frequent bases more weight. Default: 1.4."""
    p: Annotated[float, 1.6]
    """The exponent of D_p. Larger exponents give the largest differences between frames more weight. Default: 1.6."""
    frame: Annotated[Literal['all', '1', '2', '3', 1, 2, 3], 'all']
    """The frame whose G+C fraction is reported. With all, exports give the maximum minus the minimum. Default: all."""
    word: Annotated[int, 3]
    """The k-mer length. Longer k-mers detect longer patterns but need longer windows. Default: 3 bp."""
    estimator: Annotated[Literal['auto', 'plug-in', 'corrected', 'bayes', 'grassberger', 'nsb'], 'auto']
    """The entropy estimator. Auto selects NSB for small samples and the bias correction for large ones. Default:
    auto."""
    prior: Annotated[float, 1.0]
    """The Bayes estimator's pseudocount for each state. Larger values shrink towards a uniform distribution. Default:
    1.0."""
    distance: Annotated[int, 3]
    """The distance between the two bases of a pair. Default: 3 bp."""


class SegmentKeywords(TypedDict, total=False):
    significance: Annotated[float, 0.9]
    """The minimum significance of each change point. Higher levels give fewer and longer segments. Default: 0.9."""
    alphabet: Annotated[Literal['12', '4', 12, 4], '12']
    """12 symbols (base and frame) split at gene boundaries; 4 (base alone) split where composition changes. Default:
    12."""
    segment_rule: Annotated[Literal['integrated', 'threshold'], 'integrated']
    """How segments are classified: by integrated likelihood, or by a chi-square p-value against the threshold. Default:
    integrated."""
    segment_odds: Annotated[float, 2.0]
    """The log odds above which a segment counts as coding. Higher values call fewer segments. Default: 2.0 nats."""
    threshold: Annotated[float | Literal['auto'], 'auto']
    """The p-value at which a window counts as coding. Smaller values raise the line and call fewer bases. With auto, it
    is chosen from the genome by its false-discovery rate. Default: auto."""


class RegionKeywords(SegmentKeywords, total=False):
    window: Annotated[int, 270]
    """The window length. Longer windows are less noisy but blur gene boundaries. Default: 270 bp."""
    step: Annotated[int, 12]
    """The distance between window starts. Smaller steps give a finer curve and larger exports. Default: 12 bp."""
    q: Annotated[float, 1.4]
    """The Renyi order of I_q. 1 is Shannon's; larger orders give the most frequent bases more weight. Default: 1.4."""
    p: Annotated[float, 1.6]
    """The exponent of D_p. Larger exponents give the largest differences between frames more weight. Default: 1.6."""
    prior: Annotated[float, 1.0]
    """The Bayes estimator's pseudocount for each state. Larger values shrink towards a uniform distribution. Default:
    1.0."""
    method: Annotated[Literal['windows', 'segments', 'hmm'], 'windows']
    """The source of the coding regions. Default: windows."""
    measure: Annotated[str, 'ami']
    """The measure whose windows are compared with the threshold. Default: ami."""
    decoding: Annotated[Literal['posterior', 'viterbi'], 'posterior']
    """Call each base by its own probability, or follow the single likeliest path, which ignores the cut-off. Default:
    posterior."""
    posterior: Annotated[float, 0.5]
    """The probability above which a base counts as coding. Higher values call less. Default: 0.5."""
    snap: Annotated[Literal['orf', 'none'], 'orf']
    """With orf, regions are the ORFs or exons that the coding intervals support, with a strand and a frame. With none,
    they are the intervals themselves. Default: orf."""
    min_length: Annotated[int, 120]
    """The minimum length of a region. Shorter regions are dropped. Default: 120 bp."""
    merge_gap: Annotated[int, 45]
    """The maximum distance between two coding intervals that are merged, before any snapping. Default: 45 bp."""


class GeneKeywords(TypedDict, total=False):
    confidence: Annotated[float, 0.5]
    """The minimum probability at which a gene is called. Higher values call fewer. Default: 0.5."""
    min_gene_length: Annotated[int, 90]
    """The fewest coding bases of a gene, with its stop codon. Default: 90 bp."""
    max_overlap: Annotated[int, 200]
    """The most bases that two prokaryote genes may share. Default: 200 bp."""
    sensitivity: Annotated[float, 0.0]
    """Log-odds in favour of a eukaryote's exons. Higher values call more. Default: 0.0."""
    max_intron: Annotated[int, 100000]
    """The longest intron of a eukaryote's gene. Lower values split genes. Default: 100000 bp."""
    evidence_weight: Annotated[float, 1.0]
    """How far evidence moves a eukaryote's genes. 1 is as far as it proved reliable; at 0 it serves only in training.
    Default: 1.0."""
    isoform_support: Annotated[float, 0.2]
    """The fraction of the RNA reads that an alternative isoform must exceed. Lower values call more, and 1 calls none.
    Default: 0.2."""
    organism: Annotated[Literal['auto', 'prokaryote', 'eukaryote', 'transcripts'], 'auto']
    """Which finder runs. Only the eukaryote one knows introns; phages take the prokaryote one, and mRNA or CDS sets the
    one for transcripts. Default: auto."""
    code: Annotated[Literal['auto', '1', '2', '3', '4', '5', '6', '9', '10', '11', '12', '13', '14', '15', '16', '21', '22', '23', '24', '25', '26', '27', '28', '29', '30', '31', '32', '33', 1, 2, 3, 4, 5, 6, 9, 10, 11, 12, 13, 14, 15, 16, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33], 'auto']
    """The NCBI genetic code. With auto, it is the one that the file states or the DNA shows. Default: auto."""
    train_on: Annotated[Literal['sequence', 'annotation'], 'sequence']
    """Whether the model learns from the DNA alone or from the annotated CDS features. Default: sequence."""
    avoid_predicted_rna: Annotated[bool, True]
    """Call no prokaryote gene through a confidently predicted RNA gene or CRISPR array. Default: True."""
    mask_repeats: Annotated[bool, True]
    """Find a eukaryote's repeats, and call few genes in them. Default: True."""
    keep_out_rna: Annotated[bool, False]
    """Call no gene over an annotated rRNA, tRNA or tmRNA. Default: False."""
    keep_out: Annotated[_Path, '']
    """A BED or GFF3 file of regions in which no gene is called."""
    proteins: Annotated[_Path | Sequence[_Path], '']
    """Known proteins that name and support genes: a protein FASTA file, or a relative's GenBank or EMBL file."""
    evidence: Annotated[_Path | Sequence[_Path], '']
    """Aligned RNA or proteins that support a eukaryote's genes: BAM, CRAM, junction BED, SJ.out.tab, AUGUSTUS hints,
    miniprot GFF3, PSL, transcript GTF or coverage."""


class AnnotationKeywords(GeneKeywords, total=False):
    model: Annotated[_Path, '']
    """The file of a saved model, to use instead of training."""
    trna_confidence: Annotated[float, 0.5]
    """The minimum confidence at which a tRNA gene is called. Lower values call more. Default: 0.5."""
    rrna_confidence: Annotated[float, 0.5]
    """The minimum confidence at which an rRNA gene is called. Lower values call more. Default: 0.5."""
    tmrna_confidence: Annotated[float, 0.5]
    """The minimum confidence at which a tmRNA gene is called. Lower values call more. Default: 0.5."""
    crispr_confidence: Annotated[float, 0.5]
    """The minimum confidence at which a CRISPR array is called. Lower values call more. Default: 0.5."""
    pseudogene_confidence: Annotated[float, 0.5]
    """The minimum probability at which two fragments are joined into one gene. Lower values join more. Default: 0.5."""


class AnalysisKeywords(CurveKeywords, RegionKeywords, AnnotationKeywords, total=False):
    site_score: Annotated[float, 5.0]
    """The minimum log-odds of a site that is shown. Lower values show weaker sites. Default: 5.0 nats."""
    max_evalue: Annotated[float, 1e-05]
    """The highest E-value of a hit that is shown. Lower values show only stronger hits. Default: 1e-05."""
    min_identity: Annotated[int, 0]
    """The lowest share of identical residues in a hit that is shown. Default: 0 %."""
    min_coverage: Annotated[int, 0]
    """The lowest share of the known protein that a hit must cover to be shown. Default: 0 %."""
    min_copies: Annotated[int, 3]
    """The fewest copies of a repeat that is shown. With 2, duplicated genes are shown too. Default: 3."""
    min_repeat_length: Annotated[int, 100]
    """The fewest bases of a repeat that is shown. Lower values show more microsatellites. Default: 100 bp."""
