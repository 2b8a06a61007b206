import sys

import pytest

from benchmarks.measuring import Cost, run
from benchmarks.rows import Peer, Row, growth, rows_table


def verdicts(row):
    return [met for _, met in row.targets]


def test_targets_are_judged_from_the_measurement():
    row = Row("work", "size", Cost(2.0, 500), Peer("peer", 5.0))
    assert verdicts(row.under(3, 400).under(1)) == [True, False, False]
    assert verdicts(row.within(0.5).within(0.3).faster(2).faster(3)) == [True, False, True, False]
    assert rows_table([row.faster(3)]).splitlines()[-1] == (
        "| work | size | 2 s | 500 MB | peer: 5 s | 2.5 times as fast "
        "| at least 3 times as fast: **missed** |"
    )


def test_growth_beyond_the_input_is_missed():
    costs = {
        "linear": [Cost(1, 100), Cost(10, 100)],
        "slow": [Cost(1, 100), Cost(11, 100)],
        "hungry": [Cost(1, 100), Cost(1, 1100)],
    }
    rows = growth("work", "row", [5, 50], costs)
    assert list(map(verdicts, rows)) == [[], [True], [], [False], [], [False]]


def test_the_memory_of_processes_that_live_together_is_added():
    hold = "import os, time; child = os.fork(); held = b'x' * 50_000_000; time.sleep(1)"
    assert 100 < run(sys.executable, "-S", "-c", f"{hold}; child and os.wait()").megabytes < 150


def test_a_command_that_fails_is_no_measurement():
    with pytest.raises(RuntimeError, match="out of order"):
        run(sys.executable, "-S", "-c", "raise SystemExit('out of ' + 'order')")
