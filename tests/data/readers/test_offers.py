"""The first flags that a question offers give the matrix that an export stands for."""

import numpy as np
import pandas as pd
import pytest
from readings import as_options, asked

TRUTH = np.random.default_rng(0).random((30, 25)) < 0.4
ROWS, COLUMNS = [f"site {row}" for row in range(30)], [f"answer {c}" for c in range(25)]


def answered(read, frame, **writing):
    content = frame.to_csv(**writing).encode()
    message, offers = asked(read, content)
    assert " 0 ones" not in message
    return read(content, **as_options(offers[0]))


@pytest.mark.parametrize(
    "words", [("+", "-"), ("+", ""), ("Yea", "Nay"), ("Checked", "Unchecked"), ("✓", "✗")]
)
def test_any_two_words_may_be_1_and_0(read, words):
    got = answered(read, pd.DataFrame(np.where(TRUTH, *words), ROWS, COLUMNS))
    assert (got.matrix == TRUTH).all() and got.column_names == COLUMNS


def test_a_rare_third_word_is_not_taken_for_1(read):
    votes = np.where(TRUTH, "Yea", "Nay").astype(object)
    votes[tuple(np.argwhere(~TRUTH)[50])] = "Not Voting"
    assert (answered(read, pd.DataFrame(votes, ROWS, COLUMNS)).matrix == TRUTH).all()


def test_a_survey_ticks_each_column_with_its_own_answer(read):
    frame = pd.DataFrame(np.where(TRUTH, COLUMNS, ""), ROWS, COLUMNS)
    for question in range(5):
        frame[f"question {question}"] = np.where(TRUTH[:, question], "Yes", "No")
    got = answered(read, frame)
    assert (got.matrix == TRUTH).all() and got.row_names == ROWS


def test_a_wide_log_has_its_second_key_in_any_column(read):
    rows, columns = np.nonzero(TRUTH)
    fields = {"site": np.take(ROWS, rows), "alias": [f"s{row}" for row in rows]}
    fields |= {f"note {n}": np.where(columns % 2, "+", "-") for n in range(12)}
    fields |= {"answer": np.take(COLUMNS, columns), "weight": columns / 7}
    got = answered(read, pd.DataFrame(fields), index=False)
    order = [got.column_names.index(name) for name in COLUMNS]
    assert (got.matrix.dense()[:, order] == TRUTH).all()


def test_a_fault_that_stops_every_answer_is_named(read):
    message, offers = asked(read, "code,a,a/3,x,/5,,x/9,x,x", filled=True)
    assert "may be ids" in message and "duplicate name 'a'" in message and not offers
