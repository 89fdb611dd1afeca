// @ts-check
"use strict";

/**
 * @typedef {object} Run
 * @property {string[]} moments What the sources have written at each stop of the slider.
 * @property {{state: string, text: string, fill: number}[]} looks
 * @property {Record<string, number[]>} items For each box, its index into `looks` at each moment.
 */

/** Text is too small to read below this scale, so a view never opens smaller. */
const READABLE = 0.75;
const ZOOM_STEP = 1.25;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => Array.from(within.querySelectorAll(selector));

/** @type {Run} */
const run = JSON.parse(byId("data").textContent ?? "");
const canvas = byId("canvas");
const slider = /** @type {HTMLInputElement} */ (byId("moment"));
const finder = /** @type {HTMLInputElement} */ (byId("find"));
const pictures = Array.from(document.querySelectorAll("svg"));
let picture = pictures[0];
let scale = 1;

/** Scales the picture about the middle of the canvas. @param {number} wanted */
function zoom(wanted) {
  const { width, height } = picture.viewBox.baseVal;
  const x = (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth;
  const y = (canvas.scrollTop + canvas.clientHeight / 2) / canvas.scrollHeight;
  scale = Math.min(Math.max(wanted, Math.min(fitting(), READABLE)), 3);
  picture.style.width = `${Math.floor(width * scale)}px`;
  picture.style.height = `${Math.floor(height * scale)}px`;
  canvas.scrollTo(x * canvas.scrollWidth - canvas.clientWidth / 2, y * canvas.scrollHeight - canvas.clientHeight / 2);
}

/** @returns {number} The scale at which the whole picture fits. */
function fitting() {
  const { width, height } = picture.viewBox.baseVal;
  return Math.min(canvas.offsetWidth / width, (canvas.offsetHeight - 2) / height, 1.25);
}

/** @param {Element | null | undefined} box */
function centre(box) {
  if (!box) return;
  const [inner, outer] = [box.getBoundingClientRect(), canvas.getBoundingClientRect()];
  canvas.scrollBy(inner.x + inner.width / 2 - outer.x - outer.width / 2, inner.y + inner.height / 2 - outer.y - outer.height / 2);
}

/** @param {SVGSVGElement} chosen */
function openView(chosen) {
  picture = chosen;
  all(".view").forEach((view) => (view.hidden = !view.contains(picture)));
  all("[data-view]").forEach((button) => (button.ariaPressed = String(button.dataset.view === picture.id)));
  zoom(Math.max(fitting(), READABLE));
  centre(picture.querySelector(".queue.hung[data-state=full]") ?? picture.querySelector(".node.hung") ?? picture.querySelector(".node"));
}

/** Marks a box and brings it into view. @param {HTMLElement | undefined} box */
function show(box) {
  all(".found").forEach((other) => other.classList.remove("found"));
  if (!box) return;
  if (!picture.contains(box)) openView(box.closest("svg") ?? picture);
  zoom(Math.max(scale, READABLE));
  box.classList.add("found");
  centre(box);
}

/** Shows the next box whose name holds the text that was typed. */
function findNext() {
  const text = finder.value.toLowerCase();
  const boxes = all("[data-item]", byId("whole"));
  const found = boxes.filter((box) => text && box.firstChild?.textContent?.toLowerCase().includes(text));
  show(found[(found.findIndex((box) => box.classList.contains("found")) + 1) % found.length]);
}

function showMoment() {
  const moment = slider.valueAsNumber;
  for (const box of all("[data-item]")) {
    const look = run.looks[run.items[box.dataset.item ?? ""][moment]];
    box.dataset.state = look.state;
    all(".state", box)[0].textContent = look.text;
    box.querySelector(".fill")?.setAttribute("width", String(look.fill));
  }
  pictures.forEach((each) => each.classList.toggle("early", moment < run.moments.length - 1));
  byId("progress").textContent = slider.ariaValueText = run.moments[moment];
}

byId("smaller").onclick = () => zoom(scale / ZOOM_STEP);
byId("larger").onclick = () => zoom(scale * ZOOM_STEP);
byId("fit").onclick = () => zoom(fitting());
all("[data-view]").forEach((button, index) => (button.onclick = () => openView(pictures[index])));
for (const button of all("[data-show]")) {
  button.onclick = () => show([picture, byId("whole")].flatMap((view) => all(`[data-item="${button.dataset.show}"]`, view))[0]);
}
finder.onkeydown = (event) => {
  if (event.key === "Enter") findNext();
};
canvas.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey) return;
  if (event.key === "+" || event.key === "=") zoom(scale * ZOOM_STEP);
  if (event.key === "-") zoom(scale / ZOOM_STEP);
};
canvas.onpointermove = (event) => {
  if (event.pointerType === "mouse" && event.buttons === 1) canvas.scrollBy(-event.movementX, -event.movementY);
};

if (run.moments.length > 0) {
  byId("run").hidden = false;
  slider.value = slider.max = String(run.moments.length - 1);
  slider.oninput = showMoment;
  showMoment();
}
openView(picture);
