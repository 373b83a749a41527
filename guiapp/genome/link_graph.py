"""Finds the `Parent` links that keep features from forming a hierarchy of bounded depth."""

from collections import defaultdict

import numpy as np

from guiapp.runtime.arrays import Ints
from guiapp.runtime.jobs import checkpoint

MAX_DEPTH = 50  # Links between a feature and its top-level ancestor. Real annotations have fewer than 6.

_PRUNING_ROUNDS = 6


def find_invalid_links(positions: Ints, children: Ints, parents: Ints) -> tuple[list[int], list[int]]:
    """Return the indices of the links that close a cycle, and of those that exceed `MAX_DEPTH`, in linear time.

    Link i leads from row `children[i]` to row `parents[i]`, or to none if that is -1. A cycle is entered at the row
    with the lowest of `positions`. The child of a link that is too deep begins a new hierarchy.
    """
    links = np.flatnonzero(parents >= 0)
    if _is_shallow(len(positions), children[links], parents[links]):
        return [], []
    links = links[np.argsort(positions[children[links]], kind="stable")]
    unvisited = defaultdict[int, list[tuple[int, int]]](list)  # The links and parents of each row.
    for link, child, parent in np.column_stack([links, children[links], parents[links]]).tolist():
        unvisited[child].append((link, parent))
    depths, cyclic, too_deep = dict[int, int](), [], []
    for root in list(unvisited):
        path = {} if root in depths else {root: 0}  # A depth-first search's stack, with each row's depth so far.
        while path:
            checkpoint()
            row, depth = path.popitem()
            if not unvisited[row]:
                depths[row] = depth
                continue
            path[row] = depth
            link, parent = unvisited[row][-1]
            if parent in path:
                cyclic.append(link)
            elif parent not in depths:
                path[parent] = 0
                continue
            elif depths[parent] >= MAX_DEPTH:
                too_deep.append(link)
            else:
                path[row] = max(depth, depths[parent] + 1)
            unvisited[row].pop()
    return cyclic, too_deep


def _is_shallow(row_count: int, children: Ints, parents: Ints) -> bool:
    """Whether repeatedly removing the links to leaves soon removes all, as it does in an ordinary file."""
    for _ in range(_PRUNING_ROUNDS):
        is_parent = np.zeros(row_count, bool)
        is_parent[parents] = True
        children, parents = children[is_parent[children]], parents[is_parent[children]]
    return not len(children)
