import torch

from figcls import features
from figcls.features.text import words as text


def stems(text, **settings):
    words = features.create("words", **settings)
    words.prepare([text])
    assert words([text]).to_dense().all()
    return set(words.terms)


def test_the_papers_steps():
    text = "The 45-year-old's CELLS were stained,  in 2 ﬁgures (p<0.05)."
    assert stems(text) == {"yearold", "cell", "stain", "figur", "p"}


def test_parted_words_keep_their_digits():
    assert stems("Axial T2-weighted PET/CT of 12", parted=True) == {"axial", "t2", "weight", "pet", "ct"}


def test_counts_are_sparse_over_the_training_vocabulary():
    words = features.create("words")
    words.prepare(["stained cells", "größe of a cell"])
    counts = words(["Cells, cell and an unknown stain", ""])
    assert words.terms == ["cell", "größe", "stain"]
    assert counts.is_sparse
    assert counts.to_dense().tolist() == [[2, 0, 1], [0, 0, 0]]


def test_limits_keep_the_commonest_terms():
    words = features.create("words", most=2, most_a_text=1)
    words.prepare(["gel blot scan", "gel blot", "gel"])
    assert words.terms == ["blot", "gel"]
    assert words(["blot gel gel"]).to_dense().tolist() == [[0, 2]]
    assert words(["gel blot", "blot gel"]).to_dense().tolist() == [[0, 1], [1, 0]]  # a tie goes to the earlier word


def test_texts_without_a_single_word_still_give_a_column():
    words = features.create("words")
    words.prepare(["", "12 of the"])
    assert torch.equal(words(["gel"]).to_dense(), torch.zeros(1, 1))


def test_an_article_is_tokenised_once_for_all_its_panels(monkeypatch):
    words = features.create("words", field="fulltext")
    words.prepare(["gel"])
    calls = []
    monkeypatch.setattr(text, "_folded", lambda article: calls.append(article) or "gel")
    assert words(["one article"] * 9 + ["another"]).shape == (10, 1)
    assert sorted(calls) == ["another", "one article"]
