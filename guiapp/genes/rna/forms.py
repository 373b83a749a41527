"""The cloverleaf shapes that each form of tRNA allows. Labels are Sprinzl positions where these apply."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from guiapp.runtime.arrays import Ints

ARM_NAMES = "D arm", "Anticodon arm", "Variable arm", "T arm"  # From 5' to 3'.
D_ARM, ANTICODON_ARM, VARIABLE_ARM, T_ARM = range(4)
_T_STEM = "49 50 51 52 53"


class Shape(NamedTuple):
    """An arm of fixed length. Each base pair and each unpaired base has a label, which names its score table."""

    structure: str  # In dot-bracket notation.
    labels: tuple[str, ...]


class ShapeArrays(NamedTuple):
    """The shapes of all arms for kernels. Each arm's shapes are consecutive and sorted by length."""

    arm_offsets: Ints
    lengths: Ints
    first_indices: Ints  # By arm and length: the first shape that is at least as long, or else the next arm's first.
    column_offsets: Ints
    columns: Ints  # Each row has the offsets of two paired bases (equal if unpaired) and a label index.


@dataclass(frozen=True, eq=False)
class Form:
    acceptor_length: int  # In base pairs.
    arms: tuple[list[Shape], ...]  # The alternatives for each of `ARM_NAMES`.

    @cached_property
    def shapes(self) -> list[Shape]:
        return [shape for arm in self.arms for shape in sorted(arm, key=lambda shape: len(shape.structure))]

    @cached_property
    def labels(self) -> dict[str, int]:
        """The index of each label. The acceptor pairs come first, then the discriminator and the next two bases."""
        labels = [f"acceptor{index + 1}" for index in range(self.acceptor_length)] + ["73", "tail"]
        labels += [label for shape in self.shapes for label in shape.labels]
        return {label: index for index, label in enumerate(dict.fromkeys(labels))}

    @cached_property
    def arrays(self) -> ShapeArrays:
        columns = [
            (first, second, self.labels[label])
            for shape in self.shapes
            for (first, second), label in zip(list_columns(shape.structure), shape.labels, strict=True)
        ]
        offsets, lengths = np.cumsum([0, *map(len, self.arms)]), np.array([len(s.structure) for s in self.shapes])
        all_lengths = np.arange(lengths.max() + 2)
        return ShapeArrays(
            arm_offsets=offsets,
            lengths=lengths,
            first_indices=np.array([a + lengths[a:b].searchsorted(all_lengths) for a, b in pairwise(offsets)]),
            column_offsets=np.cumsum([0, *(len(shape.labels) for shape in self.shapes)]),
            columns=np.array(columns, np.uint8),
        )


def list_columns(structure: str) -> list[tuple[int, int]]:
    """Return the sorted offsets (i, j) of the base pairs of a dot-bracket string, and (i, i) for unpaired bases."""
    columns, stack = [], []
    for offset, symbol in enumerate(structure):
        if symbol == "(":
            stack.append(offset)
        else:
            columns.append((stack.pop() if symbol == ")" else offset, offset))
    return sorted(columns)


def _build_hairpin(leader: str = "", stem: str = "", loop: str = "", trailer: str = "") -> Shape:
    """Each argument is a list of labels that are separated by spaces."""
    parts = [part.split() for part in (leader, stem, loop, trailer)]
    before, pairs, inside, after = map(len, parts)
    structure = "." * before + "(" * pairs + "." * inside + ")" * pairs + "." * after
    return Shape(structure, tuple(label for part in parts for label in part))


def _build_anticodon_arms(*loops: str) -> list[Shape]:
    return [_build_hairpin("", "27 28 29 30 31", loop) for loop in ("32 33 34 35 36 37 38", *loops)]


def _build_long_variable_arms() -> list[Shape]:
    options = product(("44", "44 v45"), range(2, 9), range(3, 7), ("v48", "v47 v48"))
    return [_build_hairpin(leader, "v-stem " * pairs, "v-loop " * size, end) for leader, pairs, size, end in options]


