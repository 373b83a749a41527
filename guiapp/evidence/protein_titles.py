"""Reads the identifier, product, gene name and EC numbers from the title of a protein FASTA record."""

import re

from guiapp.evidence.proteins import ProteinRecord

_EC_NUMBER = re.compile(r"[1-7]\.(?:\d+|-)\.(?:\d+|-)\.(?:n?\d+|-)")
_EC_IN_PRODUCT = re.compile(r"\s*[(\[]EC[ :=][^)\]]*[)\]]")
_UNIPROT_KEY = re.compile(r"\s(OS|OX|GN|PE|SV|n|Tax|TaxID|RepID)=")
_BRACKETED_FIELD = re.compile(r"\[(\w+)=((?:[^\[\]]|\[[^\[\]]*\])*)\]")
_ORGANISM = re.compile(r"\s\[(?:[^\[\]]|\[[^\[\]]*\])*\]$")
_DATABASE_TAGS = {"sp": "UniProtKB", "tr": "UniProtKB", "ref": "RefSeq", "gb": "INSD", "emb": "INSD", "dbj": "INSD"}
_TAGGED_ACCESSION = re.compile(rf"(?:^|\|)({'|'.join(_DATABASE_TAGS)})\|([^|]+)")
_ACCESSION_PATTERNS = {
    "RefSeq": re.compile(r"[ANWXYZ]P_\d+(?:\.\d+)?"),
    "INSD": re.compile(r"[A-Z]{3}(?:\d{5}|\d{7})(?:\.\d+)?"),
    "UniProtKB": re.compile(r"[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2}"),
}
_MAX_TITLE_LENGTH = 2000


def parse_title(title: str) -> ProteinRecord:
    """Parse a title, without its `>`, in the style of NCBI, UniProt, Ensembl, Prokka, Prodigal or Framescope."""
    name, _, text = " ".join(title[:_MAX_TITLE_LENGTH].partition("\x01")[0].split()).partition(" ")
    gene, ec_text, is_partial = "", "", False
    if "~~~" in text:
        ec_text, gene, product = [*text.split("~~~"), ""][:3]
    elif fields := dict(_BRACKETED_FIELD.findall(text)):
        name = fields.get("protein_id", name)
        product = fields.get("protein") or fields.get("product") or _BRACKETED_FIELD.sub("", text)
        gene, ec_text = fields.get("gene", ""), fields.get("EC_number", "")
        is_partial = "partial" in fields or "pseudo" in fields or bool(re.search("[<>]", fields.get("location", "")))
    elif len(parts := _UNIPROT_KEY.split(f" {text}")) > 1:
        product, gene = parts[0], dict(zip(parts[1::2], parts[2::2], strict=True)).get("GN", "")
    elif text.startswith("pep "):
        product = _ORGANISM.sub("", text.partition("description:")[2])
        gene = "".join(re.findall(r"gene_symbol:(\S+)", text)[:1])
    elif text.startswith("# "):  # Prodigal's titles hold only coordinates.
        product, is_partial = "", bool(re.search("partial=(?!00)", text))
    else:
        product = _ORGANISM.sub("", f" {text}")
    return build_record(name, product, gene, ec_text, is_partial)


def build_record(name: str, product: str, gene: str, ec_text: str, is_partial: bool) -> ProteinRecord:
    """Find the accession in `name`, and move what databases add to a product's name into the other fields."""
    ec_numbers = _EC_NUMBER.findall(" ".join([ec_text, *_EC_IN_PRODUCT.findall(product)]))
    product = _EC_IN_PRODUCT.sub("", product).strip().removeprefix("MULTISPECIES: ")
    if swiss_prot_name := re.match(r"RecName: Full=([^;]*)", product):
        product = swiss_prot_name[1]
    product, fragment_count = re.subn(r"(?:, partial| \([Ff]ragments?\))$", "", product)
    if tagged := _TAGGED_ACCESSION.search(name):
        name, database = tagged[2], _DATABASE_TAGS[tagged[1]]
    else:
        database = next((key for key, pattern in _ACCESSION_PATTERNS.items() if pattern.fullmatch(name)), "")
    if re.search(r"\d{3}", gene) and name.endswith(gene):  # A systematic name, such as YBR056W, is no symbol.
        gene = ""
    is_partial = is_partial or fragment_count > 0
    return ProteinRecord(name, product, gene.strip(), tuple(dict.fromkeys(ec_numbers)), database, is_partial)
