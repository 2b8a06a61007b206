import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from deogen.build.alignments import components
from deogen.model.folds import Split, TooFewLabelsError, make_folds

PROTEINS = st.integers(0, 39)


@given(st.lists(st.tuples(PROTEINS, PROTEINS), max_size=25), st.lists(PROTEINS), st.integers(0, 9))
def test_no_linked_proteins_sit_in_different_folds(links, labelled, seed):
    links, labelled = np.array(links, int).reshape(-1, 2), np.array(labelled, int)
    clusters = components(links, 40)
    assume(len(set(clusters[labelled])) >= 3)
    of_row, of_protein = make_folds(labelled, clusters, Split.homology, 3, seed)
    assert (of_protein[links[:, 0]] == of_protein[links[:, 1]]).all()
    assert (of_row == of_protein[labelled]).all()
    assert set(of_row) == {0, 1, 2}


def test_leaky_splits_cut_what_they_say():
    labelled, one_cluster = np.repeat(np.arange(4), 5), np.zeros(4, np.int32)
    by_protein = make_folds(labelled, one_cluster, Split.protein, 4, 0)[0].reshape(4, 5)
    assert sorted(map(set, by_protein.tolist()), key=min) == [{0}, {1}, {2}, {3}]
    by_variant, of_protein = make_folds(labelled, one_cluster, Split.variant, 4, 0)
    assert of_protein is None
    assert len(set(by_variant[:5])) > 1


def test_too_few_clusters_are_refused_with_a_way_out():
    with pytest.raises(TooFewLabelsError, match=r"4 homology clusters.*--folds 4.*--split variant"):
        make_folds(np.arange(4), np.arange(4), Split.homology, 10, 0)
