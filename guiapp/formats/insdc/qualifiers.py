"""The qualifiers of the INSDC feature table: which each feature key allows, and the format of their values."""

import re
from functools import cache, lru_cache
from typing import NamedTuple

from guiapp.formats.io.text import format_examples
from guiapp.formats.sequence_ontology import FLAG_QUALIFIERS
from guiapp.genome.genetic_code import CODE_NUMBERS

_BASE = "allele db_xref experiment gene gene_synonym inference locus_tag map note old_locus_tag"
_NAMED = f"{_BASE} standard_name"
_FUNCTIONAL = f"{_NAMED} function"
_SEGMENT = f"{_NAMED} product pseudo pseudogene"
_PEPTIDE = f"{_SEGMENT} function"
_RNA = f"{_PEPTIDE} operon trans_splicing"
_NAMES_BY_FEATURE_KEYS = {
    "CDS": f"{_RNA} artificial_location circular_RNA codon_start EC_number exception number protein_id "
    "ribosomal_slippage transl_except transl_table translation",
    "gene": f"{_RNA} phenotype",
    "mRNA": f"{_RNA} artificial_location circular_RNA",
    "tRNA": f"{_RNA} anticodon circular_RNA",
    "ncRNA": f"{_RNA} ncRNA_class",
    "misc_RNA": _RNA,
    "rRNA": f"{_PEPTIDE} operon",
    "tmRNA": f"{_PEPTIDE} tag_peptide",
    "precursor_RNA": f"{_FUNCTIONAL} operon product trans_splicing",
    "prim_transcript stem_loop": f"{_FUNCTIONAL} operon",
    "exon": f"{_PEPTIDE} EC_number number trans_splicing",
    "intron": f"{_FUNCTIONAL} number pseudo pseudogene trans_splicing",
    "5'UTR 3'UTR": f"{_FUNCTIONAL} trans_splicing",
    "mat_peptide": f"{_PEPTIDE} EC_number",
    "propeptide sig_peptide transit_peptide": _PEPTIDE,
    "C_region D_segment J_segment N_region S_region V_region V_segment": _SEGMENT,
    "D-loop polyA_site": _BASE,
    "iDNA": f"{_FUNCTIONAL} number",
    "misc_binding": f"{_BASE} bound_moiety function",
    "protein_bind": f"{_FUNCTIONAL} bound_moiety operon",
    "primer_bind": f"{_NAMED} PCR_conditions",
    "misc_difference": f"{_NAMED} clone compare phenotype replace",
    "variation": f"{_NAMED} compare frequency phenotype product replace",
    "old_sequence unsure": f"{_BASE} compare replace",
    "modified_base": f"{_BASE} frequency mod_base",
    "misc_feature": f"{_PEPTIDE} number phenotype",
    "misc_recomb": f"{_NAMED} recombination_class",
    "misc_structure": _FUNCTIONAL,
    "mobile_element": f"{_FUNCTIONAL} mobile_element_type rpt_family rpt_type",
    "oriT": f"{_NAMED} bound_moiety direction rpt_family rpt_type rpt_unit_range rpt_unit_seq",
    "rep_origin": f"{_FUNCTIONAL} direction",
    "regulatory": f"{_FUNCTIONAL} bound_moiety operon phenotype pseudo pseudogene regulatory_class",
    "repeat_region": f"{_FUNCTIONAL} rpt_family rpt_type rpt_unit_range rpt_unit_seq satellite",
    "STS": _NAMED,
    "operon": "allele db_xref experiment function inference map note operon phenotype pseudo pseudogene standard_name",
    "centromere": "db_xref experiment inference note standard_name",
    "telomere": "db_xref experiment inference note rpt_type rpt_unit_range rpt_unit_seq standard_name",
    "gap": "estimated_length experiment inference map note",
    "assembly_gap": "estimated_length gap_type linkage_evidence",
    "source": "altitude bio_material cell_line cell_type chromosome clone clone_lib collected_by collection_date "
    "cultivar culture_collection db_xref dev_stage ecotype environmental_sample focus geo_loc_name germline "
    "haplogroup haplotype host identified_by isolate isolation_source lab_host lat_lon macronuclear map mating_type "
    "metagenome_source mol_type note organelle organism PCR_primers plasmid pop_variant proviral rearranged segment "
    "serotype serovar sex specimen_voucher strain sub_clone sub_species sub_strain submitter_seqid tissue_lib "
    "tissue_type transgenic type_material variety",
}
_LEGAL_NAMES = {key: frozenset(names.split()) for keys, names in _NAMES_BY_FEATURE_KEYS.items() for key in keys.split()}
_NAMES_BY_LOWER_CASE = {name.lower(): name for names in _LEGAL_NAMES.values() for name in names}
CURRENT_FEATURE_KEYS = frozenset(_LEGAL_NAMES)
MANDATORY_QUALIFIERS = {
    "assembly_gap": ("estimated_length", "gap_type"), "gap": ("estimated_length",), "misc_binding": ("bound_moiety",),
    "mobile_element": ("mobile_element_type",), "modified_base": ("mod_base",), "ncRNA": ("ncRNA_class",),
    "old_sequence": ("compare",), "operon": ("operon",), "protein_bind": ("bound_moiety",),
    "regulatory": ("regulatory_class",), "source": ("organism", "mol_type"),
}  # fmt: skip
AMINO_ACIDS = (
    "Ala", "Arg", "Asn", "Asp", "Asx", "Cys", "Gln", "Glu", "Glx", "Gly", "His", "Ile", "Leu", "Lys", "Met", "fMet",
    "Phe", "Pro", "Pyl", "Sec", "Ser", "Thr", "Trp", "Tyr", "Val", "Xaa", "Xle",
)  # fmt: skip
# The databases that a db_xref may name, as far as they concern genomes and genes.
_DATABASE_NAMES = (
    "AceView/WormGenes AntWeb APHIDBASE ApiDB ApiDB_CryptoDB ApiDB_PlasmoDB ApiDB_ToxoDB Araport ASAP ATCC Axeldb "
    "BEETLEBASE BEEBASE BGD BOLD CDD CGD dbEST dbProbe dbSNP dbSTS dictyBase ECOCYC EcoGene ENSEMBL EnsemblGenomes "
    "EnsemblGenomes-Gn EnsemblGenomes-Tr EPD ERIC FLYBASE Fungorum GABI GDB GeneDB GeneID GO GOA Greengenes GRIN "
    "H-InvDB HGNC HMP HOMD HSSP IKMC IMGT/GENE-DB IMGT/HLA IMGT/LIGM InterPro IntrepidBio IRD ISFinder JCM JGIDB "
    "MaizeGDB MGI MIM miRBase MycoBank NBRC NextDB NMPDR NRESTdb OrthoMCL Osa1 Pathema PBmice PDB PFAM PGN Phytozome "
    "PIR PomBase PSEUDO PseudoCAP RAP-DB RATMAP RFAM RGD RiceGenes RZPD SEED SGD SGN SoyBase SubtiList TAIR taxon "
    "TIGRFAM TubercuList UniGene UNILIB UniProtKB/Swiss-Prot UniProtKB/TrEMBL UniSTS UNITE VBASE2 VectorBase VGNC "
    "ViPR WorfDB WormBase Xenbase ZFIN "
)
_DATABASES = {name.lower(): name for name in _DATABASE_NAMES.split()}
# The values of `exception` that NCBI accepts beyond INSDC's vocabulary.
_NCBI_EXCEPTIONS = frozenset({
    "adjusted for low-quality genome", "alternative processing", "alternative start codon", "artificial frameshift",
    "dicistronic gene", "heterogeneous population sequenced", "low-quality sequence region",
    "mismatches in transcription", "mismatches in translation", "modified codon recognition",
    "nonconsensus splice site", "ribosomal slippage", "trans-splicing", "transcribed product replaced",
    "transcribed pseudogene", "translated product replaced", "unclassified transcription discrepancy",
    "unclassified translation discrepancy", "unextendable partial coding region",
})  # fmt: skip

