"""From what a user types to tokens."""

import re
import unicodedata

import numpy as np
import pytest
from conftest import ROOT
from hypothesis import given
from hypothesis import strategies as st

from zoo import InputError
from zoo.conditions.embedding import EmbeddingCondition
from zoo.conditions.text import MAX_TOKENS, TextCondition
from zoo.conditions.words import MOST_WORDS, vocabulary_of, words_of

CONDITION = TextCondition(("a", "red", "flower", "bell", "shaped", "its", "rosé"))


def tokens(prompt):
    return [token for token in CONDITION.encode(prompt)["tokens"][0].tolist() if token]


@pytest.mark.parametrize(
    "prompt",
    [
        "a red bell shaped rosé its",
        "A RED, bell-shaped ROSÉ... It's!",
        unicodedata.normalize("NFD", "  a\tred\nbell/shaped (rosé) it’s"),
    ],
)
def test_case_and_punctuation_make_no_difference(prompt):
    assert tokens(prompt) == [1, 2, 4, 5, 7, 6]


@given(st.text(st.characters(max_codepoint=127)))
def test_on_ascii_the_cards_rule_is_one_regular_expression(text):
    assert words_of(text) == re.findall("[a-z0-9]+", text.lower().replace("'", ""))


def test_marks_stay_inside_their_word():
    assert words_of("लाल फूल") == ["लाल", "फूल"]


@pytest.mark.parametrize(
    ("prompt", "message"),
    [("", "is empty"), (" ?! ", "is empty"), ("blue car", "no word of 'blue car'"), ([7], "int")],
)
def test_a_prompt_with_nothing_to_go_on(prompt, message):
    with pytest.raises(InputError, match=message):
        CONDITION.encode(prompt)


def test_what_is_left_out_is_named():
    with pytest.warns(match="unknown words: crimson, xyz"):
        assert tokens("a crimson flower xyz") == [1, 3]
    with pytest.warns(match=f"after {MAX_TOKENS} words. Left out: bell, shaped"):
        assert tokens("red " * MAX_TOKENS + "bell shaped") == [2] * MAX_TOKENS


def test_the_vocabulary_keeps_the_commonest_words():
    found = vocabulary_of(["red red flower", *map(str, range(3000)), "flower red"])
    assert found[:2] == ["red", "flower"] and len(found) == MOST_WORDS


def test_a_prompt_stays_text_in_a_file_name():
    request = CONDITION.request(["../../red/$flower$"], 2)
    assert request.names == ["0000-_red_flower_.png", "0001-_red_flower_.png"]


@pytest.mark.parametrize("given", [["red"], np.zeros((1, 5)), np.full((1, 4), np.nan)])
def test_an_embedding_must_fit(given):
    with pytest.raises(InputError, match=r"shape \(N, 4\)"):
        EmbeddingCondition(4).encode(given)


@given(
    st.lists(st.sampled_from([*CONDITION.vocabulary, "RED", "it’s", "x", "-", "!"]), max_size=40)
)
@pytest.mark.filterwarnings("ignore::zoo.errors.PromptWarning")
def test_the_manuals_lines_for_an_app_give_the_same_tokens(words):
    page, app = (ROOT / "docs" / "text.md").read_text(encoding="utf-8"), {}
    exec(page.split("```python")[1].split("```")[0], app)
    prompt = " ".join(["A", *words])
    made = app["tokens"](prompt, {"condition": CONDITION.card()})
    assert made == CONDITION.encode(prompt)["tokens"][0].tolist()
