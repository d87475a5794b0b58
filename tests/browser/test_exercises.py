"""Every exercise, answered rightly and wrongly, with the key read from the notebook itself."""

import re
from decimal import Decimal

import pytest
from book import CHAPTERS, PAGES, cells, set_dropdowns, visit
from playwright.sync_api import expect


def number(text):
    return Decimal(text.replace(",", "").replace("−", "-").removesuffix("%"))


def step_asked(question, answer):
    """The precision that a reader would take from the question, or else the answer's own."""
    words = ["one", "two", "three", "four", "five", "six"]
    steps = {"whole number": 1, "nearest": 1, "nearest ten": 10, "nearest tenth": "0.1"}
    steps |= {"nearest hundred": 100, "nearest thousand": 1000, "nearest half": "0.5"}
    for count, word in enumerate(words, 1):
        steps[f"{word} decimal"] = Decimal(10) ** -count
        steps[f"{word} significant"] = Decimal(10) ** (answer.adjusted() + 1 - count)
    steps |= {f"nearest {n}": number(n) for n in re.findall(r"nearest ([\d,.]*\d)", question)}
    said = [Decimal(step) for phrase, step in steps.items() if phrase in question.lower()]
    return said[-1] if said else Decimal(1).scaleb(answer.as_tuple().exponent)


def exercises(name):
    """By label: the correct choice, or the printed answer with its tolerance, or nothing."""
    found = {}
    for cell in cells(name):
        text = re.sub(r"^(`{3,}).*?^\1", "", cell.source, flags=re.M | re.S)
        for body in re.split(r"^:::+\{exercise\}", text, flags=re.M)[1:]:
            key = found[re.search(r":label: (\S+)", body)[1]] = {}
            if correct := re.search(r"<!-- correct: (\w)", body):
                key["correct"] = correct[1]
            question = re.sub(r"<!--.*?-->", "", body, flags=re.S)
        if "answer" in cell.metadata.get("tags", []):
            (output,) = cell.outputs
            key["printed"] = (output.get("text") or output.data["text/plain"]).strip()
            key["step"] = step_asked(question, number(key["printed"]))
            key["tolerance"] = Decimal(str(cell.metadata.get("tolerance", 0)))
    return found


def feedback(exercise, entry):
    field = exercise.get_by_label("Your answer")
    field.fill(str(entry))
    field.press("Enter")
    return exercise.locator("[role=status]").inner_text()


def assert_hint(text):
    assert text.startswith("Not quite. ") and len(text.split()) > 3, text


def test_every_exercise_marks_its_answers(page, name):
    keys = exercises(name)
    assert page.locator("div.exercise").count() == len(keys)
    assert page.locator("form.answer").count() == sum(map(bool, keys.values()))
    for label, key in keys.items():
        exercise = page.locator(f"#{label}")
        if "printed" in key:
            answer, step, noise = number(key["printed"]), key["step"], key["tolerance"]
            unit = "%" if key["printed"].endswith("%") else ""
            rounded = round(answer / step) * step
            # The unrounded value can be anywhere that prints as the answer does.
            unseen = Decimal("0.49").scaleb(answer.as_tuple().exponent)
            for entry in [answer, rounded, answer - unseen, answer + unseen, answer + noise]:
                assert feedback(exercise, f"{entry}{unit}").startswith("Correct."), (label, entry)
            for entry in [answer - 2 * step, answer + 2 * step, 10 * answer + step]:
                assert_hint(feedback(exercise, f"{entry}{unit}"))
            neighbours = [feedback(exercise, f"{rounded + side}{unit}") for side in (-step, step)]
            assert any(text.startswith("Not quite.") for text in neighbours), label
        elif key:
            options = exercise.locator("input[type=radio]").all()
            assert len(options) >= 2, label
            for option in options:
                option.press("Space")
                option.press("Enter")
                text = exercise.locator("[role=status]").inner_text()
                if option.get_attribute("value") == key["correct"]:
                    assert text.startswith("Correct."), label
                else:
                    assert_hint(text)
    expect(page.locator(".feedback .math:not(:has(mjx-container))")).to_have_count(0)


def test_every_solution_opens_by_keyboard(page, name):
    set_dropdowns(page, opened=False)
    solutions = page.locator("details.solution").all()
    assert len(solutions) == len(exercises(name))
    for solution in solutions:
        body = solution.locator("> .fold-body")
        assert not body.is_visible()
        solution.locator("> summary").press("Enter")
        assert body.is_visible() and body.inner_text().strip()


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_chapter_has_four_exercises(chapter):
    assert len(exercises(chapter)) >= 4


def first_exercise(kind):
    return next((n, label) for n in PAGES for label, key in exercises(n).items() if kind in key)


# A box's key, with entries that are right and entries that are wrong.
TYPED = [
    (
        {"low": "-1234.65", "high": "-1234.55"},
        ["−1,234.6", " -1234.567 ", "-1.2346e3", "-1234,6", "-1.234,6", "–1 234,6 kg", "-1'234.6"],
        ["1234.6", "-1234.54", "-1235", ".5", "-12346"],
    ),
    (
        {"low": "0.955", "high": "0.965"},
        ["96%", "95.5 %", "96,2 percent", "0,96", ".96", "≈ 0.96", "0,962"],
        ["96", "0.96%", "9.6", "95%"],
    ),
    (
        {"low": "1150", "high": "1250"},
        ["1 200", "1\u202f200", "1,200", "1.200", "1200 steps", "1200 rides/°F", "$1,200", "1200."],
        ["1.2", "12,00", "120 steps"],
    ),
    ({"low": "8.5", "high": "9.5", "percent": ""}, ["9%", "9", "0.09"], ["0.09%", "90%", "0.9"]),
]
UNREADABLE = ["", "many", "1.2.3", "1,2,3", "0x10", "<b>1</b>", "1 or 2", "1-2", "3 4", "%"]


def test_entries_are_read_as_people_type_them(browser):
    name, label = first_exercise("printed")
    with visit(browser, name) as page:
        exercise = page.locator(f"#{label}")
        for key, right, wrong in TYPED:
            exercise.locator("form").evaluate(
                "(form, key) => { delete form.dataset.percent; Object.assign(form.dataset, key) }",
                key,
            )
            for entry in right:
                assert feedback(exercise, entry).startswith("Correct."), entry
            for entry in wrong:
                assert feedback(exercise, entry).startswith("Not quite."), entry
        for entry in UNREADABLE:
            assert feedback(exercise, entry).startswith("That is not a number."), entry
        exercise.get_by_label("Your answer").fill("1")
        expect(exercise.locator("[role=status]")).to_be_empty()


def test_a_choice_and_its_solution_by_mouse(browser):
    name, label = first_exercise("correct")
    with visit(browser, name) as page:
        assert page.locator("article details[open]").count() == 0
        exercise = page.locator(f"#{label}")
        exercise.get_by_role("button", name="Check").click()
        expect(exercise.get_by_role("status")).to_have_text("Choose an option first.")
        exercise.get_by_text(f"{exercises(name)[label]['correct']}.", exact=True).click()
        exercise.get_by_role("button", name="Check").click()
        expect(exercise.get_by_role("status")).to_contain_text("Correct.")
        page.click(f"#{label} + details > summary")
        expect(page.locator(f"#{label} + details > .fold-body")).to_be_visible()
