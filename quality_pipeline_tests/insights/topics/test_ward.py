import numpy as np
import pytest
from scipy.cluster.hierarchy import ward
from scipy.spatial.distance import pdist, squareform

from quality_pipeline.insights.topics.ward import ward_tree


@pytest.mark.parametrize("count", [2, 3, 17, 300])
@pytest.mark.parametrize("levels", [2, 1000])  # few levels give ties, and points that are equal
def test_the_tree_is_that_of_scipy(count, levels):
    for seed in range(5):
        points = np.random.default_rng(seed).integers(levels, size=(count, 6))
        wanted = ward(pdist(points))[:, :2]
        assert ward_tree(squareform(pdist(points))).tolist() == wanted.tolist()
