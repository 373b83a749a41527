"""A probabilistic cloverleaf: each arm takes one of its shapes, and each base or base pair has a log-odds table."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Annotated

import numpy as np

from guiapp.genes.common.model_arrays import ArrayRecord, Dimension, Stored
from guiapp.genes.rna.forms import ANTICODON_ARM, D_ARM, T_ARM, VARIABLE_ARM, Form, ShapeArrays
from guiapp.genome.columns import compute_offsets
from guiapp.runtime.arrays import Codes, Floats, Ints
from guiapp.runtime.kernel import inline, kernel

IMPOSSIBLE = -1e9
# The odds of each pair of bases in a stem, relative to independent uniform bases.
PAIR_ODDS = np.array([[0.06, 0.1, 0.06, 3.4], [0.1, 0.06, 3.8, 0.06], [0.06, 3.8, 0.06, 0.45], [3.4, 0.06, 0.45, 0.08]])
# A parse is abandoned below these scores, in nats.
_MIN_ANTICODON_ARM_SCORE, _MIN_LEFT_ARMS_SCORE, _MIN_T_ARM_SCORE = -2.5, -8.0, -8.0

type Observations = tuple[Ints, Codes, Codes]  # Indices into `tables`: labels, first bases and second bases.


@dataclass(frozen=True, eq=False)
class CloverleafScores(ArrayRecord):
    """The fitted parameters of one `Form`, in nats."""

    # Indexed by label and two encoded bases. An unpaired base is scored on the diagonal.
    tables: Annotated[Floats, Stored("tables", (Dimension("labels"), 5, 5), np.float32)]
    shape_priors: Annotated[Floats, Stored("shape_priors", (Dimension("shapes"),), np.float32)]


@dataclass(frozen=True, eq=False)
class Cloverleaf:
    """A parse of `bases`, which begin with the acceptor stem and end two bases after the discriminator."""

    form: Form
    bases: Codes
    shape_indices: Ints  # One for each arm.

    @property
    def structure(self) -> str:
        """The dot-bracket string, up to and including the discriminator."""
        arms = "".join(self.form.shapes[index].structure for index in self.shape_indices)
        return "(" * self.form.acceptor_length + arms + ")" * self.form.acceptor_length + "."

    @property
    def anticodon_offset(self) -> int | None:
        """None unless the anticodon loop has three central bases."""
        d_length, length = self.form.arrays.lengths[self.shape_indices[: ANTICODON_ARM + 1]].tolist()
        return self.form.acceptor_length + d_length + length // 2 - 1 if length % 2 else None

    @cached_property
    def observations(self) -> Observations:
        """Those of the acceptor stem, then those of each arm."""
        labels, firsts, seconds, _ = _list_columns(self.form, *self.shape_indices.tolist())
        return labels, self.bases[firsts], self.bases[seconds]

    def score_parts(self, scores: CloverleafScores) -> Floats:
        """Return the scores of the acceptor stem and of each arm."""
        *_, part_offsets = _list_columns(self.form, *self.shape_indices.tolist())
        part_scores: Floats = np.add.reduceat(scores.tables[self.observations], part_offsets)
        part_scores[1:] += scores.shape_priors[self.shape_indices]
        return part_scores


@lru_cache(maxsize=1000)
def _list_columns(form: Form, *shape_indices: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Return each column's label and the offsets of its two bases, and the first column of each part.

    Negative offsets count from the end of `Cloverleaf.bases`.
    """
    arrays, start = form.arrays, form.acceptor_length
    acceptor_pairs = [*((pair, -4 - pair) for pair in range(start)), (-3, -3), (-2, -1)]
    parts = [np.column_stack([acceptor_pairs, range(len(acceptor_pairs))])]
    for index in shape_indices:
        columns = arrays.columns[arrays.column_offsets[index] : arrays.column_offsets[index + 1]]
        parts.append(columns + np.array([start, start, 0]))
        start += arrays.lengths[index]
    firsts, seconds, labels = np.concatenate(parts).T.copy()
    return labels, firsts, seconds, compute_offsets(list(map(len, parts)))[:-1]


