import pytest

import guiapp
from guiapp.formats.insdc.qualifiers import find_value_error, get_legal_qualifiers, normalise_name, normalise_value
from guiapp.runtime.files import example_path


@pytest.mark.parametrize(
    ("name", "valid", "invalid"),
    [
        ("EC_number", ["1.1.2.4", "3.4.-.-", "1.1.2.n1"], ["1.1.2", "1.-.2.4", "EC 1.1.2.4"]),
        ("locus_tag", ["HI_0002", "b0001", "AT1G01010"], ["HI 0002", "AB123456"]),
        (
            "anticodon",
            ["(pos:34..36,aa:Phe,seq:aaa)", "(pos:complement(join(5,495..496)),aa:Leu,seq:taa)"],
            ["GAA", "(pos:34..36,aa:Foo,seq:aaa)"],
        ),
        ("transl_except", ["(pos:1017,aa:TERM)"], ["pos:1017"]),
        ("db_xref", ["GO:GO:0005737"], ["P28763"]),
        ("inference", ["COORDINATES: similar to AA sequence:RefSeq:WP_1.1"], ["BLAST"]),
        ("pseudogene", ["unitary"], ["yes"]),
        ("mobile_element_type", ["insertion sequence:IS1", "transposon"], ["IS1"]),
    ],
)
def test_value_formats(name, valid, invalid):
    assert [value for value in (*valid, *invalid) if find_value_error(name, value)] == invalid


def test_legal_qualifiers_depend_on_feature_key():
    assert "anticodon" in get_legal_qualifiers("tRNA") - get_legal_qualifiers("CDS")
    assert "regulatory_class" in get_legal_qualifiers("regulatory")
    assert get_legal_qualifiers("unknown_key") == get_legal_qualifiers("misc_feature")


def test_typed_text_gets_standard_letter_case():
    assert (normalise_name(" /ec number"), normalise_name("myName")) == ("EC_number", "myName")
    assert (normalise_value("ncRNA_class", "SNORNA "), normalise_value("note", "SNORNA")) == ("snoRNA", "SNORNA")


def test_bundled_example_has_no_malformed_value():
    features = guiapp.load(example_path()).annotations[0].features
    errors = [find_value_error(*qualifier) for feature in features for qualifier in feature.qualifiers]
    assert errors and not any(errors)
