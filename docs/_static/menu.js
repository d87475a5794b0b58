// On a phone, the theme leaves its menu open over the section that was chosen from it.
document.addEventListener("click", ({ target }) => {
  target.closest("dialog a[href^='#']")?.closest("dialog").close();
});
