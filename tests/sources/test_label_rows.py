import pytest

from deogen.sources.label_rows import Meaning, UnclearLabelsError, meanings, stars

P, B, U = Meaning.PATHOGENIC, Meaning.BENIGN, Meaning.UNCLASSIFIED


@pytest.mark.parametrize(
    "expected",
    [
        {"Disease": P, "POLYMORPHISM": B, "Unclassified": U},
        {"LP/P": P, "LB/B": B, "US": U, "-": U, "": U},
        {"Pathogenic/Likely_pathogenic,_other": P, "Benign; risk factor": B, "drug response": U},
        {"Likely benign(Last reviewed: Jan 1, 2020)": B, "Pathogenic/Benign": U},
        {"Conflicting classifications of pathogenicity": U, "Pathogenic, low penetrance": P},
        {"non-pathogenic": B, "pathogenic.": P, ".": U},
        {"1.0": P, "0.0": B, "nan": U},
        {"1": P, "-1": B},
        {"TRUE": P, "FALSE": B},
    ],
)
def test_obvious_labels(expected):
    assert meanings(expected) == expected


@pytest.mark.parametrize(
    ("positive", "expected"),
    [
        (["D"], {"D": P, "P": B}),
        (["0"], {"0.0": P, "1": B}),
        (["LOF"], {"lof": P, "functional": B, "VUS": U}),
        (["LOF", "GOF"], {"LOF": P, "GOF": P, "neutral": B}),
        (["Pathogenic"], {"Pathogenic": P, "Likely pathogenic": P, "Benign": B}),
        (["LOF"], {"Disease": P, "Polymorphism": B}),
    ],
)
def test_positive_settles_the_rest(positive, expected):
    assert meanings(expected, positive=positive) == expected


@pytest.mark.parametrize(
    ("labels", "positive"),
    [
        (["1", "2"], []),
        (["1", "0", "-1"], []),
        (["0.9", "0.1"], []),
        (["case", "control"], []),
        (["pathogenc", "benign"], []),
        (["LOF", "intermediate", "functional"], ["LOF"]),
        (["LOF", "GOF", "benign"], ["LOF"]),
        (["pathogenic", "benign"], ["benign"]),
    ],
)
def test_nothing_is_guessed(labels, positive):
    with pytest.raises(UnclearLabelsError):
        meanings(labels, positive=positive)


def test_stars_as_clinvar_gives_them():
    statuses = [
        "no assertion criteria provided",
        "criteria provided, single submitter",
        "criteria_provided,_multiple_submitters,_no_conflicts",
        "reviewed by expert panel",
        "practice guideline",
        "2.0",
        "",
    ]
    assert list(map(stars, statuses)) == [0, 1, 2, 3, 4, 2, 0]
