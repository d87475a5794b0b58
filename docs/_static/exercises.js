// Marks the answer boxes that booksite/answers.py writes.
{
  // A comma counts only between thousands, so that "0,25" is never read as 25.
  const NUMBER = /^[-+]?(([1-9]\d{0,2}(,\d{3})+|\d+)(\.\d*)?|\.\d+)(e[-+]?\d+)?$/i;

  const mark = ({ low, high, correct }, entry) => {
    if (correct) {
      if (!entry) return ["unread", "Choose an option first."];
      return entry === correct ? ["right"] : ["wrong"];
    }
    const text = entry.trim().replaceAll("−", "-");
    if (!NUMBER.test(text)) {
      return ["unread", "That is not a number. Write it like 0.25 or −1,250, with no units."];
    }
    const value = Number(text.replaceAll(",", ""));
    return Number(low) <= value && value <= Number(high) ? ["right"] : ["wrong"];
  };

  for (const form of document.querySelectorAll("form.answer")) {
    const feedback = form.querySelector(".feedback");
    form.hidden = false;
    form.addEventListener("submit", (event) => {
      event.preventDefault();
      const [verdict, problem] = mark(form.dataset, form.elements.entry.value);
      feedback.dataset.verdict = verdict;
      feedback.innerHTML = {
        right: "<strong>Correct.</strong> The solution below shows the working.",
        wrong: `<strong>Not quite.</strong> ${form.dataset.hint}`,
        unread: problem,
      }[verdict];
      window.MathJax?.typesetPromise?.([feedback]);
    });
    // Feedback on the last entry would mislead beside a new one.
    form.closest(".exercise").addEventListener("input", () => {
      feedback.replaceChildren();
      delete feedback.dataset.verdict;
    });
  }
}
