import pytest

from guiapp.evidence.naming import Match, choose_names, format_inference
from guiapp.evidence.product_names import clean_gene_symbol, clean_product
from guiapp.evidence.proteins import ProteinRecord

KINASE = ProteinRecord("NP_1.1", "homoserine kinase", "thrB", ("2.7.1.39",), "RefSeq")
CLOSE = Match(KINASE, evalue=1e-80, bit_score=300, identity=0.55, coverage=0.95, is_reciprocal=True)
INFERENCE = {"inference": "similar to AA sequence:RefSeq:NP_1.1"}
PRODUCT_ONLY = {"product": "homoserine kinase", **INFERENCE}
PUTATIVE = {"product": "putative homoserine kinase", **INFERENCE}
ALL_NAMES = {"gene": "thrB", "EC_number": "2.7.1.39", **PRODUCT_ONLY}


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({}, ALL_NAMES),
        ({"identity": 0.3}, PUTATIVE),
        ({"coverage": 0.75}, PUTATIVE),
        ({"is_reciprocal": False}, PUTATIVE),
        ({"is_reciprocal": False, "identity": 0.9}, PRODUCT_ONLY),
        ({"is_reciprocal": None}, PRODUCT_ONLY),
        ({"is_reciprocal": None, "identity": 0.9}, ALL_NAMES),
        ({"coverage": 0.5}, {}),
        ({"identity": 0.2}, {}),
        ({"evalue": 1e-4}, {}),
        ({"record": KINASE._replace(product="conserved hypothetical protein")}, {}),
    ],
)
def test_names_follow_the_strength_of_the_hit(changes, expected):
    assert dict(choose_names([CLOSE._replace(**changes)])) == expected


def test_equally_good_paralogue_withholds_symbol_and_ec_number():
    rival = CLOSE._replace(record=KINASE._replace(gene="thrC"), bit_score=290)
    assert dict(choose_names([CLOSE, rival])) == PRODUCT_ONLY
    assert dict(choose_names([CLOSE, rival._replace(bit_score=200)])) == ALL_NAMES


def test_name_behind_a_better_unnamed_hit_is_putative():
    assert dict(choose_names([CLOSE._replace(record=ProteinRecord("x"), bit_score=600), CLOSE])) == PUTATIVE


def test_inference_outside_public_databases_is_an_alignment():
    match = CLOSE._replace(record=ProteinRecord("a|b:c", database="my set"))
    assert format_inference(match) == "alignment:my_set:a_b_c"


@pytest.mark.parametrize(
    ("product", "expected"),
    [
        ("Homoserine kinase", ("homoserine kinase", False)),
        ("Holliday junction resolvase", ("Holliday junction resolvase", False)),
        ("DNA polymerase III (dnaE)", ("DNA polymerase III", False)),
        ("Probable sulphate transporter precursor", ("sulfate transporter", True)),
        ("ABC transporter, putative", ("ABC transporter", True)),
        ("DLP12 prophage; holin", ("holin", False)),
        ("MutS protein homolog 2", ("MutS-like protein", False)),
        ("transporter HI_0035", ("transporter", False)),
        ("carboxykinase [ATP]", ("carboxykinase (ATP)", False)),
        *((name, ("", False)) for name in ("", "gp12", "phage protein", "ORF7", "putative protein", "protein 3.5")),
    ],
)
def test_clean_product(product, expected):
    assert clean_product(product) == expected


def test_clean_gene_symbol():
    symbols = "thrB_2", "HBB", "12", "gp12", "orf3", "HI0035", "ABC_00012"
    assert list(map(clean_gene_symbol, symbols)) == ["thrB", "HBB", "", "", "", "", ""]
