"""Decides whether another protein's product name and gene symbol say anything, and words them as NCBI accepts."""

import re

_HEDGE = re.compile(r"\b(?:putative|probable|possible|predicted|potential|likely)\b,?", re.IGNORECASE)
# Names that state no function, or that belong to one genome or to a broken gene.
_UNINFORMATIVE = re.compile(
    r"\b(?:hypothetical|uncharacteri[sz]ed|unknown|unnamed|unassigned|orf\w*|open reading frame|fragments?|partial|"
    r"truncated|pseudo(?:gene)?|frameshift\w*|low quality|[nc]-terminal (?:part|half)|coding region|contig|scaffold)\b|"
    r"^part of |"
    r"^(?:(?:conserved|expressed|phage|prophage|novel|gene|cds|protein|product|gp ?[\d.]+\w?|[\d.]+\w?)\b[ ,]*)*$",
    re.IGNORECASE,
)
_REPLACEMENTS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(?:PREDICTED|TPA\w*|MAG): ", ""),
        (r"^[\w-]+ prophage; *", ""),
        (r"\b[A-Z][A-Za-z\d]*_[A-Za-z]*\d{3,}\w*|\b(?:HI|MJ|Rv|MG|HP|PA|sll|slr)\d{3,}\w*", ""),  # Locus tags.
        (r",? isoform X?\d+$| precursor$", ""),
        (r"(?: protein)? (?:homolog|ortholog|paralog)(?:ue)?(?: \d+)?$", "-like protein"),
        (r"\bgene$", "protein"),
        (r"(?<=[Ss]ul)ph(?=[aiouy])", "f"),
        (r"(?<=[Hh])ae(?=m)", "e"),
        (r"\bfibre\b", "fiber"),
        (r"\s*;\s*|\. +", ", "),
        (r"_", "-"),
        (r"\[([^][]*)\]$", r"(\1)"),  # NCBI takes final square brackets for an organism's name.
        (r"\(\s*\)|[\"|=%@#]", ""),
    )
]
_CAPITALISED_WORD = re.compile(r"[A-Z][a-z]{3,}(?![^ ,-])")
_PROPER_NOUNS = "Holliday", "Rieske", "Golgi", "Rossmann", "Kunitz", "Kelch", "Fanconi"
_TRAILING_SYMBOL = re.compile(r" \([a-z]{3}[A-Z\d]{0,2}(?:-\d)?\)$")
_GENE_SYMBOL = re.compile(r"(?!(?i:orf|gp|cds|gene)\W?\d)(?!.*\d{4})[A-Za-z][A-Za-z\d'()./-]{0,11}")
_MAX_PRODUCT_LENGTH = 91  # NCBI's 100, without "putative ".


def clean_product(product: str) -> tuple[str, bool]:
    """Return the name without words of doubt, or "" if it states no function, and whether it had such words."""
    if _UNINFORMATIVE.search(product) or not (product.isascii() and product.isprintable()):
        return "", False
    name, hedge_count = _HEDGE.subn("", product)
    name = _TRAILING_SYMBOL.sub("", name.strip(" ,."))
    for pattern, replacement in _REPLACEMENTS:
        name = pattern.sub(replacement, name)
    name = " ".join(name.split()).strip(" ,.:-/")
    if len(name) > _MAX_PRODUCT_LENGTH:
        name = name[:_MAX_PRODUCT_LENGTH].rpartition(", ")[0]
    if _CAPITALISED_WORD.match(name) and not name.startswith(_PROPER_NOUNS):
        name = name[0].lower() + name[1:]
    is_balanced = name.count("(") == name.count(")") and name.count("[") == name.count("]")
    return (name, hedge_count > 0) if is_balanced and not _UNINFORMATIVE.search(name) else ("", False)


def clean_gene_symbol(symbol: str) -> str:
    """Return `symbol` without a copy number, or "" if it is only a position in its genome, such as gp12."""
    symbol = re.sub(r"_\d{1,2}$", "", symbol)
    return symbol if _GENE_SYMBOL.fullmatch(symbol) else ""
