// Gets the page ready for paper, and puts it back afterwards.
{
  const all = (selector) => [...document.querySelectorAll(`.bd-article :is(${selector})`)];

  const useLightTheme = () => {
    const { dataset } = document.documentElement;
    const theme = dataset.theme;
    dataset.theme = "light";
    return () => (dataset.theme = theme);
  };

  const openDropdowns = () => {
    const closed = all("details:not([open])");
    for (const details of closed) details.open = true;
    return () => closed.forEach((details) => (details.open = false));
  };

  // Paper can't fold a solution away, so a chapter's solutions follow it on a page of their own.
  const moveSolutions = () => {
    const undo = [];
    for (const chapter of all("section:has(> h1):has(details.solution)")) {
      const list = document.createElement("div");
      list.className = "solutions";
      list.id = `${chapter.id}-solutions`;
      list.innerHTML = `<h2>Solutions<a class="headerlink" href="#${list.id}">#</a></h2>`;
      const numbers = chapter.querySelectorAll(".exercise > .admonition-title .caption-number");
      for (const [i, solution] of chapter.querySelectorAll("details.solution").entries()) {
        solution.firstElementChild.dataset.exercise = numbers[i].textContent;
        const home = document.createTextNode("");
        solution.replaceWith(home);
        list.append(solution);
        undo.push(() => home.replaceWith(solution));
      }
      chapter.append(list);
      undo.push(() => list.remove());
    }
    return () => undo.forEach((step) => step());
  };

  // All are measured before any is changed, so that the book is laid out only once.
  const measureWidths = () => {
    const wide = all("table, div.math mjx-math");
    for (const each of wide) each.classList.add("narrowest");
    const ems = wide.map((each) => each.scrollWidth / parseFloat(getComputedStyle(each).fontSize));
    wide.forEach((each, i) => {
      each.style.setProperty("--ems", ems[i]);
      each.classList.remove("narrowest");
    });
  };

  let undo = [];
  addEventListener("beforeprint", () => {
    undo = [useLightTheme(), openDropdowns(), moveSolutions()];
    measureWidths();
  });
  addEventListener("afterprint", () => undo.splice(0).forEach((step) => step()));
}
