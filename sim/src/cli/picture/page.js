// @ts-check
"use strict";

/**
 * @typedef {object} Run
 * @property {string[]} moments What to say at each stop of the slider.
 * @property {number} hang The stop at which it hangs. Any later ones are the round of a livelock.
 * @property {string[][]} others The boxes of each other hang.
 * @property {{state: string, text: string, fill: number}[]} looks
 * @property {Record<string, number[]>} items For each box, its index into `looks` at each moment, and then at each other hang.
 */

/** Text is too small to read below this scale, so a view never opens smaller. */
const READABLE = 0.75;
const ZOOM_STEP = 1.25;
/** The most of a picture that is printed. On A4 that is half its size, at which a name has about 5 points. */
const PRINTED = { width: 1400, height: 1200 };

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
/** The boxes and arrows of the first hang. */
const ofTheHang = all(".hung:not(marker)");
let picture = pictures[0];
let scale = 1;
/** The scale at which the view opened. */
let opening = 1;
/** What the user last looked at in a window of this width: a box, or else a spot in parts of the picture. */
let sight = { width: 0, box: /** @type {Element | undefined} */ (undefined), x: 0.5, y: 0.5, isOnScreen: false };
/** Which of the boxes that the finder matches is shown. */
let match = -1;

/** Scales the picture about the found box if that is in sight, and else about the middle. @param {number} wanted */
function zoom(wanted) {
  const followed = all(".found", picture).find(isInSight);
  const { x, y } = middle();
  const { width, height } = picture.viewBox.baseVal;
  scale = Math.min(Math.max(wanted, Math.min(fitting(), READABLE)), 3);
  picture.style.width = `${Math.floor(width * scale)}px`;
  picture.style.height = `${Math.floor(height * scale)}px`;
  lookAt(x, y, followed);
}

/** @returns {{x: number, y: number}} The middle of what is in sight, in parts of the picture. */
function middle() {
  const x = (canvas.scrollLeft + canvas.clientWidth / 2) / canvas.scrollWidth;
  return { x, y: (canvas.scrollTop + canvas.clientHeight / 2) / canvas.scrollHeight };
}

/** Scrolls to the box, or without one to the spot. @param {number} x @param {number} y @param {Element | undefined} box */
function lookAt(x, y, box) {
  canvas.scrollTo(x * canvas.scrollWidth - canvas.clientWidth / 2, y * canvas.scrollHeight - canvas.clientHeight / 2);
  centre(box);
}

/** @param {Element} within @returns {HTMLElement[]} The boxes that matter, the most telling first. */
function landmarks(within) {
  return [".found", ".queue.hung[data-state=full]", ".node.hung"].flatMap((selector) => all(selector, within));
}

/** A new width scrolls the picture too, and that is no choice of the user's. */
function noteSight() {
  if (sight.width !== canvas.offsetWidth) return;
  const { top, bottom } = canvas.getBoundingClientRect();
  sight = { ...sight, ...middle(), box: landmarks(picture).find(isInSight), isOnScreen: bottom > 0 && top < innerHeight };
}

/** Shows the same again after a change of width, as when a phone is turned. */
function keepSight() {
  if (sight.width === canvas.offsetWidth || matchMedia("print").matches) return;
  if (sight.width > 0) {
    if (scale === opening) zoomToOpen();
    lookAt(sight.x, sight.y, sight.box);
    if (sight.isOnScreen) canvas.scrollIntoView({ block: "nearest" });
  }
  sight.width = canvas.offsetWidth;
  noteSight();
}

function zoomToOpen() {
  zoom(Math.max(fitting(), READABLE));
  opening = scale;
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
  zoomToOpen();
  centre(landmarks(picture)[0] ?? picture.querySelector(".node"));
  noteSight();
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
  noteSight();
}

/** Shows the next box whose name holds the text that was typed. One that has no more to its name comes first. */
function findNext() {
  const text = finder.value.trim().toLowerCase();
  /** @type {(box: HTMLElement) => string} */
  const name = (box) => box.firstChild?.textContent?.toLowerCase() ?? "";
  const found = all("[data-item]", byId("whole")).filter((box) => text && name(box).includes(text));
  found.sort((one, other) => Number(name(other) === text) - Number(name(one) === text));
  match = (match + 1) % Math.max(found.length, 1);
  const hint = found.length > 1 ? "; Enter for the next" : "";
  byId("matches").textContent = found.length > 0 ? `${match + 1} of ${found.length}${hint}` : text && "no match";
  show(found[match]);
}

