from dataclasses import replace

from deogen.model.calibration import Withheld
from deogen.report.trust import evidence_meaning, facts, withheld_in


def cautions(model, prediction):
    return [fact.title for fact in facts(model, prediction) if fact.caution]


def test_a_training_variant_and_a_shallow_alignment_are_flagged(example):
    plain = replace(example.prediction, in_training=False, alignment_depth=150)
    assert cautions(example.model, plain) == []
    assert cautions(example.model, replace(plain, in_training=True)) == ["A training variant"]
    assert cautions(example.model, replace(plain, alignment_depth=3)) == ["3 homologs aligned"]


def test_accuracy_is_that_of_the_variants_own_depth_and_score(example):
    prediction = replace(example.prediction, alignment_depth=100, score=1.0)
    texts = {fact.title: fact.text for fact in facts(example.model, prediction)}
    assert texts["100 homologs aligned"].startswith("With 100 to 299 homologs")
    assert "scored 0.9 to 1 " in texts["Similar scores"]


def test_a_model_with_leaky_folds_claims_no_accuracy(example):
    leaky = replace(example.model, card=replace(example.model.card, split="variant"))
    assert "Accuracy is not known" in cautions(leaky, example.prediction)
    assert not any("%" in fact.text for fact in facts(leaky, example.prediction))


def test_the_meaning_of_a_level_points_the_right_way(example):
    def meaning(points):
        return evidence_meaning(replace(example.prediction, evidence_points=points))

    assert "33.5 times as common among pathogenic" in meaning(4)
    assert "2.4 times as common among benign" in meaning(-1)
    assert "no evidence" in meaning(None)


def test_each_reason_to_withhold_is_found_in_a_note():
    assert [withheld_in(f"Before. {why.note} After.") for why in Withheld] == list(Withheld)
