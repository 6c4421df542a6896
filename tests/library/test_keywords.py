import pytest
from hypothesis import given
from hypothesis import strategies as st

from impasto import InputError
from impasto.keywords import Vocabulary

SMALL = Vocabulary(["sea", "boat", "storm", "cafe", "clouds"], {"ocean": "sea", "cloud": "clouds", "goat": ""}, ["Sad"])


@pytest.mark.parametrize(
    ("typed", "word", "how"),
    [
        ("Boats", "boat", "exact"),
        ("CAFÉ", "cafe", "exact"),
        ("cloud", "clouds", "exact"),
        ("oceans", "sea", "meaning"),
        ("stormy", "storm", "meaning"),
        ("baot", "boat", "spelling"),
        ("ocaen", "sea", "spelling"),
        ("goat", "", "ignored"),  # one letter from "boat", but a word in its own right
        ("xyzzy", "", "ignored"),
    ],
)
def test_a_word_is_matched_and_the_match_says_how(typed, word, how):
    (match,) = SMALL.look_up(typed)
    assert (match.word, match.how) == (word, how)


def test_with_no_usable_word_the_error_suggests_some():
    with pytest.raises(InputError, match=r"no word near xyzzy\. Try: .*sea"):
        SMALL.understand("the xyzzy")
    with pytest.raises(InputError, match="no keywords"):
        SMALL.understand(" , the ")


@pytest.mark.parametrize(
    ("keywords", "limit"),
    [([f"w{n}" for n in range(65)], "64"), (" ".join(f"w{n}" for n in range(65)), "64"), ("a" * 2001, "2,000")],
)
def test_limits_are_named(keywords, limit):
    with pytest.raises(InputError, match=f"limit of {limit}"):
        SMALL.understand(keywords)


def test_an_emotion_is_known_in_any_case_and_an_unknown_one_is_refused():
    assert SMALL.emotion_named(" sad ") == "Sad"
    with pytest.raises(InputError, match="it knows Sad"):
        SMALL.emotion_named("smug")


@given(st.text(max_size=60), st.sampled_from([" ", ",", " ; ", "\t", "\u00a0", "，"]))  # noqa: RUF001
def test_any_text_around_a_known_word_leaves_it_understood(text, separator):
    matches = SMALL.understand(f"{text}{separator}SEA{separator}")
    assert "sea" in [match.word for match in matches]
    assert {match.word for match in matches} <= {"", *SMALL.words}


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ("sunsett", ["sunset"]),
        ("a stormy evening at sea", ["stormy", "evening", "sea"]),
        ("painting, portrait, cubism, male, man, hat", ["painting", "portrait", "cubism", "male", "man", "hat"]),
        ("puppy, Women", ["dog", "woman"]),
    ],
)
def test_the_starter_understands_everyday_lists(studio, typed, words):
    assert [match.word for match in studio.words(typed)] == words


def test_the_starter_has_more_words_than_the_paper(studio):
    assert len(studio.vocabulary()) >= 738


def test_the_starter_turns_no_word_into_a_dated_one(studio):
    assert [match.how for match in studio.words("african, heterosexual")] == ["ignored", "ignored"]
