"""The page labels what the person chose, and nothing else."""

import random

import pytest
from curation.review_support import guessed, in_both_browsers, labels

from figcls.data.tables import read_table

Keys = pytest.importorskip("selenium.webdriver").Keys
GUESSES = [guessed("CT", 0.9 + row / 1000) for row in range(60)]


def given(person):
    return {row: label for row, label in enumerate(labels(person.save())) if label}


@pytest.mark.parametrize("keys", [(Keys.RIGHT, "o"), ("/", "f", Keys.DOWN), (Keys.RIGHT, "o", "u")])
def test_a_figure_that_the_page_moved_to_is_not_labelled_unseen(show, person, keys):
    show(GUESSES)
    person.press(*keys)
    person.scroll_to(10**5)
    person.press("c")
    person.tick(57, 58, 59)
    person.press("c", "c")
    assert [row for row, label in given(person).items() if label == "CT"] == [57, 58, 59]


def test_a_range_does_not_start_from_a_figure_that_the_page_moved_to(show, person):
    show(GUESSES)
    person.press(Keys.RIGHT, "o")
    person.click(3, holding=Keys.SHIFT)
    assert person.rows(".ticked") == [3]


@in_both_browsers
def test_a_double_click_or_a_second_enter_labels_one_figure(show, person):
    show(GUESSES[:8])
    person.click(0)
    person.double_click(person.find("#other"))
    person.click(2)
    person.press("n", "gel", Keys.ENTER, Keys.ENTER, Keys.ENTER)
    person.click(4)
    person.press("?", Keys.ENTER, Keys.ENTER)
    person.press("/", "f6", Keys.ENTER, Keys.ENTER)
    assert given(person) == {0: "other", 2: "gel"}


def test_looking_changes_no_tick_and_a_key_takes_the_enlarged_figure_alone(show, person):
    show(GUESSES[:8])
    person.tick(0, 1, 2, 3)
    person.click(6)
    person.press(Keys.LEFT)
    person.double_click(person.find('.card[data-row="1"]'))
    assert person.rows(".ticked") == [0, 1, 2, 3] and person.find("#zoom img").is_displayed()
    person.press("o", Keys.SPACE)
    assert person.rows(".ticked") == [0, 2, 3]
    person.press(Keys.ENTER)
    assert given(person) == {0: "CT", 1: "other", 2: "CT", 3: "CT"}


def test_a_class_is_renamed_merged_and_removed_in_one_step_on_labels_alone(show, person):
    names = ["WEstern blot", "WEstern blot", "gel", "", "MR"]
    show([guessed("gel", 0.9, label=name) for name in names] + [{"image": "gone.png", "label": "WEstern blot"}])
    person.push("remove WEstern blot")
    person.press("Western blot", Keys.ENTER)
    assert person.texts("#class-buttons button") == ["Egel", "RMR", "WWestern blot"]
    person.push("remove gel")
    person.press("western BLOT")
    person.push("Merge")
    person.push("remove MR")
    person.push("Remove the class")
    assert person.texts("#class-buttons button") == ["Egel", "WWestern blot"]  # the model still guesses gel
    assert labels(person.save()) == ["Western blot"] * 3 + ["", "", "Western blot"]
    person.press("u", "u", "u")
    assert person.texts("#class-buttons button") == ["Egel", "RMR", "WWEstern blot"]
    assert labels(person.save()) == [*names, "WEstern blot"]


def test_an_emptied_class_can_be_removed_and_no_key_shifts_in_any_round(show, person):
    show([{"label": "cell"}, {"label": "chart"}, guessed("GGEL", 0.9)])
    first = person.texts("#class-buttons button")
    assert first[:2] == ["Ccell", "Hchart"]
    person.click(0)
    person.press(Keys.DELETE)
    person.push("remove cell")
    person.push("Remove the class")
    assert person.texts("#class-buttons button") == first[1:]
    show([guessed("DRAN", 0.9), {"label": "chart"}, guessed("GGEL", 0.9)])
    assert person.texts("#class-buttons button")[1:] == first[1:]


def test_what_is_set_aside_escapes_bulk_actions_in_every_round_until_it_is_taken_back(show, person):
    show(GUESSES[:3])
    person.click(1)
    person.press("-")
    person.press("a", holding=Keys.CONTROL)
    person.press(Keys.ENTER)
    saved = person.save()
    assert labels(saved) == ["CT", "", "CT"] and labels(saved, "skip") == ["", "true", ""]
    show(saved)
    assert person.rows() == [0, 2] and labels(person.save(), "skip") == ["", "true", ""]
    person.push("Set aside")
    person.press(Keys.RIGHT, "-")
    assert labels(person.save(), "skip") == ["", "false", ""]


