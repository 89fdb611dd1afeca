// @ts-check
"use strict";

/**
 * @typedef {object} Run
 * @property {string[]} moments What to say at each stop of the slider.
 * @property {number} hang The stop at which it hangs. Any later ones are the round of a livelock.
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
/** Which of the boxes that the finder matches is shown. */
let match = -1;

/** Scales the picture about the found box if that is in sight, and else about the middle. @param {number} wanted */
function zoom(wanted) {
  const followed = all(".found", picture).find(isInSight);
  const { width, height } = picture.viewBox.baseVal;
  const x = (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth;
  const y = (canvas.scrollTop + canvas.clientHeight / 2) / canvas.scrollHeight;
  scale = Math.min(Math.max(wanted, Math.min(fitting(), READABLE)), 3);
  picture.style.width = `${Math.floor(width * scale)}px`;
  picture.style.height = `${Math.floor(height * scale)}px`;
  canvas.scrollTo(x * canvas.scrollWidth - canvas.clientWidth / 2, y * canvas.scrollHeight - canvas.clientHeight / 2);
  centre(followed);
}

/** @param {Element} box @returns {boolean} */
function isInSight(box) {
  const [inner, outer] = [box.getBoundingClientRect(), canvas.getBoundingClientRect()];
  return inner.right > outer.left && inner.left < outer.right && inner.bottom > outer.top && inner.top < outer.bottom;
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
  canvas.scrollIntoView({ block: "nearest" });
}

/** Shows the next box whose name holds the text that was typed. One that has no more to its name comes first. */
function findNext() {
  const text = finder.value.trim().toLowerCase();
  /** @type {(box: HTMLElement) => string} */
  const name = (box) => box.firstChild?.textContent?.toLowerCase() ?? "";
  const found = all("[data-item]", byId("whole")).filter((box) => text && name(box).includes(text));
  found.sort((one, other) => Number(name(other) === text) - Number(name(one) === text));
  match = (match + 1) % Math.max(found.length, 1);
  byId("matches").textContent = found.length > 0 ? `${match + 1} of ${found.length}` : text && "no match";
  show(found[match]);
}

/** @param {number} moment */
function showMoment(moment) {
  if (run.moments.length === 0) return;
  slider.valueAsNumber = moment;
  for (const box of all("[data-item]")) {
    const look = run.looks[run.items[box.dataset.item ?? ""][moment]];
    box.dataset.state = look.state;
    all(".state", box)[0].textContent = look.text;
    box.querySelector(".fill")?.setAttribute("width", String(look.fill));
  }
  pictures.forEach((each) => each.classList.toggle("early", moment < run.hang));
  byId("progress").textContent = slider.ariaValueText = run.moments[moment];
}

/** @type {() => void} */
const showHang = () => showMoment(run.moments.length - 1);

byId("smaller").onclick = () => zoom(scale / ZOOM_STEP);
byId("larger").onclick = () => zoom(scale * ZOOM_STEP);
byId("fit").onclick = () => zoom(fitting());
for (const [index, button] of all("[data-view]").entries()) {
  button.onclick = () => {
    if (button.dataset.view === "hang") showHang();
    openView(pictures[index]);
  };
}
for (const button of all("[data-show]")) {
  button.onclick = () => {
    showHang();
    show([picture, byId("whole")].flatMap((view) => all(`[data-item="${button.dataset.show}"]`, view))[0]);
  };
}
finder.oninput = () => {
  match = -1;
  byId("matches").textContent = "";
};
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

byId("start").onclick = () => showMoment(0);
byId("end").onclick = window.onbeforeprint = showHang;
// A browser may put the slider back where it was, when the user returns to the page.
slider.oninput = window.onpageshow = () => showMoment(slider.valueAsNumber);

byId("run").hidden = run.moments.length === 0;
slider.max = String(run.moments.length - 1);
showHang();
openView(picture);
