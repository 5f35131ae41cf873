// Steps through a picture that drawing.cpp has drawn. Each of its groups says in which steps it is seen.
"use strict";

/** @param {string} selector of something that the page always has */
function part(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

const picture = /** @type {SVGSVGElement} */ (document.querySelector("svg"));
const whole = /** @type {SVGSVGElement} */ (picture.cloneNode(true)); // as it is saved
const steps = [...document.querySelectorAll("pre")];
const pane = part("main");
const [, lanesTop, lanesWidth, lanesHeight] = String(picture.dataset.lanes).split(" ").map(Number);
const namesWidth = Number(picture.dataset.names);
const ring = document.createElementNS("http://www.w3.org/2000/svg", "circle");
let current = steps.length - 1;

/** @param {SVGGElement} group */
function isSeen(group) {
  return "part" in group.dataset || (Number(group.dataset.first) <= current && current < Number(group.dataset.end));
}

/**
 * A picture of its own that shows one part of the whole.
 * @param {Element[]} shapes
 * @param {{x: number, y: number, width: number, height: number}} box
 */
function excerpt(shapes, box) {
  const svg = /** @type {SVGSVGElement} */ (whole.cloneNode(false));
  svg.append(...shapes.map((shape) => shape.cloneNode(true)));
  svg.setAttribute("viewBox", `${box.x} ${box.y} ${box.width} ${box.height}`);
  svg.setAttribute("width", `${box.width}`);
  svg.setAttribute("height", `${box.height}`);
  return svg;
}

const names = excerpt([...picture.querySelectorAll("[data-part=name]")],
                      { x: 0, y: lanesTop, width: namesWidth, height: lanesHeight });

// This step's fault, or else the run's last, and any expectation that was false.
function tellVerdict() {
  const verdict = part("#verdict");
  const faults = steps.flatMap((step, index) => (step.dataset.alarm ? [index] : []));
  const shown = faults.includes(current) ? current : faults.pop();
  const fault = shown === undefined ? "" : `Step ${shown + 1}: ${steps[shown].dataset.alarm}`;
  const text = [fault, verdict.dataset.failure].filter(Boolean).join("\n");
  verdict.textContent = text || "This run has no fault.";
  verdict.className = text ? "fault" : "";
}

/** @param {number} step */
function show(step) {
  current = Math.min(Math.max(step, 0), steps.length - 1);
  for (const group of picture.querySelectorAll("g")) group.style.display = isSeen(group) ? "" : "none";
  steps.forEach((text, index) => { text.hidden = index !== current; });
  part("#position").textContent = `Step ${current + 1} of ${steps.length}`;
  tellVerdict();
  // A large run scrolls, and is not shrunk until nobody can read it.
  const fitting = Math.min(pane.clientWidth / lanesWidth, pane.clientHeight / lanesHeight);
  const scale = Math.min(Math.max(0.99 * fitting, 0.86), 2);
  picture.style.cssText = `width: ${scale * lanesWidth}px; height: ${scale * lanesHeight}px`;
  names.style.cssText = `width: ${scale * namesWidth}px; height: ${scale * lanesHeight}px; ` +
                        `margin-right: ${-scale * namesWidth}px`;
  if (current < 0) return;
  const { x, y } = steps[current].dataset;
  ring.setAttribute("cx", `${x}`);
  ring.setAttribute("cy", `${y}`);
  ring.setAttribute("r", steps[current].dataset.event === "true" ? "15" : "0");
  pane.scrollTo(scale * Number(x) - 0.72 * pane.clientWidth, scale * (Number(y) - lanesTop) - pane.clientHeight / 2);
}

function save() {
  const copy = /** @type {SVGSVGElement} */ (whole.cloneNode(true));
  for (const group of copy.querySelectorAll("g")) group.replaceWith(...isSeen(group) ? group.childNodes : []);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
  link.download = `step-${current + 1}.svg`;
  link.click();
}

/** @type {[string, string[], () => void][]} */
const controls = [
  ["first", ["Home"], () => show(0)],
  ["back", ["ArrowLeft", "PageUp"], () => show(current - 1)],
  ["next", ["ArrowRight", "PageDown"], () => show(current + 1)],
  ["last", ["End"], () => show(steps.length - 1)],
  ["save", [], save],
];
for (const [button, keys, act] of controls) {
  part(`#${button}`).addEventListener("click", act);
  document.addEventListener("keydown", (event) => {
    if (!keys.includes(event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    act();
  });
}

// On a narrow screen a line wraps under itself, which its own indentation would spoil.
for (const text of steps) {
  const lines = String(text.textContent).trimEnd().split("\n");
  text.replaceChildren(...lines.map((line) =>
    Object.assign(document.createElement("span"), { textContent: line.trim() })));
}
for (const entry of picture.querySelectorAll("g")) {
  if (entry.dataset.part !== "legend") continue;
  const { x, y, width, height } = entry.getBBox();
  part("#legend").append(excerpt([entry], { x: x - 2, y: y + height / 2 - 14, width: width + 4, height: 28 }));
}
document.title = part("svg title").textContent || "";
names.id = "names";
ring.id = "current";
picture.before(names);
picture.append(ring);
picture.setAttribute("viewBox", String(picture.dataset.lanes));
window.addEventListener("resize", () => show(current));
show(current);
