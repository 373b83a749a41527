"""Converts a target's statistics to JSON-serialisable values. Missing and non-finite values become None."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from guiapp.analysis.parameter import Settings, resolve_values
from guiapp.genome.bases import BASES
from guiapp.genome.genetic_code import CODONS
from guiapp.information.entropy import get_warning
from guiapp.information.fits import fit_power_law
from guiapp.information.kmer_entropy import KmerDivergence, KmerEntropy
from guiapp.information.pseudo import predict_exon_information
from guiapp.inspection.change_point_profile import compute_profile
from guiapp.inspection.pair_charts import bin_correlation, estimate_helical_period, fit_information_decay
from guiapp.inspection.target_statistics import TargetStatistics
from guiapp.inspection.views import LOG_AXES, PARAMETERS
from guiapp.runtime.arrays import Array


def build_summary(statistics: TargetStatistics, overrides: Settings) -> dict[str, Any]:
    settings: Settings = resolve_values((p for p in PARAMETERS.values() if p is not LOG_AXES), overrides)
    summary = {
        "subject": statistics.sequence.title,
        "length": statistics.sample.length,
        "known_bases": statistics.sample.known_bases,
        "pieces": len(statistics.sample.starts),
        "thinned_from": statistics.sequence.full_length or None,
        "note": statistics.unavailable_reason or None,
        "settings": settings,
    }
    if statistics.unavailable_reason:
        return summary | {"mutual_information": []}
    for summarise in (_summarise_pairs, _summarise_frames, _summarise_kmers):
        summary |= summarise(statistics, settings)
    return _to_json_value(summary)


def _summarise_pairs(statistics: TargetStatistics, settings: Settings) -> dict[str, Any]:
    pairs, genes = statistics.pairs(settings["max_distance"]), statistics.genes
    k, sets = pairs.distances, (settings["first"], settings["second"])
    matrix_pairs = statistics.pairs(settings["distance"])
    period = estimate_helical_period(statistics.pairs(), *sets)
    return {
        "mutual_information": _to_rows(
            distance=k, bits=pairs.bits, corrected=pairs.corrected, sd=pairs.sd, null_high=pairs.compute_null_band()[1],
            pairs=pairs.counts.sum(axis=(1, 2)), predicted=genes.predict_information(k) if genes else k * np.nan,
        ),
        "correlation": _to_rows(
            distance=k, covariance=pairs.correlation(*sets), sd=pairs.compute_correlation_sd(*sets)
        ),
        "dependence": matrix_pairs.dependence[-1] if len(matrix_pairs.distances) == settings["distance"] else None,
        "correlation_decay": fit_power_law(bin_correlation(pairs, *sets)),
        "information_decay": fit_information_decay(pairs),
        "helical_period": period and {"period": period.period, "sd": period.sd, "amplitude": period.amplitude},
        "genes": genes and {
            "coding_fraction": genes.coding_fraction,
            "mean_exon_length": genes.exon_lengths.mean(),
            **dict(zip(("in_frame_bits", "out_of_frame_bits"), predict_exon_information(genes.table), strict=True)),
        },
    }  # fmt: skip


def _summarise_frames(statistics: TargetStatistics, settings: Settings) -> dict[str, Any]:
    sample, spectrum = statistics.sample, statistics.spectrum()
    profile = compute_profile(statistics.sequence, int(settings["alphabet"]))
    change_point = None
    if not isinstance(profile, str):
        change_point = {
            "after": profile.positions[profile.bits.argmax()],
            "bits": profile.bits.max(),
            "significant_above": profile.compute_critical_value(settings["significance"]),
            "p_value": profile.p_value,
        }
    return {
        "period_three": spectrum and spectrum.period_three,
        "frame_table": dict(zip(BASES, sample.frame_table, strict=True)),
        "codons": dict(zip(CODONS, sample.codon_counts, strict=True)),
        "best_cut": change_point,
    }


def _summarise_kmers(statistics: TargetStatistics, settings: Settings) -> dict[str, Any]:
    estimator, prior = settings["estimator"], settings["prior"]
    tables: dict[str, Sequence[KmerEntropy | KmerDivergence]] = {
        "entropies": statistics.entropies(estimator, settings["family"], settings["order"], prior),
        "kullback": statistics.kullback(estimator, prior),
    }
    return {
        name: [row._asdict() | {"warning": get_warning(row.coincidences, row.is_biased) or None} for row in rows]
        for name, rows in tables.items()
    }


def _to_rows(**columns: Array) -> list[dict[str, Any]]:
    rows = zip(*map(np.ndarray.tolist, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _to_json_value(value: Any) -> Any:
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, dict):
        return {key: _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_to_json_value, value))
    if isinstance(value, np.ndarray | np.generic):
        return _to_json_value(value.tolist())
    return _to_json_value(value._asdict()) if hasattr(value, "_asdict") else value
