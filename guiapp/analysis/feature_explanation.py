"""What an analysis tells the Gene panel about one of its features."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from guiapp.runtime.reprs import format_repr


@dataclass(frozen=True)
class SecondaryStructure:
    bases: str  # Spliced, from 5' to 3'.
    dot_bracket: str  # One of "(", ")" and "." for each base.
    highlighted: range = range(0)  # Offsets in `bases`, such as those of an anticodon.
    intron_lengths: Mapping[int, int] = field(default_factory=dict)  # By the offset of the base after the intron.

    def __repr__(self) -> str:
        return format_repr(self, length=len(self.bases), dot_bracket=self.dot_bracket)

    def __post_init__(self) -> None:
        if not self.bases or len(self.bases) != len(self.dot_bracket):
            raise ValueError(f"dot_bracket has {len(self.dot_bracket)} symbols for {len(self.bases)} bases.")
        self.find_pairs()

    def find_pairs(self) -> dict[int, int]:
        """Return the offset of each base pair's 3' base, by the offset of its 5' base."""
        pairs, stack = {}, []
        for offset, symbol in enumerate(self.dot_bracket):
            if symbol == "(":
                stack.append(offset)
            elif symbol == ")" and stack:
                pairs[stack.pop()] = offset
        if stack or len(pairs) != self.dot_bracket.count(")"):
            raise ValueError(f"dot_bracket is unbalanced: {self.dot_bracket}")
        return pairs


@dataclass(frozen=True)
class FeatureExplanation:
    heading: str  # Names the feature. The panel appends its range, strand and length.
    verdict: str  # One or two sentences.
    score_parts: Mapping[str, float] = field(default_factory=dict)  # Log-odds in nats.
    details: Mapping[str, str] = field(default_factory=dict)  # Title to short plain text.
    structure: SecondaryStructure | None = None

    def __repr__(self) -> str:
        return format_repr(self, self.heading, verdict=self.verdict)
