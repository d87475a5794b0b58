// Marks whatever is too wide for the screen, so that scrolling.css can show that it scrolls.
{
  const all = (selector) => [...document.querySelectorAll(`.bd-article :is(${selector})`)];
  const BOXES = ".math, pre, .pst-scrollable-table-container";
  const MOST_PINNED = 0.6; // The share of a box that its row labels may cover.

  // An inline formula can't wrap, so one wider than its paragraph gets a box of its own.
  const boxWideMath = () => {
    for (const math of all("span.math")) math.classList.remove("too-wide");
    const tooWide = all("span.math").filter((math) => {
      const block = !math.closest("table") && math.closest("p, li, dd, summary, figcaption");
      return block && math.getBoundingClientRect().width > block.clientWidth;
    });
    for (const math of tooWide) math.classList.add("too-wide");
  };

  // The first column stays in view, and so do further levels of a DataFrame's index if they fit.
  const pinLabels = (table, box) => {
    const [first, ...others] = table.tBodies[0]?.rows[0]?.cells ?? [];
    if (!first) return;
    const start = first.getBoundingClientRect().left;
    const right = (cell) => cell.getBoundingClientRect().right - start;
    const fits = (cell) => cell.matches("th") && right(cell) < MOST_PINNED * box.clientWidth;
    const edge = right(others.findLast(fits) ?? first) + 1;
    const cells = [...table.querySelectorAll("th, td")].filter((cell) => right(cell) < edge);
    const offsets = cells.map((cell) => cell.getBoundingClientRect().left - start);
    cells.forEach((cell, i) => {
      cell.classList.add("pinned");
      cell.style.left = `${offsets[i]}px`;
    });
  };

  const markEnd = (box) =>
    box.classList.toggle("at-end", box.scrollLeft + box.clientWidth > box.scrollWidth - 2);

  const markBoxes = () => {
    boxWideMath();
    for (const marked of all(".scrolls, .pinned")) marked.classList.remove("scrolls", "pinned");
    const measured = all(BOXES).map((box) => [box, box.scrollWidth > box.clientWidth + 1]);
    for (const [box, scrolls] of measured) {
      box.classList.toggle("scrolls", scrolls);
      // The keyboard must reach what scrolls, and need not stop at the rest.
      if (scrolls) box.tabIndex = 0;
      else box.removeAttribute("tabindex");
    }
    for (const box of all(".scrolls")) {
      markEnd(box);
      for (const table of box.querySelectorAll("table")) pinLabels(table, box);
    }
  };

  // The theme gives a box to tables in the text. One in an output leaves its sentences behind.
  for (const table of all(".text_html table:not(table table)")) {
    const box = document.createElement("div");
    box.className = "pst-scrollable-table-container";
    table.replaceWith(box);
    box.append(table);
  }

  // The theme makes every table a stop for the Tab key, and only later frees those that fit.
  for (const box of all(".pst-scrollable-table-container")) box.tabIndex = -1;

  // Printed columns can't wrap without losing their alignment.
  for (const printed of all(".cell_output pre")) {
    printed.classList.toggle("columns", printed.textContent.match(/\S {2,}\S.*/g)?.length > 2);
  }

  let waiting;
  addEventListener("resize", () => {
    clearTimeout(waiting);
    waiting = setTimeout(markBoxes, 100);
  });
  addEventListener("load", async () => {
    await window.MathJax?.startup?.promise;
    markBoxes();
  });
  // What a dropdown reveals has not been measured yet, by the theme or by us.
  document.addEventListener("toggle", () => dispatchEvent(new Event("resize")), true);
  document.addEventListener(
    "scroll",
    ({ target }) => target.matches?.(".scrolls") && markEnd(target),
    true,
  );
}
