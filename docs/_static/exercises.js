// Marks the answer boxes that booksite/answers.py writes.
{
  // A number, perhaps after "≈" or a currency, and then perhaps a unit.
  const ENTRY = /^(?:about|[≈~=])?\s*([-+]?)[$€£]?([\d.,' ]*\d\.?(?:e[-+]?\d+)?)\s*(.*)$/;
  const UNIT = /^(?:[%°\p{L}][\p{L}°%²³/.' -]*)?$/u;
  const PERCENT = /^(?:%|per ?cent\b)/;
  const STYLES = [
    { thousands: "[,' ]", point: "." },
    { thousands: "[.' ]", point: "," },
  ];

  // What the digits can mean: "0,96" is one number, but "1,200" is 1200 here and 1.2 there.
  const numbers = (digits) =>
    STYLES.flatMap(({ thousands, point }) => {
      const whole = String.raw`[1-9]\d{0,2}(${thousands}\d{3})+|\d*`;
      if (!new RegExp(String.raw`^(${whole})([${point}]\d*)?(e.*)?$`).test(digits)) return [];
      return [digits.replace(new RegExp(thousands, "g"), "").replace(point, ".")];
    });

  // The values that an entry can mean, in the answer's own unit.
  const readings = (entry, inPercent) => {
    const text = entry.trim().toLowerCase().replace(/[−–]/g, "-").replace(/\s/g, " ");
    const [, sign, digits, unit] = text.replaceAll("’", "'").match(ENTRY) ?? [];
    if (!digits || !UNIT.test(unit)) return [];
    const typedPercent = PERCENT.test(unit);
    const powers = inPercent ? (typedPercent ? [0] : [0, 2]) : [typedPercent ? -2 : 0];
    // The point is moved in the text, since 95.5 / 100 need not be the float 0.955.
    return numbers(digits.trim()).flatMap((number) => {
      const [mantissa, exponent = 0] = number.split("e");
      return powers.map((power) => Number(`${sign}${mantissa}e${Number(exponent) + power}`));
    });
  };

  const mark = ({ low, high, percent, correct }, entry) => {
    if (correct) {
      if (!entry) return ["unread", "Choose an option first."];
      return entry === correct ? ["right"] : ["wrong"];
    }
    const values = readings(entry, percent !== undefined);
    if (!values.length) return ["unread", "That is not a number. Write one, like 0.25 or −1,250."];
    const right = values.some((value) => Number(low) <= value && value <= Number(high));
    return right ? ["right"] : ["wrong"];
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
