"""Ward's clustering, by chains of nearest neighbours.

It gives the tree that SciPy does, whose import takes as long as all the stages of a small run.
"""

import numpy as np
from numpy.typing import NDArray


def ward_tree(distances: NDArray[np.float64]) -> NDArray[np.int64]:
    """The pairs that are joined, nearest first. The pair in row n makes the node len + n.

    The distances are a symmetric square, which this overwrites.
    """
    count = len(distances)
    np.fill_diagonal(distances, np.inf)
    sizes, chain, joins = np.ones(count), list[int](), []
    for _ in range(count - 1):
        chain = chain or [int(sizes.nonzero()[0][0])]
        while True:
            row = distances[chain[-1]]
            nearest = int(row.argmin())
            if len(chain) > 1 and row[chain[-2]] <= row[nearest]:
                break
            chain.append(nearest)
        gone, kept = sorted((chain.pop(), chain.pop()))
        joins.append((distances[gone, kept], gone, kept))
        _join(distances, sizes, gone, kept)
    return _numbered([pair for _, *pair in sorted(joins, key=lambda join: join[0])])


def _join(distances: NDArray[np.float64], sizes: NDArray[np.float64], gone: int, kept: int) -> None:
    """The Lance-Williams update. A group that is gone is infinitely far from all the others."""
    one, other, between = distances[gone], distances[kept], distances[gone, kept]
    share = 1 / (sizes[gone] + sizes[kept] + sizes)
    squares = (sizes + sizes[gone]) * share * one * one
    squares += (sizes + sizes[kept]) * share * other * other
    squares -= sizes * share * between * between
    distances[kept] = distances[:, kept] = np.sqrt(squares.clip(0))
    distances[:, gone] = np.inf
    sizes[kept] += sizes[gone]
    sizes[gone] = 0


def _numbered(members: list[list[int]]) -> NDArray[np.int64]:
    """From joins that name a member of each group to ones that name the groups' nodes."""
    count = len(members) + 1
    parents, pairs = [*range(2 * count - 1)], []

    def top(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for node, pair in enumerate(members, count):
        pairs.append(nodes := sorted(map(top, pair)))
        parents[nodes[0]] = parents[nodes[1]] = node
    return np.array(pairs, np.int64)