@cache
def get_standard_form() -> Form:
    """Bacteria, archaea, phages, plastids and nuclei."""
    d_loops = [
        f"14 15 {before} 18 19 {after} 21"
        for before in ("", "16", "16 17", "16 17 17a", "16 17 17a 17b")
        for after in ("", "20", "20 20a", "20 20a 20b", "20 20a 20b 20c")
    ]
    d_loops += ["14 " + "d-loop " * size + "21" for size in range(2, 12)]
    d_arms = [_build_hairpin("8 9", "10 11 12 13", loop, "26") for loop in d_loops]
    # Phage tRNAs often have a shorter stem, and one base more or less before it.
    d_arms += [
        _build_hairpin(leader, "d10 d11 d12", "d-loop " * before + "d-before 18 19 " + "d-after " * after, "26")
        for leader, before, after in product(("8", "8 9", "8 9 any"), range(1, 6), range(1, 5))
    ]
    d_arms += [_build_hairpin("8 9", "d10 d11 d12", "d-loop " * size, "26") for size in range(3, 10)]
    spacers = ("8", "26"), ("8 9 any", "26"), ("8 9", ""), ("8 9", "any 26")
    d_arms += [_build_hairpin(a, "10 11 12 13", d_loops[index], b) for a, b in spacers for index in (6, 7, 11, 12)]
    d_arms += [_build_hairpin("any " * size) for size in range(6, 27)]
    variable_loops = [
        "44 48",
        "44 45 48",
        "44 45 46 48",
        "44 45 46 47 48",
        *("v-loop " * size for size in range(6, 25)),
    ]
    t_loops = "54 55 56 57 58 59 60", "54 55 56 57 58 60", "54 55 56 57 58 59 any 60", "54 55 56 57 60"
    t_arms = [_build_hairpin("", _T_STEM, loop) for loop in t_loops]
    t_arms += [_build_hairpin("", stem, t_loops[0]) for stem in ("50 51 52 53", f"t-stem {_T_STEM}")]
    arms = (
        d_arms,
        _build_anticodon_arms("32 33 34 35 36 37 any 38", "32 33 34 35 36 38", "any 32 33 34 35 36 37 38 any"),
        [*map(_build_hairpin, variable_loops), *_build_long_variable_arms()],
        t_arms,
    )
    return Form(7, arms)


@cache
def get_selenocysteine_form() -> Form:
    """Has longer acceptor and D stems, and always a long variable arm."""
    d_options = product(("9", "8 9", "8 9 any"), ("16 18 19 20", "16 18 19 20 any"), ("26", "any 26"))
    arms = (
        [_build_hairpin(leader, "10 11 12 13 14 15", loop, trailer) for leader, loop, trailer in d_options],
        _build_anticodon_arms(),
        [shape for shape in _build_long_variable_arms() if len(shape.structure) > 12],
        [_build_hairpin("", _T_STEM, "54 55 56 57 58 59 60")],
    )
    return Form(8, arms)


@cache
def get_mitochondrial_form() -> Form:
    """Animal mitochondria: loops of any size, and a replacement loop for the D arm or the T arm."""
    d_loops = ["14 15 " + "d-loop " * size + "21" for size in range(9)]
    d_arms = [_build_hairpin("8 9", "10 11 12 13", loop, "26") for loop in d_loops]
    d_arms += [_build_hairpin("any", "10 11 12 13", loop, "26") for loop in d_loops[2:7]]
    d_arms += [_build_hairpin("8 9", "10 11 12", "d-loop " * size, "26") for size in range(3, 8)]
    d_arms += [_build_hairpin("any " * size) for size in range(4, 15)]
    t_arms = [_build_hairpin("", _T_STEM, "54 55 56 57 58 59 60")]
    t_arms += [_build_hairpin("", "t-stem " * n, "t-loop " * size) for n in (3, 4, 5) for size in range(3, 10)]
    t_arms += [_build_hairpin("t-replacement " * size) for size in range(1, 10)]
    variable_loops = "44 45 48", "44 45 46 48", "44 45 46 47 48", "44 45 46 47 any 48"
    return Form(7, (d_arms, _build_anticodon_arms(), list(map(_build_hairpin, variable_loops)), t_arms))
