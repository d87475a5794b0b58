// What the theme leaves undone: wide formulas, printing, the phone's menu and offline search.
{
  const all = (selector) => document.querySelectorAll(`.bd-article :is(${selector})`);

  // The theme does this for code and tables, but not for formulas.
  const reachWideMath = () => {
    for (const math of all("span.math")) math.classList.remove("too-wide");
    const tooWide = [...all("span.math")].filter((math) => {
      const block = math.closest("p, li, dd, summary, figcaption");
      return block && math.getBoundingClientRect().width > block.clientWidth;
    });
    for (const math of tooWide) math.classList.add("too-wide");
    const boxes = [...all(".math")].map((box) => [box, box.scrollWidth > box.clientWidth]);
    for (const [box, scrolls] of boxes) {
      if (scrolls) box.tabIndex = 0;
      else box.removeAttribute("tabindex");
    }
  };
  let waiting;
  addEventListener("resize", () => {
    clearTimeout(waiting);
    waiting = setTimeout(reachWideMath, 100);
  });
  addEventListener("load", () => window.MathJax?.startup?.promise.then(reachWideMath));
  // What a dropdown reveals has not been measured yet, by the theme or by us.
  document.addEventListener("toggle", () => dispatchEvent(new Event("resize")), true);

  let opened = [];
  let theme;
  addEventListener("beforeprint", () => {
    theme = document.documentElement.dataset.theme;
    document.documentElement.dataset.theme = "light";
    opened = all("details:not([open])");
    for (const details of opened) details.open = true;
    // All are measured before any is changed, so that the book is laid out only once.
    const wide = [...all("table, div.math mjx-math")];
    for (const each of wide) each.style.width = "min-content";
    const ems = wide.map((each) => each.scrollWidth / parseFloat(getComputedStyle(each).fontSize));
    wide.forEach((each, i) => {
      each.style.setProperty("--ems", ems[i]);
      each.style.removeProperty("width");
    });
  });
  addEventListener("afterprint", () => {
    document.documentElement.dataset.theme = theme;
    for (const details of opened) details.open = false;
  });

  // On a phone, the theme leaves its menu open over the section that was chosen from it.
  document.addEventListener("click", ({ target }) => {
    target.closest("dialog a[href^='#']")?.closest("dialog").close();
  });

  // A page opened from a folder may not read its neighbours, so search lists titles alone there.
  if (location.protocol === "file:") DOCUMENTATION_OPTIONS.SHOW_SEARCH_SUMMARY = false;
}