_VOCABULARIES = {
    "artificial_location": "heterogeneous population sequenced|low-quality sequence region",
    "codon_start": "1|2|3",
    "direction": "left|right|both",
    "exception": "RNA editing|reasons given in citation|rearrangement required for product|"
    "annotated by transcript or proteomic data",
    "gap_type": "between scaffolds|within scaffold|telomere|centromere|short arm|heterochromatin|"
    "repeat within scaffold|repeat between scaffolds|contamination|unknown",
    "linkage_evidence": "pcr|paired-ends|align genus|align xgenus|align trnscpt|within clone|clone contig|map|strobe|"
    "proximity ligation|unspecified",
    "mobile_element_type": "transposon|retrotransposon|integron|insertion sequence|non-LTR retrotransposon|SINE|MITE|"
    "LINE|other",
    "mol_type": "genomic DNA|genomic RNA|mRNA|tRNA|rRNA|other RNA|other DNA|transcribed RNA|viral cRNA|"
    "unassigned DNA|unassigned RNA",
    "ncRNA_class": "antisense_RNA|autocatalytically_spliced_intron|circRNA|ribozyme|hammerhead_ribozyme|lncRNA|"
    "RNase_P_RNA|RNase_MRP_RNA|telomerase_RNA|guide_RNA|sgRNA|rasiRNA|scRNA|scaRNA|siRNA|pre_miRNA|miRNA|piRNA|"
    "snoRNA|snRNA|SRP_RNA|vault_RNA|Y_RNA|other",
    "organelle": "chromatophore|hydrogenosome|mitochondrion|nucleomorph|plastid|mitochondrion:kinetoplast|"
    "plastid:chloroplast|plastid:apicoplast|plastid:chromoplast|plastid:cyanelle|plastid:leucoplast|"
    "plastid:proplastid",
    "pseudogene": "processed|unprocessed|unitary|allelic|unknown",
    "recombination_class": "meiotic|mitotic|non_allelic_homologous|chromosome_breakpoint|other",
    "regulatory_class": "attenuator|CAAT_signal|DNase_I_hypersensitive_site|enhancer|enhancer_blocking_element|"
    "GC_signal|imprinting_control_region|insulator|locus_control_region|matrix_attachment_region|minus_35_signal|"
    "minus_10_signal|polyA_signal_sequence|promoter|recoding_stimulatory_region|recombination_enhancer|"
    "replication_regulatory_region|response_element|ribosome_binding_site|riboswitch|silencer|TATA_box|terminator|"
    "transcriptional_cis_regulatory_region|uORF|other",
    "rpt_type": "tandem|direct|inverted|flanking|nested|dispersed|terminal|long_terminal_repeat|"
    "non_ltr_retrotransposon_polymeric_tract|centromeric_repeat|telomeric_repeat|x_element_combinatorial_repeat|"
    "y_prime_element|engineered_foreign_repetitive_element|other",
    "satellite": "satellite|microsatellite|minisatellite",
    "transl_table": "|".join(map(str, CODE_NUMBERS)),
}
_OPEN_VOCABULARIES = ("exception",)  # Only `find_qualifier_error` checks it.
_SUFFIXED_VOCABULARIES = "mobile_element_type", "satellite"  # A term may be followed by a name.
_SINGLE_VALUED_NAMES = frozenset({
    "anticodon", "codon_start", "gene", "locus_tag", "mol_type", "ncRNA_class", "organism", "protein_id", "pseudogene",
    "regulatory_class", "transl_table", "translation",
})  # fmt: skip


