// Switches between the frames that booksite/explorers writes. Nothing is computed here.
for (const explorer of document.querySelectorAll(".explorer")) {
  const { labels, shapes, frames } = JSON.parse(explorer.querySelector("script").textContent);
  const sliders = [...explorer.querySelectorAll("input[type=range]")];
  const readout = explorer.querySelectorAll(".readout dd");

  const show = () => {
    sliders.forEach((slider, i) => {
      const label = labels[i][slider.value];
      slider.setAttribute("aria-valuetext", label);
      slider.parentElement.querySelector(".setting").textContent = label;
    });
    const position = sliders.map((slider) => slider.value).join();
    const [drawn, numbers] = frames[position];
    explorer.querySelector(".frame").innerHTML = drawn.map((i) => shapes[i]).join("");
    readout.forEach((entry, i) => (entry.textContent = numbers[i]));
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
