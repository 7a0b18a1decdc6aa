from pathlib import Path

import pandas as pd
import pytest

from xbmad_bench.experiment.recount import public_matrix, recount

REFERENCE = Path(__file__).parents[1] / "results" / "reference"


@pytest.fixture(scope="module")
def counts(reference_data):
    mirror = str(reference_data / "suites" / "files")
    return {
        path.name: recount([path], lambda name: public_matrix(name, mirror))[0]
        for path in (REFERENCE / "beaten").glob("*.txt")
    }


def test_each_file_beats_a_record_and_none_is_an_exact_cover(counts):
    assert counts
    for name, count in counts.items():
        assert "beaten" in [verdict for _, verdict in count.records], name
        assert count.score.errors > 0, name
        assert not count.false_claims, name


@pytest.mark.parametrize("suite", ["standard", "undercover"])
def test_each_record_that_a_reference_beats_has_its_factors(counts, suite):
    shown = {
        (record.dataset, record.task, record.k)
        for count in counts.values()
        for record, verdict in count.records
        if verdict == "beaten"
    }
    claimed = pd.read_csv(REFERENCE / suite / "records.csv").query(
        "verdict == 'beaten' and best > 0"
    )
    assert len(claimed)
    assert set(claimed[["dataset", "task", "k"]].itertuples(index=False, name=None)) <= shown
