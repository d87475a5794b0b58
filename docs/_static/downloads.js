// Makes a link to a notebook save it rather than show it. See booksite/running/downloads.py.
function saveNotebook(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-ipynb+json" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

for (const link of document.querySelectorAll("a.btn-notebook, a.btn-worksheet")) {
  link.download = "";
  link.addEventListener("click", (event) => {
    if (location.protocol !== "file:") return;
    event.preventDefault();
    const src = link.href.replace(/notebooks\/[^/]+$/, "_static/$&.js");
    document.head.append(Object.assign(document.createElement("script"), { src }));
  });
}