class _ValueFormat(NamedTuple):
    pattern: str
    description: str  # Completes "NAME must be ...".


_RANGES = r"\d+(?:\.\.\d+)?(?:,\d+(?:\.\.\d+)?)*"
_LOCATION = rf"(?:\d+(?:\.\.\d+)?|join\({_RANGES}\))"
_POSITION = rf"pos:(?:{_LOCATION}|complement\({_LOCATION}\))"
_AMINO_ACID = f"aa:(?:{'|'.join(AMINO_ACIDS)}|TERM|OTHER)"
_INFERENCE = (
    r"(?:(?:COORDINATES|DESCRIPTION|EXISTENCE): ?)?(?:non-experimental evidence, no additional details recorded|"
    r"similar to (?:AA |DNA |RNA )?sequence(?:, (?:mRNA|EST|other RNA))?|profile|nucleotide motif|protein motif|"
    r"ab initio prediction|alignment)(?: \(same species\))?(?::.+)?"
)
_FORMATS = {
    "EC_number": _ValueFormat(
        r"[1-7]\.(?:-\.-\.-|\d+\.(?:-\.-|\d+\.(?:-|n\d*|\d+)))", "four numbers, as in 1.1.2.4, 1.1.2.- or 1.1.2.n1"
    ),
    "locus_tag": _ValueFormat(
        r"(?![A-Za-z]{1,5}\d{5,9}(?:\.\d+)?$)[!-~]+", "one word that is not like an accession number, as in ABC_0022"
    ),
    "anticodon": _ValueFormat(
        rf"\({_POSITION},{_AMINO_ACID}(?:,seq:[A-Za-z]{{3,4}})?\)", "of the form (pos:34..36,aa:Phe,seq:aaa)"
    ),
    "transl_except": _ValueFormat(rf"\({_POSITION},{_AMINO_ACID}\)", "of the form (pos:213..215,aa:Sec)"),
    "db_xref": _ValueFormat(r"[^:\s][^:]*:\S.*", "a database and an identifier, as in UniProtKB/Swiss-Prot:P28763"),
    "inference": _ValueFormat(_INFERENCE, "a type of evidence and its basis, as in ab initio prediction:Genscan:2.0"),
    "protein_id": _ValueFormat(r"[!-~]+", "one word, as in AAA12345.1 or gnl|center|ABC_0022"),
    "compare": _ValueFormat(r"[A-Z]+_?[A-Z]*\d+\.\d+", "an accession number with its version, as in AJ634337.1"),
    "estimated_length": _ValueFormat(r"unknown|[1-9]\d*", "a number of bases, or unknown"),
    "number": _ValueFormat(r"\S+", "one word, as in 4 or 6B"),
    "rpt_unit_range": _ValueFormat(r"\d+\.\.\d+", "a range, as in 202..245"),
    "tag_peptide": _ValueFormat(rf"{_LOCATION}|complement\({_LOCATION}\)", "a range, as in 90..122"),
    "translation": _ValueFormat(r"[A-Z]+", "one-letter amino acid codes in upper case"),
    "altitude": _ValueFormat(r"-?\d+(?:\.\d+)? m", "in metres, as in 330.12 m"),
    "lat_lon": _ValueFormat(r"\d{1,2}(?:\.\d+)? [NS] \d{1,3}(?:\.\d+)? [EW]", "of the form 47.94 N 28.12 W"),
}


