import pytest

from deogen.features.genes import Gene, join_symbols

GENES = [
    Gene("NEW", ("OLD", "SHARED"), (1,)),
    Gene("REUSED", ("EARLY",), (2,)),
    Gene("MOVED", ("REUSED", "SHARED"), (3,)),
    Gene("RNA", (), ()),
    Gene("C1orf1", ("RNA",), (4, 5)),
]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (["OLD", "C1ORF1", "OTHER"], {"OLD": (1,), "C1ORF1": (4, 5)}),
        (["OLD", "NEW"], {"NEW": (1,)}),
        (["SHARED"], {}),
        (["SHARED", "OLD"], {"SHARED": (3,), "OLD": (1,)}),
        (["REUSED"], {"REUSED": (2,)}),
        (["REUSED", "EARLY"], {"REUSED": (3,), "EARLY": (2,)}),
        (["RNA"], {}),
    ],
)
def test_a_symbol_means_the_one_gene_that_is_left_for_it(table, expected):
    assert join_symbols(table, GENES) == expected
