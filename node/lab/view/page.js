// Steps through a picture that drawing.cpp has drawn. Each of its groups says in which steps it is seen.
"use strict";

/** @param {string} selector of something that the page always has */
function part(selector) {
  return /** @type {Element} */ (document.querySelector(selector));
}

const picture = /** @type {SVGSVGElement} */ (part("svg"));
const steps = [...document.querySelectorAll("pre")];
let current = steps.length - 1;

/** @param {SVGGElement} group */
function isSeen(group) {
  return Number(group.dataset.first) <= current && current < Number(group.dataset.end);
}

/** @param {number} step */
function show(step) {
  current = Math.min(Math.max(step, 0), steps.length - 1);
  for (const group of picture.querySelectorAll("g")) group.style.display = isSeen(group) ? "" : "none";
  steps.forEach((text, index) => { text.hidden = index !== current; });
  part("#position").textContent = `Step ${current + 1} of ${steps.length}`;
  const pane = part("main");
  pane.scrollLeft = pane.scrollWidth * (current + 1) / steps.length - 0.7 * pane.clientWidth;
}

function save() {
  const copy = /** @type {SVGSVGElement} */ (picture.cloneNode(true));
  copy.removeAttribute("style");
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

document.title = part("svg title").textContent || "";
picture.setAttribute("preserveAspectRatio", "xMinYMid"); // above its text
// A long run scrolls, and is not shrunk until nobody can read it.
picture.style.minWidth = `${0.6 * picture.viewBox.baseVal.width}px`;
show(current);
