// Tries a report as a reader would, then replaces the page with what it found.
// `files` holds the text of each file in figures/.
const faults = [];
const expect = (holds, fault) => holds || faults.push(fault);
addEventListener("error", (event) => faults.push(event.message ?? "failed to load"), true);

async function trySlider(slider) {
  const [range, button] = ["input", "button"].map((part) => slider.querySelector(part));
  const frame = () => ["output", ".stage"].map((part) => slider.querySelector(part).innerHTML);
  const first = frame();
  range.value = range.max;
  range.dispatchEvent(new Event("input"));
  const last = frame();
  expect(first[0] !== last[0], "moving the slider left the label as it was");
  expect(first[1] !== last[1], "moving the slider left the picture as it was");
  button.click();
  expect(frame()[1] === first[1], "playing did not start at the first frame");
  await new Promise((resume) => setTimeout(resume, 15000));
  expect(frame()[1] === last[1] && button.textContent === "Play", "playing did not end");
}

function tryPicture(svg) {
  const edge = svg.getBoundingClientRect();
  for (const text of svg.querySelectorAll("text")) {
    const { left, right, top, bottom } = text.getBoundingClientRect();
    const inside = left >= edge.left && right <= edge.right && top >= edge.top && bottom <= edge.bottom;
    expect(inside, `${text.textContent} is cut off in ${svg.ariaLabel}`);
  }
}

addEventListener("load", async () => {
  document.querySelectorAll("details").forEach((details) => (details.open = true));
  const pictures = document.querySelectorAll("figure svg[role]");
  pictures.forEach(tryPicture);
  expect(pictures.length === files.length, "not every figure has a file");
  for (const file of files) {
    const parsed = new DOMParser().parseFromString(file, "image/svg+xml");
    expect(!parsed.querySelector("parsererror"), "a figure is not well-formed");
  }
  const page = document.documentElement;
  expect(page.scrollWidth <= page.clientWidth, "the page scrolls sideways");
  expect(!document.querySelector("[src], link:not([href^=data])"), "the page needs another file");
  const sliders = [...document.querySelectorAll(".slider")];
  await Promise.all(sliders.map(trySlider));
  document.body.textContent = JSON.stringify({ faults, figures: files.length, sliders: sliders.length });
});
