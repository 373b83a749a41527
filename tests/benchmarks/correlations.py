"""The part of the `reproduction` benchmark that covers the correlations in Grosse (2000), chapters 13 to 15."""

from dataclasses import replace

import numpy as np

import guiapp
from guiapp.analysis.chart import Axis, Series
from guiapp.information.correlation import compute_marginal_product, compute_mutual_information
from guiapp.information.pseudo import predict_exon_information
from guiapp.inspection.pair_charts import estimate_helical_period
from guiapp.ui.charts.plot import save_chart
from tests.benchmarks.harness import load_genome, print_table

IMAGE_SIZE = (820, 320)
PUBLISHED_TABLES = {
    "CDC39": [[0.326, 0.337, 0.335], [0.179, 0.217, 0.164], [0.262, 0.100, 0.171], [0.233, 0.346, 0.330]],
    "MYH7": [[0.296, 0.437, 0.079], [0.248, 0.184, 0.343], [0.351, 0.123, 0.471], [0.105, 0.256, 0.107]],
}


def reproduce_correlations(shared, image_directory):
    """Print the tables, and write the plots to `image_directory`."""
    yeast = load_genome(shared, "euk/scerevisiae")
    myh7 = guiapp.inspect(load_genome(shared, "euk/burset_guigo_570"), "HSCBMYHC")
    chr_iii, chr_xi = (guiapp.inspect(yeast, name) for name in ("chrIII", "chrXI"))
    regions = {"Yeast III": chr_iii, "Yeast XI": chr_xi, "MYH7": myh7}
    # As in the thesis, each chromosome is also predicted from the codon usage of one of its long genes.
    # The thesis calls these genes TSM1 and dynein.
    single_genes = {"Yeast III": "TAF2", "Yeast XI": "DYN1"}
    image_directory.mkdir(parents=True, exist_ok=True)
    rows = []
    for name, inspection in regions.items():
        chart = replace(inspection.chart(), title=f"{name}: I(k), bias-corrected")
        save_chart(chart, image_directory / f"information-{name.lower().replace(' ', '-')}.png", IMAGE_SIZE)
        models = [inspection.genes]
        if gene := single_genes.get(name):
            codon_counts = inspect_gene(yeast, gene).sample.codon_counts
            models.append(replace(inspection.genes, codon_counts=codon_counts))
        for first, last in ((12, 98), (102, 200)) if name == "MYH7" else ((12, 98), (300, 398), (900, 998)):
            cells = compare_information(inspection, models, first, last)
            rows.append([name, f"{first}-{last}", *cells, *([] if gene else [""])])
    chart = replace(guiapp.inspect(yeast).chart("period"), title="Yeast genome: helical period")
    save_chart(chart, image_directory / "period-yeast.png", IMAGE_SIZE)
    save_chart(build_correlation_chart(chr_iii), image_directory / "correlation-yeast-iii.png", IMAGE_SIZE)
    print("## Correlations\n\nMean I(k) in millionths of a bit, in frame / out of frame.\n")
    print_table(["Region", "k", "Observed", "Period 3 alone", "Predicted", "From one gene"], rows)
    print_table(["Result", "Thesis", "Framescope"], iter_published_comparisons(shared, yeast, regions))


def inspect_gene(genome, name):
    return guiapp.inspect(genome, find_cds(genome, name))


def find_cds(genome, name):
    return next(gene for gene in genome.annotations[0].features.select_kind("CDS") if gene.label == name)


def compare_information(inspection, models, first, last):
    """Return table cells with the mean I(k) for k from `first` to `last`, in frame / out of frame.

    The cells hold the observed value, its period-3 part, and the prediction of each of `models`. The period-3
    part excludes the component of the dependence matrix that is the same at all three phases.
    """
    k = np.arange(first, last + 1)
    pairs = inspection.pairs()
    by_phase = pairs.joint[k - 1].reshape(-1, 3, 4, 4).mean(axis=0)
    constant_dependence = (by_phase - compute_marginal_product(by_phase)).mean(axis=0)
    periodic = compute_mutual_information(by_phase - constant_dependence)
    curves = [pairs.corrected[k - 1], np.resize(periodic, len(k)), *(model.predict_information(k) for model in models)]
    return [f"{1e6 * bits[k % 3 == 0].mean():,.0f} / {1e6 * bits[k % 3 > 0].mean():,.0f}" for bits in curves]