@inline
def score_acceptor(bases: Codes, start: int, end: int, pair_count: int, tables: Floats) -> float:
    """`end` is the position of the discriminator."""
    score = tables[pair_count, bases[end], bases[end]] + tables[pair_count + 1, bases[end + 1], bases[end + 2]]
    for pair in range(pair_count):
        score += tables[pair, bases[np.uint64(start + pair)], bases[np.uint64(end - 1 - pair)]]
    return score


@inline
def score_shape(bases: Codes, start: int, index: int, shapes: ShapeArrays, tables: Floats, priors: Floats) -> float:
    score, columns, origin = priors[index], shapes.columns, np.uint64(start)
    for row in range(np.uint64(shapes.column_offsets[index]), np.uint64(shapes.column_offsets[index + 1])):
        score += tables[columns[row, 2], bases[origin + columns[row, 0]], bases[origin + columns[row, 1]]]
    return score


@kernel
def parse_arms(
    bases: Codes, start: int, end: int, shapes: ShapeArrays, tables: Floats, priors: Floats, best_shapes: Ints
) -> float:
    """Return the score of the best four arms that fill `start` to `end`, and store their shapes in `best_shapes`."""
    offsets, lengths = shapes.arm_offsets, shapes.lengths
    best_score, first_d_arm = IMPOSSIBLE, offsets[D_ARM]
    while first_d_arm < offsets[D_ARM + 1]:
        anticodon_start = start + lengths[first_d_arm]
        if anticodon_start + lengths[offsets[ANTICODON_ARM]] > end:
            break
        d_arm, d_score = -1, IMPOSSIBLE
        for anticodon_arm in range(offsets[ANTICODON_ARM], offsets[ANTICODON_ARM + 1]):
            left_score = score_shape(bases, anticodon_start, anticodon_arm, shapes, tables, priors)
            if left_score - priors[anticodon_arm] < _MIN_ANTICODON_ARM_SCORE:
                continue
            if d_arm < 0:
                d_arm, d_score = _find_best_shape(bases, start, first_d_arm, D_ARM, shapes, tables, priors)
            left_score += d_score
            if left_score < _MIN_LEFT_ARMS_SCORE:
                continue
            variable_start = anticodon_start + lengths[anticodon_arm]
            for t_arm in range(offsets[T_ARM], offsets[T_ARM + 1]):
                variable_length = end - lengths[t_arm] - variable_start
                if not lengths[offsets[VARIABLE_ARM]] <= variable_length <= lengths[offsets[T_ARM] - 1]:
                    continue
                t_score = score_shape(bases, end - lengths[t_arm], t_arm, shapes, tables, priors)
                if t_score < _MIN_T_ARM_SCORE:
                    continue
                first = shapes.first_indices[VARIABLE_ARM, variable_length]
                if lengths[first] != variable_length:
                    continue
                arm, score = _find_best_shape(bases, variable_start, first, VARIABLE_ARM, shapes, tables, priors)
                if left_score + t_score + score > best_score:
                    best_score = left_score + t_score + score
                    best_shapes[D_ARM], best_shapes[ANTICODON_ARM] = d_arm, anticodon_arm
                    best_shapes[VARIABLE_ARM], best_shapes[T_ARM] = arm, t_arm
        first_d_arm = shapes.first_indices[D_ARM, lengths[first_d_arm] + 1]
    return best_score


@inline
def _find_best_shape(
    bases: Codes, start: int, first: int, arm: int, shapes: ShapeArrays, tables: Floats, priors: Floats
) -> tuple[int, float]:
    """Return the index and the score of the best of the shapes of `arm` that are as long as shape `first`."""
    best_index, best_score = first, IMPOSSIBLE
    for index in range(first, shapes.first_indices[arm, shapes.lengths[first] + 1]):
        score = score_shape(bases, start, index, shapes, tables, priors)
        if score > best_score:
            best_index, best_score = index, score
    return best_index, best_score
