"""A feature track of the runs of one base, where long reads tend to have indel errors."""

import re

from guiapp import Analysis, Feature, Features, Parameter, Piece

MIN_RUN = Parameter("min_run", 8, "The shortest run that is shown.", minimum=4, maximum=30, unit="bp")


def find_runs(sequence):
    for run in re.finditer(rb"A{4,}|C{4,}|G{4,}|T{4,}", sequence.get_bases().upper()):
        name = f"{chr(run[0][0])}{len(run[0])}"
        yield Feature(sequence.name, "repeat_region", (Piece(*run.span()),), qualifiers=(("Name", name),))


class Homopolymers(Analysis):
    name = "homopolymers"
    title = "Homopolymers"
    help = "Runs of one base. A frameshift in a long run is often a sequencing error."
    draws = "features"
    parameters = (MIN_RUN,)

    def compute(self, genome, locus, settings):
        # The search is cached, so the slider repeats only the filter.
        key, sequence = (self.name, locus.seqid), genome[locus.seqid]
        runs = genome.cache.get(key, lambda: Features.from_features(find_runs(sequence)))
        return runs.filter(start=locus.start, end=locus.end, min_length=settings["min_run"])


ANALYSIS = Homopolymers()
