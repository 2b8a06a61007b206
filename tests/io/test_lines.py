import bz2
import gzip
import lzma

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.errors import UnusableFileError
from deogen.io import lines
from deogen.io.lines import Account, Fate, FileTooLargeError, TextFile, read_lines


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, bz2.compress, bytes])
def test_compression_is_told_by_content_and_a_cut_is_seen(tmp_path, compress):
    packed = compress(b"one\ntwo\n")
    (tmp_path / "file").write_bytes(packed * 2)
    assert list(read_lines(tmp_path / "file")) == ["one", "two"] * 2
    if compress is not bytes:
        (tmp_path / "file").write_bytes(packed[:-5])
        with pytest.raises(UnusableFileError, match="cannot be read"):
            list(read_lines(tmp_path / "file"))


@given(st.text("aé\r\n", max_size=30), st.integers(1, 9), st.integers(0, 5))
def test_lines_are_pythons_own_wherever_blocks_end(tmp_path_factory, text, size, ahead):
    (path := tmp_path_factory.getbasetemp() / "lines.txt").write_bytes(text.encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lines, "BLOCK_BYTES", size)
        file = TextFile(path)
        list(zip(range(ahead), file.lines(ahead=True), strict=False))
        assert list(file.lines()) == list(enumerate(text.splitlines(), 1))


def test_the_limit_is_on_unpacked_bytes(tmp_path):
    (tmp_path / "file").write_bytes(gzip.compress(b"a\n" * 600_000))
    with pytest.raises(FileTooLargeError, match="1 MB"):
        list(TextFile(tmp_path / "file", 1_000_000).lines())


@pytest.mark.parametrize("fault", [b"\xfc", b"\0\0"])
def test_the_line_that_is_no_text_is_named(tmp_path, fault):
    (tmp_path / "file").write_bytes(b"one\ntwo\nM" + fault)
    with pytest.raises(UnusableFileError, match="line 3 is not UTF-8"):
        list(read_lines(tmp_path / "file"))


def test_a_line_that_nobody_claims_is_reported():
    account = Account()
    account.add(4)
    account.fates[2:4] = bytes([Fate.HEADER, Fate.ROW])
    assert account.remarks() == [
        "2 lines skipped as a title, comment or repeated header: lines 1, 4."
    ]
