"""One fitted tree, as arrays and as text."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ._fitted import read_only
from ._native import TreeModel

Names = Iterable[Any] | None


class Tree:
    """One tree of a fitted model. Its nodes are in preorder, and the first is the root.

    Each field of `nodes` is an attribute too: `feature`, `threshold`, `impurity`, `gain`,
    `n_node_samples`, `weighted_n_node_samples` and `missing_go_to_left`.
    """

    def __init__(
        self, model: TreeModel, index: int, feature_names: Names, class_names: Names
    ) -> None:
        self._model, self._index, self._names = model, index, (feature_names, class_names)

    @cached_property
    def nodes(self) -> NDArray[np.void]:
        """A read-only structured array over the model's own memory."""
        return self._model.nodes(self._index)

    def __getattr__(self, name: str) -> NDArray[Any]:
        if name.startswith("_") or name not in (self.nodes.dtype.names or ()):
            raise AttributeError(f"a Tree has no attribute {name!r}")
        return self.nodes[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if not name.startswith("_"):
            raise AttributeError(f"`{name}` is read-only; only a fit changes the model")
        super().__setattr__(name, value)

    @property
    def children_left(self) -> NDArray[np.int32]:
        """The index of each node's left child, or -1 for a leaf."""
        return self.left_child

    @property
    def children_right(self) -> NDArray[np.int32]:
        """The index of each node's right child, or -1 for a leaf."""
        return self.right_child

    @cached_property
    def value(self) -> NDArray[np.float64]:
        """A row for each node: its prediction for each output, or each class's share."""
        values: NDArray[np.float64] = read_only(self._model.node_values(self._index))
        return values

    @property
    def node_count(self) -> int:
        """The number of nodes."""
        return len(self.nodes)

    @property
    def n_leaves(self) -> int:
        """The number of leaves."""
        return (self.node_count + 1) // 2

    @property
    def max_depth(self) -> int:
        """The number of splits on the longest path."""
        return self._model.depth(self._index)

    def paths_to(self, nodes: NDArray[Any]) -> Any:
        """A CSR matrix with a row for each of `nodes`, which has a 1 for it and each ancestor."""
        forks = np.flatnonzero(self.children_left >= 0)
        parents = np.zeros(self.node_count, dtype=np.intp)
        parents[self.children_left[forks]] = parents[self.children_right[forks]] = forks
        rows, shape = np.arange(len(nodes)), (len(nodes), self.node_count)
        levels = []
        while len(rows):
            levels.append((rows, nodes))
            rows, nodes = rows[nodes > 0], parents[nodes[nodes > 0]]
        cells = np.hstack(levels[::-1])
        return sparse.csr_matrix((np.ones(cells.shape[1], dtype=np.intp), tuple(cells)), shape)

    def export_text(
        self,
        *,
        feature_names: Names = None,
        class_names: Names = None,
        max_depth: int = 10,
        digits: int = 4,
    ) -> str:
        """The tree as indented rules. Names default to those of the fit."""
        names = self._chosen(feature_names, class_names)
        return self._model.export(self._index, False, names, max_depth, digits)

    def export_graphviz(
        self,
        *,
        feature_names: Names = None,
        class_names: Names = None,
        max_depth: int = 10,
        digits: int = 4,
    ) -> str:
        """The tree in the DOT language. Names default to those of the fit."""
        names = self._chosen(feature_names, class_names)
        return self._model.export(self._index, True, names, max_depth, digits)

    def _chosen(self, *given: Names) -> list[list[str] | None]:
        pairs = zip(given, self._names, strict=True)
        chosen = (fitted if names is None else names for names, fitted in pairs)
        return [None if names is None else [str(name) for name in names] for names in chosen]
