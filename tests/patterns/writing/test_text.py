import pytest

from xbmad_bench.patterns.writing.text import brief, percent


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (0, "0%"),
        (1, "100%"),
        (0.554, "55%"),
        (0.072, "7.2%"),
        (2e-7, "0.00002%"),
        (0.99996, "99.996%"),
    ],
)
def test_a_share_has_no_exponent_and_is_not_rounded_to_none_or_all(share, text):
    assert percent(share) == text


def test_a_shared_question_is_left_out_where_the_answer_is_clear_without_it():
    pies, sides = "Which of these pies do you serve? - ", "Which of these sides do you serve? ["
    same = [
        f"{pies}None",
        f"{sides}None]",
        "And which drink do you serve with it? Tea",
        "a=1",
        "a=2",
    ]
    names = [f"{pies}Key lime", f"{sides}Corn]", *same]
    assert brief(names) == ["...Key lime", "...Corn", *same]