class Walk:
    """Acts at random, and keeps its own account of what each row was given. It never asks what the page selected."""

    KEYS = {"ant": "a", "bee": "b", "cat": "c"}  # noqa: RUF012

    def __init__(self, person, rows, seed):
        self.person, self.chance = person, random.Random(seed)
        self.guesses = [row["predicted"] for row in rows]
        self.answers = [(row["label"], False) for row in rows]
        self.ticks, self.history, self.future = set(), [], []

    def give(self, changes):
        self.history.append(list(self.answers))
        self.future = []
        for row, answer in changes.items():
            self.answers[row] = answer

    def in_use(self):
        """The rows of the cards that are not set aside."""
        return [row for row in self.person.rows() if not self.answers[row][1]]

    def tick(self):
        if rows := self.in_use():
            self.person.tick(row := self.chance.choice(rows))
            self.ticks ^= {row}

    def look(self):
        self.person.press(*self.chance.choice([[Keys.RIGHT], [Keys.DOWN, Keys.LEFT], [Keys.UP, " ", Keys.RIGHT, " "]]))

    def answer(self, enlarged=False):
        if not (rows := self.in_use()):
            return
        chosen = set(self.ticks)
        if enlarged or not chosen or self.chance.random() < 0.5:
            self.person.click(row := self.chance.choice(rows))
            chosen = {row} if enlarged or not chosen else chosen
        name, way = self.chance.choice(list(self.KEYS)), self.chance.choice(["key", "mouse", "type", "enter", "aside"])
        if enlarged:
            self.person.press(" ", self.KEYS[name], " ")
        elif way == "mouse":
            self.person.double_click(self.person.find(f"#class-buttons button[title={name}]"))
        else:
            keys = {
                "key": [self.KEYS[name]],
                "type": ["n", name, *[Keys.ENTER] * 2],
                "enter": [Keys.SHIFT, Keys.SHIFT, Keys.ENTER],
            }
            self.person.press(*keys.get(way, ["-"]))
        way = "key" if enlarged else way
        shown = {row: self.answers[row][0] or self.guesses[row] for row in chosen}
        results = {row: {"enter": (shown[row], False), "aside": (self.answers[row][0], True)} for row in chosen}
        self.give({row: results[row].get(way, (name, False)) for row in chosen})
        self.ticks -= chosen

    def answer_enlarged(self):
        self.answer(enlarged=True)

    def undo_or_redo(self):
        self.drop_ticks()
        undo = self.chance.random() < 0.6
        self.person.press("z" if undo else "y", holding=Keys.CONTROL)
        source, target = (self.history, self.future) if undo else (self.future, self.history)
        if source:
            target.append(self.answers)
            self.answers = source.pop()

    def drop_ticks(self):
        self.person.press(Keys.ESCAPE)
        self.ticks.clear()

    def merge(self):
        old, new = self.chance.sample(list(self.KEYS), 2)
        self.person.push(f"remove {old}")
        self.person.press(new, Keys.ENTER, Keys.ENTER)
        self.give({row: (new, aside) for row, (label, aside) in enumerate(self.answers) if label == old})
        self.ticks.clear()

    def search(self):
        self.person.press(
            "/", self.chance.choice(["f", "f1", "ant", "cat"]), self.chance.choice([Keys.ENTER, Keys.DOWN])
        )
        self.ticks.clear()

    def reload(self):
        self.person.reload()
        self.ticks, self.history, self.future = set(), [], []

    def step(self):
        weights = {self.tick: 6, self.answer: 6, self.look: 2, self.answer_enlarged: 2, self.undo_or_redo: 2}
        weights |= dict.fromkeys([self.drop_ticks, self.merge, self.search, self.reload], 0.7)
        self.chance.choices(list(weights), list(weights.values()))[0]()


@pytest.mark.parametrize(("browser_name", "seed"), [("chromium", 0), ("firefox", 1)])
def test_after_a_random_walk_the_saved_labels_are_those_that_were_given(show, person, seed):
    names = list(Walk.KEYS)
    rows = [guessed(names[row % 3], 0.5, label="bee" if row % 5 == 0 else "") for row in range(10)]
    show(rows)
    walk = Walk(person, rows, seed)
    for _ in range(2):
        for _ in range(20):
            walk.step()
        assert [(row["label"], row.get("skip") == "true") for row in read_table(person.save())] == walk.answers
