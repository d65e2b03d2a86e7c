// Tries a report as a reader would, then replaces the page with what it found.
// `files` holds the text of each file in figures/, and `source` that of the page.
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
  // The browser restores the control on going back.
  range.value = 0;
  dispatchEvent(new Event("pageshow"));
  expect(frame()[1] === first[1], "the picture did not follow a restored slider");
}

function tryPicture(svg) {
  const edge = svg.getBoundingClientRect();
  for (const text of svg.querySelectorAll("text")) {
    const { left, right, top, bottom } = text.getBoundingClientRect();
    const inside = left >= edge.left && right <= edge.right && top >= edge.top && bottom <= edge.bottom;
    expect(inside, `${text.textContent} is cut off in ${svg.ariaLabel}`);
  }
}

const shownTip = () => document.querySelector(".tip");

function tryReadout(picture) {
  const { left, top, width, height } = picture.querySelector("svg").getBoundingClientRect();
  const middle = { clientX: left + width / 2, clientY: top + height / 2 };
  const press = (key) => picture.dispatchEvent(new KeyboardEvent("keydown", { key }));
  for (const [type, pointerType] of [["pointermove", "mouse"], ["pointerdown", "touch"]]) {
    press("Escape");
    picture.dispatchEvent(new PointerEvent(type, { ...middle, pointerType }));
    expect(!shownTip().hidden, `a ${pointerType} shows nothing in ${picture.firstChild.ariaLabel}`);
  }
  expect(picture.tabIndex === 0, "a picture cannot be focused");
}

// What the keyboard finds at the hundredth point of the first learning curve.
function readCurve() {
  const picture = document.querySelector("#curves .picture");
  for (const key of ["Home", ...Array(10).fill("PageDown"), "ArrowLeft"]) {
    picture?.dispatchEvent(new KeyboardEvent("keydown", { key }));
  }
  return picture && [...shownTip().children].map((line) => line.textContent);
}

// The last row of the first table of states, as it is found by its name.
function lookUp() {
  const lookup = document.querySelector("article .lookup");
  if (!lookup) return null;
  const last = JSON.parse(lookup.querySelector("script").textContent).at(-1);
  lookup.querySelectorAll("input").forEach((input, column) => (input.value = last[column]));
  lookup.dispatchEvent(new Event("input"));
  return [...lookup.querySelector("tbody").rows].map((row) => [...row.cells].map((cell) => cell.textContent));
}

// The page with everything unfolded, in a window of this width.
async function layOut(html, width) {
  const frame = Object.assign(document.createElement("iframe"), { srcdoc: html, scrolling: "no" });
  frame.style = `width: ${width}px; height: 800px; border: 0; position: fixed`;
  await new Promise((loaded) => (document.body.appendChild(frame).onload = loaded));
  frame.contentWindow.dispatchEvent(new Event("beforeprint"));
  return frame.contentDocument;
}

async function tryPhone() {
  const page = await layOut(source, 360);
  expect(page.documentElement.scrollWidth <= 360, "the page scrolls sideways on a phone");
  for (const table of page.querySelectorAll(".ranking .scroll, article .lookup .scroll")) {
    expect(table.scrollWidth <= table.clientWidth + 1, `too wide for a phone: ${table.textContent.slice(0, 40)}`);
  }
}

// A4 is narrower than Letter. Its 210 mm, less the margins, are 687 pixels.
async function tryPaper() {
  const html = source.replaceAll("@media screen", "@media not all").replace("@media print", "@media all");
  const page = await layOut(html, 687);
  for (const part of page.querySelectorAll("main :not(svg *, template)")) {
    const clipped = getComputedStyle(part).overflowX !== "visible" && part.scrollWidth > part.clientWidth + 1;
    const fits = part.getBoundingClientRect().right <= 688 && !clipped;
    expect(fits, `too wide to print: ${part.tagName} ${part.textContent.slice(0, 40)}`);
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
  document.querySelectorAll(".picture:has(script)").forEach(tryReadout);
  const [reading, row] = [readCurve(), lookUp()];
  await Promise.all([tryPhone(), tryPaper()]);
  expect(!document.querySelector("[src], link:not([href^=data])"), "the page needs another file");
  const sliders = [...document.querySelectorAll(".slider")];
  for (const slider of sliders) await trySlider(slider);
  document.body.textContent = JSON.stringify({ faults, figures: files.length, sliders: sliders.length, reading, row });
});
