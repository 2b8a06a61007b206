import os
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from deogen.errors import DeogenError
from deogen.parallel import in_chunks, run_all, run_program
from deogen.prediction.batch import BATCH_ROWS


@given(st.integers(0, 50_000), st.integers(1, 5), st.integers(100, 30_000))
def test_chunks_cover_every_row_once_and_in_order(n_rows, jobs, most_rows):
    chunks = in_chunks(range(n_rows).__getitem__, n_rows, jobs, most_rows)
    assert [row for chunk in chunks for row in chunk] == list(range(n_rows))
    assert chunks and max(map(len, chunks)) <= most_rows


def test_a_files_batch_keeps_every_thread_busy():
    together = threading.Barrier(4, timeout=30)
    assert sorted(in_chunks(lambda _: together.wait(), BATCH_ROWS, 4)) == [0, 1, 2, 3]


def test_a_program_gives_its_status_and_all_that_it_printed():
    assert run_program(["sh", "-c", "echo out; echo error >&2; exit 3"]) == (3, "out\nerror\n")


def test_a_worker_that_dies_gets_one_sentence():
    with pytest.raises(DeogenError, match="fewer --jobs"):
        run_all(os._exit, [(1,), (1,)], "", 2)
