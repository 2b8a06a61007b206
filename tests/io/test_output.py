import gzip
import os
from pathlib import Path

import pytest

from deogen.errors import UsageError
from deogen.io.output import Format, format_for, opened


def test_a_descriptor_is_written_through_and_stays_open(tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        log.write(b"a")
        with opened(f"/dev/fd/{log.fileno()}") as file:
            file.write(b"b")
        log.write(b"c")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"log": b"abc"}


@pytest.mark.parametrize("indexable", [False, True])
def test_a_named_pipe_is_compressed_as_its_name_says(tmp_path, indexable):
    os.mkfifo(pipe := tmp_path / "results.tsv.gz")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with opened(pipe, indexable=indexable) as file:
            file.write(b"row")
        assert gzip.decompress(reader.read()) == b"row"
    assert pipe.is_fifo()


def test_only_a_workbook_gets_a_workbooks_name():
    assert format_for(Path("Results.XLSX"), None, Format.TSV) is Format.XLSX
    for name, asked in (("a.xlsx", Format.TSV), ("a.xls", None)):
        with pytest.raises(UsageError, match="xlsx"):
            format_for(Path(name), asked, Format.TSV)