@cache
def _compile_format(name: str) -> re.Pattern[str]:
    return re.compile(_FORMATS[name].pattern)


def get_legal_qualifiers(feature_key: str) -> frozenset[str]:
    """Return the qualifier names that `feature_key` allows. An unknown key gets those of misc_feature."""
    return _LEGAL_NAMES.get(feature_key) or _LEGAL_NAMES["misc_feature"]


@lru_cache(1024)
def get_vocabulary(name: str) -> list[str]:
    """Return the controlled vocabulary of the qualifier `name`, which is empty for free text."""
    return _VOCABULARIES[name].split("|") if name in _VOCABULARIES else []


def is_flag(name: str) -> bool:
    """Whether the qualifier `name` has no value."""
    return name in FLAG_QUALIFIERS


def is_single_valued(name: str) -> bool:
    """Whether a feature can have the qualifier `name` only once."""
    return is_flag(name) or name in _SINGLE_VALUED_NAMES


@lru_cache(1024)
def normalise_name(text: str) -> str:
    """Return the typed qualifier name `text` without a slash or spaces, and in INSDC's letter case."""
    name = "_".join(text.strip().lstrip("/").split())
    return _NAMES_BY_LOWER_CASE.get(name.lower(), name)


def normalise_value(name: str, text: str) -> str:
    """Return the typed value `text` in the letter case of the vocabulary of `name`."""
    value = text.strip()
    if name == "db_xref":
        database, colon, identifier = value.partition(":")
        return _DATABASES.get(database.lower(), database) + colon + identifier
    if name not in _VOCABULARIES:
        return value
    return next((term for term in get_vocabulary(name) if term.lower() == value.lower()), value)


def find_value_error(name: str, value: str) -> str:
    """Return the reason why `value` is malformed for the qualifier `name`, or "" if it is valid."""
    if name in _FORMATS and not _compile_format(name).fullmatch(value):
        return f"{name} must be {_FORMATS[name].description}, not {value[:80]!r}."
    if name not in _VOCABULARIES or name in _OPEN_VOCABULARIES:
        return ""
    terms = get_vocabulary(name)
    term = value.partition(":")[0] if name in _SUFFIXED_VOCABULARIES else value
    if (term.partition(" ")[0] if name == "satellite" else term) not in terms:
        return f"{name} must be a term of the INSDC list ({format_examples(terms, 8)}), not {value[:80]!r}."
    return ""


def find_qualifier_error(feature_key: str, name: str, value: str) -> str:
    """Return the reason why INSDC rejects the qualifier on a feature with `feature_key`, or "" if it is legal."""
    if name not in get_legal_qualifiers(feature_key):
        return f"{feature_key} cannot have /{name}."
    return find_export_error(name, value)


def find_export_error(name: str, value: str) -> str:
    """As `find_value_error`, but also reject an empty value, and a database or an exception that is not listed."""
    if not value.strip() and name != "replace":
        return f"{name} must have a value."
    if name == "db_xref" and (database := value.partition(":")[0]).lower() not in _DATABASES:
        return f"db_xref must name a database of the INSDC list, not {database[:80]!r}."
    if name == "exception" and set(value.split(", ")) - _NCBI_EXCEPTIONS - set(get_vocabulary(name)):
        return f"exception must be a term of the INSDC list, such as RNA editing, not {value[:80]!r}."
    return find_value_error(name, value)
