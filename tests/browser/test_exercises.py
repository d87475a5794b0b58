"""Every exercise, answered rightly and wrongly, with the key read from the notebook itself."""

import re
from decimal import Decimal

import pytest
from book import PAGES, cells, set_dropdowns, visit
from playwright.sync_api import expect


def exercises(name):
    """By label: the correct choice, or the printed answer with its tolerance, or nothing."""
    found = {}
    for cell in cells(name):
        text = re.sub(r"^(`{3,}).*?^\1", "", cell.source, flags=re.M | re.S)
        for body in re.split(r"^:::+\{exercise\}", text, flags=re.M)[1:]:
            key = found[re.search(r":label: (\S+)", body)[1]] = {}
            if correct := re.search(r"<!-- correct: (\w)", body):
                key["correct"] = correct[1]
        if "answer" in cell.metadata.get("tags", []):
            (output,) = cell.outputs
            key["printed"] = (output.get("text") or output.data["text/plain"]).strip()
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
            answer = Decimal(key["printed"].replace(",", "").replace("−", "-"))
            too_far = key["tolerance"] + Decimal(1).scaleb(answer.as_tuple().exponent)
            assert feedback(exercise, key["printed"]).startswith("Correct."), label
            assert feedback(exercise, answer + key["tolerance"]).startswith("Correct."), label
            assert_hint(feedback(exercise, answer + too_far))
            assert_hint(feedback(exercise, answer - too_far))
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


@pytest.mark.parametrize("chapter", PAGES[1:8])
def test_a_chapter_has_four_exercises(chapter):
    assert len(exercises(chapter)) >= 4


def first_exercise(kind):
    return next((n, label) for n in PAGES for label, key in exercises(n).items() if kind in key)


def test_entries_are_read_as_people_type_them(browser):
    name, label = first_exercise("printed")
    with visit(browser, name) as page:
        exercise = page.locator(f"#{label}")
        # The range of an answer printed as -1234.6, which has a sign, thousands and decimals.
        exercise.locator("form").evaluate(
            "form => Object.assign(form.dataset, {low: '-1234.65', high: '-1234.55'})"
        )
        for entry in ["-1234.6", "−1,234.6", " -1234.567 ", "-1234.60", "-1.2346e3"]:
            assert feedback(exercise, entry).startswith("Correct."), entry
        for entry in ["1234.6", "-1234.54", "-1235", ".5"]:
            assert_hint(feedback(exercise, entry))
        for entry in ["", "many", "-1234,6", "0,250", "12 kg", "1.2.3", "0x10", "<b>1</b>"]:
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
