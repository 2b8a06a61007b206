from hypothesis import given
from hypothesis import strategies as st

from deogen.io.spans import Spans


@given(st.lists(st.text("12é,,", max_size=14), min_size=1, max_size=6))
def test_pieces_are_those_of_str_split(lines):
    spans = Spans.lines_of("".join(f"{line}\n" for line in lines).encode())
    cells = [line.split(",") for line in lines]
    assert (spans.count(",") + 1).tolist() == list(map(len, cells))
    pieces, parents = spans.split(",")
    found = list(zip(parents.tolist(), pieces.texts().to_pylist(), strict=True))
    assert found == [(row, cell) for row, own in enumerate(cells) for cell in own]
    for number, field in enumerate(spans.fields(",", range(4))):
        expected = ["".join(own[number : number + 1]) for own in cells]
        assert field.cells().to_pylist() == [cell or None for cell in expected]
        assert field.start_with("1é").tolist() == [cell.startswith("1é") for cell in expected]
        numbers = [int(cell) if cell.isdecimal() and len(cell) < 11 else -1 for cell in expected]
        assert field.numbers().tolist() == numbers
