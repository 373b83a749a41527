"""A panel that lists the most frequent codons of the selected CDS."""

from collections import Counter

from PySide6.QtWidgets import QLabel, QVBoxLayout

from guiapp import Panel


def describe_codons(cds, sequence):
    bases = cds.get_bases(sequence)[cds.phase :].decode().upper()
    counts = Counter(bases[start : start + 3] for start in range(0, len(bases) - 2, 3))
    most_frequent = ", ".join(f"{codon} ({count})" for codon, count in counts.most_common(8))
    return f"{counts.total():,} codons. Most frequent: {most_frequent}"


class CodonPanel(Panel):
    title = "Codons"

    def __init__(self, session):
        super().__init__(session)
        self.label = QLabel(wordWrap=True)
        QVBoxLayout(self).addWidget(self.label)
        self.refresh_on_signals(session.selection_changed, session.genome_changed)

    def refresh(self):
        session = self.session
        feature = session.selection and session.selection.feature
        if feature and feature.kind == "CDS":
            sequence = session.genome[feature.seqid]
            session.worker.submit(self, lambda: describe_codons(feature, sequence), self.label.setText)
        else:
            session.worker.cancel(self)
            self.label.setText("Select a CDS.")
