// Switches between the frames that booksite/explorers.py writes. Nothing is computed here.
for (const explorer of document.querySelectorAll(".explorer")) {
  const { labels, shapes, frames } = JSON.parse(explorer.querySelector("script").textContent);
  const sliders = [...explorer.querySelectorAll("input[type=range]")];
  const text = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });

  const show = () => {
    sliders.forEach((slider, i) => {
      const label = labels[i][slider.value];
      slider.setAttribute("aria-valuetext", label);
      slider.parentElement.querySelector(".setting").textContent = label;
    });
    const position = sliders.map((slider) => slider.value).join();
    // Frames are listed with the last slider moving fastest.
    const index = sliders.reduce((sum, { value }, i) => sum * labels[i].length + Number(value), 0);
    const [places, numbers] = frames[index];
    const drawn = places.map((i) => shapes[i]);
    explorer.querySelectorAll(".frame").forEach((frame, here) => {
      frame.innerHTML = drawn.map(([panel, path]) => (panel === here ? path : "")).join("");
    });
    explorer.querySelector(".key").innerHTML = [...new Set(drawn.map((shape) => shape[2]))].join("");
    const entries = numbers.map(([title, value]) => {
      const entry = document.createElement("div");
      entry.append(text("dt", title), text("dd", value));
      return entry;
    });
    explorer.querySelector(".readout").replaceChildren(...entries);
    for (const preset of explorer.querySelectorAll("button")) {
      preset.setAttribute("aria-pressed", preset.value === position);
    }
  };

  explorer.addEventListener("input", show);
  for (const preset of explorer.querySelectorAll("button")) {
    preset.addEventListener("click", () => {
      preset.value.split(",").forEach((value, i) => (sliders[i].value = value));
      show();
    });
  }
  show();
  explorer.hidden = false;
  explorer.closest("figure").classList.add("exploring");
}