/** Gives each box its look at this index, and marks those of a hang. @param {number} index @param {HTMLElement[]} hung */
function paint(index, hung) {
  for (const box of all("[data-item]")) {
    const look = run.looks[run.items[box.dataset.item ?? ""][index]];
    box.dataset.state = look.state;
    all(".state", box)[0].textContent = look.text;
    box.querySelector(".fill")?.setAttribute("width", String(look.fill));
  }
  const marked = new Set(hung);
  for (const part of all("[data-item], .arrow")) {
    part.classList.toggle("hung", marked.has(part));
    const head = part.getAttribute("marker-end");
    if (head) part.setAttribute("marker-end", head.replace(/-\w+\)/, marked.has(part) ? "-hung)" : "-flow)"));
  }
  for (const each of pictures) {
    each.classList.toggle("early", index < run.hang);
    each.classList.toggle("other", index >= run.moments.length);
  }
}

/** @param {number} moment */
function showMoment(moment) {
  if (run.moments.length === 0) return;
  slider.valueAsNumber = moment;
  paint(moment, ofTheHang);
  byId("progress").textContent = slider.ariaValueText = run.moments[moment];
}

/** @type {() => void} */
const showHang = () => showMoment(run.moments.length - 1);

/** The slider's run leads only to the first hang, so this one is shown at its end alone. @param {number} other */
function showOtherHang(other) {
  if (picture.id !== "whole") openView(pictures[pictures.length - 1]);
  paint(run.moments.length + other, all("[data-item]").filter((box) => run.others[other].includes(box.dataset.item ?? "")));
  byId("progress").textContent = `other hang ${other + 1} of ${run.others.length}`;
}

/** media.css prints the first view, whichever is open. This cuts a large one down to what can be read. */
function prepareToPrint() {
  showHang();
  const [printed] = pictures;
  const whole = printed.viewBox.baseVal;
  const [width, height] = [Math.min(whole.width, PRINTED.width), Math.min(whole.height, PRINTED.height)];
  if (width === whole.width && height === whole.height) return;
  const box = landmarks(printed)[0] ?? printed.querySelector(".node");
  const { e: x, f: y } = /** @type {SVGGElement} */ (/** @type {Element} */ (box)).transform.baseVal[0].matrix;
  /** @type {(middle: number, part: number, all: number) => number} */
  const start = (middle, part, all) => Math.min(Math.max(middle - part / 2, 0), all - part);
  const before = printed.getAttribute("viewBox") ?? "";
  printed.setAttribute("viewBox", `${start(x, width, whole.width)} ${start(y, height, whole.height)} ${width} ${height}`);
  document.body.classList.add("cropped");
  window.onafterprint = () => {
    printed.setAttribute("viewBox", before);
    document.body.classList.remove("cropped");
  };
}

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
  const { show: item, other } = button.dataset;
  /** @type {HTMLElement} */ (button.parentElement).onclick = (event) => {
    if (event.target !== button && !getSelection()?.isCollapsed) return;
    if (other === undefined) showHang();
    else showOtherHang(Number(other));
    show([picture, byId("whole")].flatMap((view) => all(`[data-item="${item}"]`, view))[0]);
  };
}
for (const patch of all(".patch")) {
  const [button, told] = all("button, output", /** @type {Element} */ (patch.nextElementSibling));
  patch.oncopy = (event) => {
    // A selection that goes beyond the patch is prose.
    const selected = getSelection()?.getRangeAt(0).cloneRange();
    selected?.setStartAfter(patch);
    if (selected?.toString()) return;
    event.clipboardData?.setData("text/plain", JSON.parse(patch.dataset.text ?? ""));
    event.preventDefault();
  };
  button.onclick = () => {
    getSelection()?.selectAllChildren(patch);
    // Unlike `navigator.clipboard`, this also works in a page that is served without TLS.
    told.textContent = document.execCommand("copy") ? "Copied." : "Selected; now copy it.";
  };
}
finder.oninput = () => {
  match = -1;
  findNext();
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
byId("end").onclick = showHang;
window.onbeforeprint = prepareToPrint;
canvas.onscroll = window.onscroll = noteSight;
new ResizeObserver(keepSight).observe(canvas);
// A browser may put the slider back where it was, when the user returns to the page.
slider.oninput = window.onpageshow = () => showMoment(slider.valueAsNumber);

byId("run").hidden = run.moments.length === 0;
slider.max = String(run.moments.length - 1);
showHang();
openView(picture);
keepSight();
