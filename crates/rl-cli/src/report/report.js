"use strict";

// A frame is a label and the indices of its pictures among the slider's templates.
for (const slider of document.querySelectorAll(".slider")) {
  const frames = JSON.parse(slider.dataset.frames);
  const pictures = slider.querySelectorAll("template");
  const [button, range, output, stage] = ["button", "input", "output", ".stage"].map((part) =>
    slider.querySelector(part),
  );
  let timer = null;

  const show = (index) => {
    const [label, shown] = frames[index];
    range.value = index;
    output.textContent = label;
    stage.replaceChildren(...shown.map((at) => pictures[at].content.cloneNode(true)));
  };
  const pause = () => {
    clearInterval(timer);
    timer = null;
    button.textContent = "Play";
  };
  const atEnd = () => range.valueAsNumber === frames.length - 1;
  const advance = () => {
    show(range.valueAsNumber + 1);
    if (atEnd()) pause();
  };
  const play = () => {
    if (atEnd()) show(0);
    button.textContent = "Pause";
    timer = setInterval(advance, Math.min(700, 12000 / frames.length));
  };

  button.addEventListener("click", () => (timer === null ? play() : pause()));
  range.addEventListener("input", () => {
    pause();
    show(range.valueAsNumber);
  });
  // Going back to the page may restore the control, and not the picture.
  addEventListener("pageshow", () => show(range.valueAsNumber));
}

const element = (tag, ...children) => {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
};
const dataOf = (parent) => JSON.parse(parent.querySelector("script").textContent);

// The numbers behind a picture, for the pointer and the arrow keys. See draw/readout.rs.
const tip = document.body.appendChild(element("div"));
Object.assign(tip, { className: "tip", role: "status", hidden: true });
const cursor = document.createElementNS("http://www.w3.org/2000/svg", "rect");
const hideTip = () => {
  tip.hidden = true;
  cursor.remove();
};

function showTip(svg, { rows, columns, cursor: [width, height], series }, [row, column]) {
  const [[y, rowName], [x, columnName]] = [rows[row], columns[column]];
  const box = { x: x - width / 2, y: y - height / 2, width, height };
  const looks = { class: "cursor", fill: "none", stroke: "#1f2430", ...box };
  for (const [name, value] of Object.entries(looks)) cursor.setAttribute(name, value);
  svg.append(cursor);

  tip.replaceChildren(element("b", `${rowName} ${columnName}`));
  for (const [name, color, texts] of series) {
    const text = texts[row * columns.length + column];
    if (!text) continue;
    const line = tip.appendChild(element("div", `${name}: ${text}`));
    if (color) line.prepend(Object.assign(element("i"), { style: `background: ${color}` }));
  }
  tip.hidden = false;
  const [at, { clientWidth, clientHeight }] = [cursor.getBoundingClientRect(), document.documentElement];
  const fitsRight = at.right + 12 + tip.offsetWidth < clientWidth;
  const left = fitsRight ? at.right + 12 : at.left - 12 - tip.offsetWidth;
  tip.style.left = `${Math.max(4, left)}px`;
  tip.style.top = `${Math.max(4, Math.min(at.top + 12, clientHeight - tip.offsetHeight - 4))}px`;
}

function nearest(stops, place) {
  const distances = stops.map(([at]) => Math.abs(at - place));
  return distances.indexOf(Math.min(...distances));
}

const STEPS = {
  ArrowLeft: [0, -1],
  ArrowRight: [0, 1],
  ArrowUp: [-1, 0],
  ArrowDown: [1, 0],
  PageUp: [0, -10],
  PageDown: [0, 10],
  Home: [0, -Infinity],
  End: [0, Infinity],
};

for (const picture of document.querySelectorAll(".picture:has(script)")) {
  const [svg, readout] = [picture.querySelector("svg"), dataOf(picture)];
  const sides = [readout.rows, readout.columns];
  let place = [0, 0];
  const point = ({ clientX, clientY }) => {
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    place = [nearest(readout.rows, y), nearest(readout.columns, x)];
    showTip(svg, readout, place);
  };
  picture.tabIndex = 0;
  picture.addEventListener("pointermove", point);
  picture.addEventListener("pointerdown", point);
  // A finger leaves as soon as it is lifted, and its reading should stay.
  picture.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideTip());
  picture.addEventListener("focus", () => showTip(svg, readout, place));
  picture.addEventListener("blur", () => svg.contains(cursor) && hideTip());
  picture.addEventListener("keydown", (event) => {
    const step = STEPS[event.key];
    if (event.key === "Escape") hideTip();
    if (!step || event.altKey || event.metaKey || (step[0] && readout.rows.length === 1)) return;
    event.preventDefault();
    place = place.map((at, axis) => Math.max(0, Math.min(at + step[axis], sides[axis].length - 1)));
    showTip(svg, readout, place);
  });
  addEventListener("scroll", () => svg.contains(cursor) && showTip(svg, readout, place));
}

// A filter keeps the rows whose cell is just its text or, if there are none, those that contain it.
for (const lookup of document.querySelectorAll(".lookup")) {
  const [inputs, body, status] = [[...lookup.querySelectorAll("input")], ...["tbody", "p"].map((part) => lookup.querySelector(part))];
  const [all, most] = [dataOf(lookup), body.rows.length];
  const plain = (text) => text.normalize("NFKC").trim().toLowerCase().replaceAll("−", "-");
  const narrow = (rows, input, column) => {
    const wanted = plain(input.value);
    if (!wanted) return rows;
    const same = (row) => plain(row[column]) === wanted;
    return rows.filter(all.some(same) ? same : (row) => plain(row[column]).includes(wanted));
  };
  const cell = (text, column) =>
    Object.assign(element("td", text), { className: inputs[column].parentNode.className });
  lookup.addEventListener("input", () => {
    const rows = inputs.reduce(narrow, all);
    body.replaceChildren(...rows.slice(0, most).map((row) => element("tr", ...row.map(cell))));
    const [found, whole] = [rows, all].map(({ length }) => length.toLocaleString("en"));
    status.textContent = `${found} of ${whole} rows${rows.length > most ? `; the first ${most} are shown` : ""}.`;
  });
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
