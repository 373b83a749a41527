import numpy as np

from guiapp.genes.pretraining.rna_cloverleaves import FLANK, TrnaExample, fit_cloverleaf, parse_examples
from guiapp.genes.pretraining.rna_data import RnaReference
from guiapp.genes.pretraining.rna_profiles import build_seed_index, fit_profile
from guiapp.genes.rna.forms import get_standard_form
from guiapp.genes.rna.seeds import EXTENSION, SEED_LENGTH
from guiapp.genes.rna.trna import STANDARD_LIMITS
from guiapp.genome.bases import decode_bases, encode_bases
from tests.dna import generate_dna
from tests.genes.rna.genes import list_example_candidates, load_example, mutate_bases


def test_profile_recovers_the_ancestor_of_sequences_with_indels():
    ancestor, sequences = generate_dna(150), []
    for seed in range(11):
        bases, site = mutate_bases(ancestor, 0.1, seed), 15 + 11 * seed
        sequences.append(bases[:site] + (b"ACA" + bases[site:] if seed % 2 else bases[site + 2 :]))
    profile = fit_profile(list(map(encode_bases, sequences)))
    assert decode_bases(profile.match_scores[:, :4].argmax(axis=1).astype(np.uint8)) == ancestor


def test_best_seeds_are_the_kmers_of_the_consensus():
    bases = encode_bases(generate_dna(40))
    kmers = np.convolve(bases, 4 ** np.arange(SEED_LENGTH), "valid")
    index = build_seed_index([fit_profile([bases])], [len(kmers)])
    assert index.kmers.tolist() == sorted(kmers) == kmers[index.rows - EXTENSION].tolist()


def test_viterbi_training_finds_the_anticodons_of_unaligned_genes():
    genome, form = load_example(), get_standard_form()
    reference = RnaReference("prok/example", "", genome.sequences, [c.feature for c in list_example_candidates()])
    examples = [TrnaExample(reference.get_bases(gene, FLANK), "") for gene in reference.select_genes("tRNA")]
    parses = parse_examples(examples, form, fit_cloverleaf(examples, form, STANDARD_LIMITS), STANDARD_LIMITS)
    anticodons = [decode_bases(parse.bases[parse.anticodon_offset :][:3]).decode() for parse in parses.values()]
    assert anticodons == [candidate.anticodon.bases for candidate in list_example_candidates() if candidate.anticodon]
