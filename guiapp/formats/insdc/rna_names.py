"""Restates the names that RNA gene finders and annotators give to tRNAs and rRNAs as INSDC's product names."""

import re
from dataclasses import replace

from guiapp.formats.insdc.qualifiers import AMINO_ACIDS
from guiapp.genome.feature import Feature

_NAME_KEYS = "product", "trna", "isotype", "Name", "note", "gene"
_ONE_LETTER_CODES = "ACDEFGHIKLMNOPQRSTUVWY"
THREE_LETTER_CODES = "Ala Cys Asp Glu Phe Gly His Ile Lys Leu Met Asn Pyl Pro Gln Arg Ser Thr Sec Val Trp Tyr"
_ISOTYPES = {
    **dict(zip(_ONE_LETTER_CODES.lower(), THREE_LETTER_CODES.split(), strict=True)),
    **{name.lower(): name for name in AMINO_ACIDS},
    "imet": "Met",
}
_TRNA_NAME = re.compile(
    rf"(?i:(?:^|(?:t|transfer )RNA[-_ ]?)({'|'.join(AMINO_ACIDS)}|iMet)(?![a-z]))|^trn([{_ONE_LETTER_CODES}])(?![a-z])"
)
_UNDETERMINED_TRNA = re.compile(r"(?i)(?:tRNA)?[-_ ]?(?:(?:Undet|Unk|Sup|Pseudo|Xxx|\?).*)?")
_RRNA_SIZE = re.compile(r"(?i)(?<![\d.])(\d\d?(?:[._]\d)?)S(?:[_ ](?:rRNA|ribosomal RNA)|$)")


def with_standard_product(feature: Feature) -> Feature:
    """Return `feature` with INSDC's product name if it is an RNA. A product in another wording becomes a note."""
    product = feature.kind.endswith("RNA") and _choose_product(feature)
    if not product or product == feature.get("product"):
        return feature
    others = (("note" if name == "product" else name, text) for name, text in feature.qualifiers)
    return replace(feature, qualifiers=(("product", product), *others))


def _choose_product(feature: Feature) -> str:
    """Return "" to keep the stated product."""
    stated = feature.get("product")
    if feature.kind == "tRNA":
        if match := _search_names(feature, _TRNA_NAME):
            return f"tRNA-{_ISOTYPES[(match[1] or match[2]).lower()]}"
        return "tRNA-OTHER" if _UNDETERMINED_TRNA.fullmatch(stated) else ""
    if feature.kind == "rRNA" and (match := _search_names(feature, _RRNA_SIZE)):
        return f"{match[1].replace('_', '.')}S ribosomal RNA"
    if feature.kind in ("rRNA", "misc_RNA", "precursor_RNA") and not (stated or feature.is_pseudo):
        return "uncharacterized RNA"
    return ""


def _search_names(rna: Feature, pattern: re.Pattern[str]) -> re.Match[str] | None:
    return next(filter(None, (pattern.search(rna.get(name)) for name in _NAME_KEYS)), None)
