"""Sums over the paths of a directed acyclic graph, in which an arc may also contain a nested path."""

import math
from typing import NamedTuple

import numpy as np

from guiapp.genes.eukaryote.forward_sums import add_logs
from guiapp.genes.eukaryote.lattice import MIN_POSTERIOR
from guiapp.runtime.arrays import Floats, Ints
from guiapp.runtime.kernel import kernel


class Hosts(NamedTuple):
    """Arcs that may each contain one path between two nodes. An empty path of score 0 also joins those nodes."""

    rows: Ints
    first_nodes: Ints
    last_nodes: Ints

    def take(self, indices: Ints) -> Hosts:
        return Hosts._make(column[indices] for column in self)


class Arcs(NamedTuple):
    """Nodes are numbered in topological order. The first is the source and the last is the sink."""

    sources: Ints
    targets: Ints
    order: Ints  # Sorts the arcs by source.
    node_count: int

    def compute_posteriors(self, scores: Floats) -> Floats:
        forward, backward = self._sum_paths(scores)
        return np.exp(np.minimum(forward[self.sources] + scores + backward[self.targets] - forward[-1], 0))

    def compute_nested_posteriors(self, scores: Floats, hosts: Hosts, penalty: float) -> tuple[Floats, Floats]:
        """Return for each arc the posterior of being on the path or on a nested one, and that of containing one.

        A nested path contains no other. Unless it is the empty one, it costs `penalty`.
        """
        forward, backward = self._sum_paths(scores)
        rows, firsts, lasts = hosts
        log_posteriors = forward[self.sources[rows]] + scores[rows] + backward[self.targets[rows]] - forward[-1]
        # The paths to the last node include all that pass the first, so this is an upper bound of the nested sum.
        bounds = np.minimum(forward[lasts] - forward[firsts], backward[firsts] - backward[lasts])
        is_possible = log_posteriors + bounds - penalty > math.log(MIN_POSTERIOR)
        hosts = hosts.take(np.flatnonzero(is_possible))
        offsets = np.searchsorted(self.sources[self.order], np.arange(self.node_count))
        inner_sums = np.empty(len(hosts.rows))
        _fill_inner_sums(self, offsets, scores, hosts, inner_sums)
        with np.errstate(divide="ignore"):
            nested_scores = inner_sums + np.log(-np.expm1(-inner_sums)) - penalty  # Without the empty path.
        gains, outer_scores = np.logaddexp(0, nested_scores), scores.copy()
        outer_scores[hosts.rows] += gains
        posteriors, nesting_posteriors = self.compute_posteriors(outer_scores), np.zeros(len(scores))
        nesting_posteriors[hosts.rows] = posteriors[hosts.rows] * np.exp(nested_scores - gains)
        indices = np.flatnonzero(nesting_posteriors[hosts.rows] > MIN_POSTERIOR)
        hosts = hosts.take(indices)
        log_weights = np.log(posteriors[hosts.rows]) - gains[indices] - penalty
        _add_inner_posteriors(self, offsets, scores, hosts, log_weights, posteriors)
        return np.minimum(posteriors, 1), nesting_posteriors

    def _sum_paths(self, scores: Floats) -> tuple[Floats, Floats]:
        """Return for each node the log-sums of the paths from the source and of those to the sink."""
        forward, backward = np.empty((2, self.node_count))
        _fill_forward_sums(self, self.order, scores, 0, self.node_count - 1, forward)
        _fill_backward_sums(self, self.order, scores, 0, self.node_count - 1, backward)
        return forward, backward


@kernel
def _fill_forward_sums(arcs: Arcs, rows: Ints, scores: Floats, first: int, last: int, sums: Floats) -> None:
    """Sum the paths from node `first` to each node up to `last`. `rows` has the arcs that leave them, by source."""
    sums[first] = 0.0
    for node in range(first + 1, last + 1):
        sums[node] = -np.inf
    for arc in rows:
        source, target = arcs.sources[arc], arcs.targets[arc]
        if target <= last:
            sums[target] = add_logs(sums[target], sums[source] + scores[arc])


@kernel
def _fill_backward_sums(arcs: Arcs, rows: Ints, scores: Floats, first: int, last: int, sums: Floats) -> None:
    sums[last] = 0.0
    for node in range(first, last):
        sums[node] = -np.inf
    for arc in rows[::-1]:
        source, target = arcs.sources[arc], arcs.targets[arc]
        if target <= last:
            sums[source] = add_logs(sums[source], sums[target] + scores[arc])


@kernel
def _fill_inner_sums(arcs: Arcs, offsets: Ints, scores: Floats, hosts: Hosts, inner_sums: Floats) -> None:
    """Consecutive hosts with the same first node share one pass. `offsets` has each node's first index in `order`."""
    forward, start = np.empty(arcs.node_count), 0
    while start < len(inner_sums):
        first, last, end = hosts.first_nodes[start], 0, start
        while end < len(inner_sums) and hosts.first_nodes[end] == first:
            last = max(last, hosts.last_nodes[end])
            end += 1
        _fill_forward_sums(arcs, arcs.order[offsets[first] : offsets[last]], scores, first, last, forward)
        for host in range(start, end):
            inner_sums[host] = forward[hosts.last_nodes[host]]
        start = end


@kernel
def _add_inner_posteriors(
    arcs: Arcs, offsets: Ints, scores: Floats, hosts: Hosts, log_weights: Floats, posteriors: Floats
) -> None:
    """`log_weights` converts the score of a path in each host to its log probability."""
    forward, backward = np.empty(arcs.node_count), np.empty(arcs.node_count)
    for host in range(len(log_weights)):
        first, last = hosts.first_nodes[host], hosts.last_nodes[host]
        rows = arcs.order[offsets[first] : offsets[last]]
        _fill_forward_sums(arcs, rows, scores, first, last, forward)
        _fill_backward_sums(arcs, rows, scores, first, last, backward)
        for arc in rows:
            source, target = arcs.sources[arc], arcs.targets[arc]
            if target <= last:
                posteriors[arc] += math.exp(forward[source] + scores[arc] + backward[target] + log_weights[host])
