import numpy as np
import pytest

from deogen.features import corrected
from deogen.features.atlas import shipped_atlas
from deogen.features.registry import FEATURE_SETS, FEATURES
from deogen.features.sites import Sites
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

MSH2 = Variants.all_of(human_proteome()["P43246"])


def values(code):
    return FEATURES[code].compute(Sites(MSH2, shipped_atlas(), "ensembl"))


def test_a_tail_that_few_homologs_cover_is_not_conserved():
    atpase, tail = (MSH2.position > 620) & (MSH2.position < 855), MSH2.position > 880
    old, new = values("CI"), values("conservation_2")
    assert old[tail].mean() > old[atpase].mean() + 0.15
    assert new[tail].mean() < new[atpase].mean() - 0.15
    assert new[atpase].mean() == pytest.approx(old[atpase].mean(), abs=0.02)


@pytest.mark.parametrize(("code", "high"), [("entropy", np.float32(np.log(20))), ("carrier", 1)])
def test_only_values_out_of_range_change(code, high):
    old, new = values(code), values(f"{code}_2")
    inside = (old >= 0) & (old <= high)
    assert not inside.all() and new.min() >= 0 and new.max() <= high
    np.testing.assert_array_equal(new[inside], old[inside])


def test_new_models_read_the_successors_and_the_papers_model_does_not():
    default = FEATURE_SETS["default"].codes
    assert all(one.code in default and one.replaces not in default for one in corrected.FEATURES)
    assert "CI" in FEATURE_SETS["deogen2"].codes