def build_correlation_chart(inspection):
    pairs = inspection.pairs(100)
    lines = [
        Series(f"C({bases}, {bases})", pairs.distances, pairs.correlation(bases, bases), colour)
        for colour, bases in ((0, "G"), (4, "AC"))
    ]
    return guiapp.Chart("Yeast III: correlation functions", Axis("Distance k (bp)"), Axis("Covariance"), tuple(lines))


def iter_published_comparisons(shared, yeast, regions):
    chr_iii, chr_xi, myh7 = regions.values()
    for name, inspection in (("CDC39", inspect_gene(yeast, "CDC39")), ("MYH7", myh7)):
        matrices = np.array(PUBLISHED_TABLES[name]), inspection.genes.table
        bits = ("{:.3g}, {:.3g}".format(*predict_exon_information(matrix)) for matrix in matrices)
        yield f"{name}: pseudo-exon I(k) in and out of frame, bits", *bits
    yield (
        "MYH7: coding bases; exons",
        "5,805; 40",
        (f"{myh7.genes.exon_lengths.sum():,}; {len(myh7.genes.exon_lengths)} that are coding"),
    )
    yield "MYH7: range of period 3", "about 150 bp", f"mean exon {myh7.genes.exon_lengths.mean():.0f} bp"
    yield (
        "Yeast XI: coding fraction; mean exon",
        "0.7; 1,400 bp",
        (f"{chr_xi.genes.coding_fraction:.2f}; {chr_xi.genes.exon_lengths.mean():,.0f} bp"),
    )
    k, pairs = np.arange(12, 99), chr_iii.pairs()
    amplitudes = (
        abs(np.mean(2 * pairs.correlation(bases, bases)[k - 1] * np.cos(2 * np.pi * k / 3))) for bases in ("G", "AC")
    )
    yield (
        "Yeast III: period 3 in C(G, G); in C(AC, AC)",
        "strong; weak",
        "amplitude {:.4f}; {:.4f}".format(*amplitudes),
    )
    ecoli = load_genome(shared, "prok/ecoli_k12")
    for name, genome, expected in (("Yeast", yeast, "10 to 11"), ("E. coli", ecoli, "near 11")):
        fit = estimate_helical_period(guiapp.inspect(genome).pairs(130), "W", "W")
        yield f"{name}: helical period of C(W, W), bp", expected, f"{fit.period:.2f} ± {fit.sd:.2f}"
    pairs, k = guiapp.inspect(yeast).pairs(130), np.arange(9, 51)
    waves = (pairs.correlation("A", second)[k - 1] for second in "AT")
    aa_component, at_component = (
        (wave - np.polyval(np.polyfit(k, wave, 2), k)) @ np.exp(2j * np.pi * k / 10.5) for wave in waves
    )
    yield (
        "Yeast: phase of C(A, T) against C(A, A), k = 9-50",
        "half a turn",
        (f"{abs(np.angle(aa_component / at_component)) / (2 * np.pi):.2f} of a turn"),
    )
    gene = find_cds(ecoli, "carB").get_bases(ecoli.first)
    joined = gene + ecoli.first.get_bases(find_cds(ecoli, "leuO").end, find_cds(ecoli, "ilvI").start)
    genome = guiapp.Genome.from_sequences(replace(ecoli.first, source=joined))
    cut = guiapp.inspect(genome).summary()["best_cut"]["after"]
    yield "E. coli: best cut of carB joined to the leuO-ilvI spacer", f"the join, {len(gene):,}", f"{cut:,}"
