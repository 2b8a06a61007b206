"""The contract that every feature keeps, and what is derived from the declarations."""

from dataclasses import replace

import numpy as np
import pytest

from deogen.features import early_folding, layers, registry
from deogen.features.atlas import ATLAS, shipped_atlas
from deogen.features.domains import DOMAINS, _family_numbers, domains
from deogen.features.genes import GENE_TABLES, gene_values
from deogen.features.junctions import JUNCTIONS, _tables
from deogen.features.registry import FEATURE_SETS, FEATURES, by_code, varies_along_protein
from deogen.features.sites import Sites
from deogen.features.structure import STRUCTURE
from deogen.variants.proteome import human_proteome
from deogen.variants.substitution import Variants

SCAN = Variants.all_of(human_proteome()["Q9NZV5"])  # a selenoprotein
SHIPPED = [one for one in FEATURES.values() if all(layer.fingerprint for layer in one.layers)]
computed = pytest.mark.parametrize(
    "feature", [one for one in SHIPPED if one.compute], ids=lambda one: one.code
)


def values_of(feature, variants):
    return feature.compute(Sites(variants, shipped_atlas(), "ensembl"))


@pytest.mark.parametrize("feature", FEATURES.values(), ids=FEATURES)
def test_a_declaration_is_complete(feature):
    assert feature.meaning.endswith(".")
    assert not FEATURES[feature.group].under
    assert (feature.scope == "gene") == (FEATURES[feature.group].scope == "gene")
    assert not feature.replaces or FEATURES[feature.replaces].group == feature.group


@computed
def test_a_value_does_not_depend_on_the_other_rows(feature):
    values = values_of(feature, SCAN)
    some = np.r_[len(SCAN) - 1, 0, np.random.default_rng(0).integers(len(SCAN), size=20)]
    assert values.shape == (len(SCAN),)
    assert not np.isinf(values).any()
    for rows in (some, some[:1]):
        np.testing.assert_array_equal(values_of(feature, SCAN[rows]), values[rows])


@computed
def test_a_feature_varies_as_its_scope_says(feature):
    by_position = values_of(feature, Variants.all_of(human_proteome()["P36897"])).reshape(-1, 19)
    with_mutant = any(len(np.unique(row)) > 1 for row in by_position)
    assert with_mutant == (feature.scope == "change")
    assert (len(np.unique(by_position)) > 1) == (feature.scope in ("change", "position"))


@computed
def test_a_feature_that_can_be_missing_says_what_that_means(feature):
    proteins = np.arange(0, len(human_proteome()), 40, dtype=np.int32)
    second = Variants(proteins, np.full_like(proteins, 2), np.zeros(len(proteins), np.uint8))
    assert feature.missing.endswith(".") or not np.isnan(values_of(feature, second)).any()


@computed
def test_a_feature_declares_the_layers_that_it_reads(feature, monkeypatch):
    read = set()

    def watch(owner, name, layer_of):
        real = getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: read.add(layer_of(*given)) or real(*given))

    for lookup in (gene_values, domains, _family_numbers, _tables):
        lookup.cache_clear()
    watch(
        layers,
        "_table_path",
        {"genes": GENE_TABLES, "domains": DOMAINS, "junctions": JUNCTIONS}.get,
    )
    watch(early_folding, "shipped_early_folding", lambda: early_folding.EARLY_FOLDING)
    for method in ("at", "summary"):
        watch(
            type(shipped_atlas()),
            method,
            lambda one, *_: ATLAS if one is shipped_atlas() else STRUCTURE,
        )
    values_of(feature, SCAN[:1])
    assert read - {None} <= set(feature.layers)


def test_a_code_is_declared_once():
    with pytest.raises(ValueError, match="'PR'"):
        by_code([*FEATURES.values(), replace(FEATURES["LM"], code="PR")])


def test_default_needs_no_download():
    assert not {"IN", "GD", "RE"} & set(FEATURE_SETS["default"].codes)


def test_a_successor_takes_the_place_of_the_feature_that_it_replaces(monkeypatch):
    before = registry._default_codes()
    successor = replace(FEATURES["PR"], code="provean_2", under="PR", replaces="PR")
    monkeypatch.setitem(FEATURES, successor.code, successor)
    assert registry._default_codes() == ("provean_2", *before[1:])
    assert successor.heads_group and not FEATURES["mean_provean"].heads_group


def test_scans_teach_only_what_varies_along_a_protein():
    groups = {one.group for one in SHIPPED if varies_along_protein(one)}
    assert groups >= {"PR", "CI", "LO", "EF", "CH", "NB", "LM", "AA"}
    assert not groups & {"PF", "FA", "RV", "ES", "PA", "ME"}


@pytest.mark.parametrize("feature", FEATURES.values(), ids=FEATURES)
def test_findings_are_sentences_that_lean_as_the_feature_does(feature):
    for finding in feature.findings:
        assert finding.text.format(
            wild_type="a", mutant="b", gene="C", domain="d", value=1.0
        ).endswith(".")
        end = int(np.isinf(finding.below)) - int(np.isinf(finding.above))
        assert finding.direction * feature.direction * end >= 0
    assert feature.finding({feature.code: np.nan}) is None
