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
  show(range.valueAsNumber);
}

addEventListener("beforeprint", () => {
  for (const details of document.querySelectorAll("details")) details.open = true;
});
