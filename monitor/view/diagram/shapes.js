// The marks that the drawing and the legend share. Text goes in through textContent alone, so it stays text.
"use strict";

/**
 * @param {Element | null} parent @param {string} tag @param {Record<string, string | number>} attributes
 * @param {string} [text]
 */
function shape(parent, tag, attributes, text) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  if (text !== undefined) element.textContent = text;
  if (parent) parent.appendChild(element);
  return element;
}

/** @param {string} text @param {number} most */
function shorten(text, most) {
  const letters = [...text];
  return letters.length > most ? letters.slice(0, most - 1).join("") + "…" : text;
}

/** @param {Run} run */
function namesWidth(run) {
  return 22 + 10 * Math.max(5, ...run.nodes.map((name) => shorten(name, 22).length));
}

/** @param {Element} svg */
function definePatterns(svg) {
  const defs = shape(svg, "defs", {});
  /** @type {[string, string, string, number, number][]} */
  const stripes = [
    ["waiting", "#fff", "#a9b3c0", 1.6, 45],
    ["alarm", "#d21f26", "#fff", 1.6, -45],
    ["future", "#fff3dc", "#f0b95c", 1.2, 0],
  ];
  for (const [id, ground, ink, width, angle] of stripes) {
    const pattern = shape(defs, "pattern", {
      id, width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: `rotate(${angle})`,
    });
    shape(pattern, "rect", { width: 6, height: 6, fill: ground });
    shape(pattern, "rect", { width, height: 6, fill: ink });
  }
}

/**
 * These are no part of the algorithm, and are drawn so as not to hide it.
 * @param {string | undefined} verb
 */
function inBackground(verb) {
  return verb === "HELLO" || verb === "FINISHED";
}

/** @param {string | undefined} verb */
function family(verb = "") {
  if (["REQUEST", "RECLAIM", "ADVANCE", "READ", "AWAIT"].includes(verb)) return "request";
  if (["REPLY", "VOTE", "VALUE"].includes(verb)) return "grant";
  if (["RELEASE", "CANCEL"].includes(verb)) return "release";
  if (inBackground(verb)) return verb.toLowerCase();
  return ["INQUIRE", "RELINQUISH", "BUSY", "HOLDING"].includes(verb) ? "dispute" : "other";
}

/**
 * An event's mark, around (0, 0).
 * @param {Step} step
 */
function markPath(step) {
  /** @param {number} r */
  const circle = (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
  if (step.deferred) return "m0-8 7 8-7 8-7-8z";
  if (step.kind === "advance" || step.kind === "clock") return "m0-8 7 13h-14z";
  if (["start", "join", "drop", "lapse", "bye", "checkpoint"].includes(step.kind)) return "m-5-5h10v10h-10z";
  if (step.kind === "decide" || step.kind === "add" || step.verb === "FINISHED") return circle(3);
  return circle(step.kind === "send" || step.kind === "receive" ? 4 : 5);
}

/** @param {Element} group @param {Point} from @param {Point} to */
function drawArrow(group, [x1, y1], [x2, y2]) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const [x, y] = [x2 - 4 * Math.cos(angle), y2 - 4 * Math.sin(angle)];
  shape(group, "line", { x1, y1, x2: x - 8 * Math.cos(angle), y2: y - 8 * Math.sin(angle) });
  shape(group, "path", { d: "M0 0-11-4v8z", transform: `translate(${x} ${y}) rotate(${angle * 57.296})` });
}
