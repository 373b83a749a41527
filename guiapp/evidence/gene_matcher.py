"""Searches the CDS features of a genome against known proteins, and names them after their hits."""

from collections.abc import Hashable, Sequence

import numpy as np

from guiapp.analysis.gene_analysis import Homologue, Homology
from guiapp.evidence.known_proteins import KnownProteins
from guiapp.evidence.protein_hits import ProteinHits
from guiapp.genome.feature import Feature, get_stop_key, pack_qualifiers
from guiapp.genome.features import Features
from guiapp.genome.genome import Genome
from guiapp.genome.protein import translate_feature
lazy from guiapp.evidence.naming import Match, choose_names


def search_genes(genome: Genome, genes: Sequence[Feature], known: KnownProteins) -> ProteinHits:
    return known.search([translate_feature(gene, genome[gene.seqid]) for gene in genes])


class GeneMatcher:
    """Remembers the names of each CDS, so that a slider's move repeats no translation.

    `all_genes` are the genes among which hits are tested for being reciprocal. None skips that test.
    """

    def __init__(self, genome: Genome, known: KnownProteins, all_genes: Features | None) -> None:
        self._genome, self._known = genome, known
        self._packed_names: dict[Hashable, str] = {}
        self._best_genes: dict[int, tuple[float, Hashable]] | None = None  # By known protein: the score and the stop.
        if all_genes is not None:
            hits = search_genes(genome, genes := list(all_genes), known)
            hits = hits.take(np.argsort(hits.bit_score, kind="stable"))  # The best is assigned last.
            rows = zip(hits.subject.tolist(), hits.bit_score.tolist(), hits.query.tolist(), strict=True)
            self._best_genes = {subject: (score, get_stop_key(genes[query])) for subject, score, query in rows}

    def name_genes(self, genes: Features) -> Features:
        """Return `genes` with the qualifiers of `choose_names` added to each CDS."""
        keys, names = _list_keys(genes), self._packed_names
        if new_rows := [row for row, key in enumerate(keys) if key not in names]:
            new_genes = list(genes.take(np.array(new_rows)))
            for row, matches in zip(new_rows, self._list_matches(new_genes)[1], strict=True):
                qualifiers = choose_names(matches) if genes.kind[row] == "CDS" else ()
                names[keys[row]] = f"{pack_qualifiers(qualifiers)};" * bool(qualifiers)
        return genes.with_attributes(
            names[key] + text for key, text in zip(keys, genes.attributes.tolist(), strict=True)
        )

    def describe_homology(self, gene: Feature) -> Homology:
        hits, (matches,) = self._list_matches([gene])
        homologues = (
            Homologue(
                record.identifier, record.gene, record.product, match.evalue, float(hits.identity[row]),
                (int(hits.query_start[row]), int(hits.query_end[row])), int(hits.query_length[row]),
                (int(hits.subject_start[row]), int(hits.subject_end[row])), int(hits.subject_length[row]),
            )
            for row, match in enumerate(matches)
            for record in [match.record]
        )  # fmt: skip
        return Homology(tuple(homologues), choose_names(matches))

    def _list_matches(self, genes: Sequence[Feature]) -> tuple[ProteinHits, list[list[Match]]]:
        hits, matches = search_genes(self._genome, genes, self._known), [list[Match]() for _ in genes]
        columns = (
            hits.query, hits.subject, hits.evalue, hits.bit_score, hits.identity, hits.query_coverage,
            hits.subject_coverage,
        )  # fmt: skip
        for query, subject, evalue, score, identity, query_coverage, subject_coverage in zip(
            *(column.tolist() for column in columns), strict=True
        ):
            gene, record = genes[query], self._known.proteins.records[subject]
            # A gene that a contig's end or a frameshift cuts short cannot cover the known protein.
            is_cut = gene.partial5 or gene.partial3 or gene.is_pseudo
            coverage = query_coverage if is_cut else min(query_coverage, subject_coverage)
            is_reciprocal = self._is_reciprocal(gene, subject, score)
            matches[query].append(Match(record, evalue, score, identity, coverage, is_reciprocal))
        return hits, matches

    def _is_reciprocal(self, gene: Feature, subject: int, score: float) -> bool | None:
        if self._best_genes is None:
            return None
        best_score, stop = self._best_genes.get(subject, (0, None))
        return score >= best_score or stop == get_stop_key(gene)


def _list_keys(genes: Features) -> list[Hashable]:
    """Return a value for each row that identifies its protein. The sum of the pieces' starts tells isoforms apart."""
    start_sums = np.add.reduceat(genes.piece_start, genes.piece_offsets[:-1])
    columns = genes.start, genes.end, genes.strand, genes.size, genes.phase, genes.partial5, genes.partial3, start_sums
    texts = genes.seqid, genes.kind, genes.attributes
    return list(zip(*(column.tolist() for column in (*texts, *columns)), strict=True))
