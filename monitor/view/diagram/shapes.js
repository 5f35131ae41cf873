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

/**
 * Names that are too long are shortened in the first way that still tells them apart.
 * @param {string[]} names @param {number} width of the whole drawing
 */
function fitNames(names, width) {
  const most = Math.max(7, Math.min(22, Math.floor(width / 50)));
  const all = names.map((name) => [...name]);
  const common = Math.max(0, (all[0] || []).findIndex((letter, place) => all.some((other) => other[place] !== letter)));
  const ways = [
    /** @param {string[]} letters */ (letters) => shorten(letters.join(""), most - 4) + letters.slice(-4).join(""),
    /** @param {string[]} letters */ (letters) => shorten(letters.join(""), most),
    /** @param {string[]} letters */ (letters) => "…" + shorten(letters.slice(common).join(""), most - 1),
    /** @param {string[]} letters @param {number} node */
    (letters, node) => shorten(`${node} ${letters.join("")}`, most),
  ].map((way) => all.map((letters, node) => (letters.length > most ? way(letters, node) : names[node])));
  return ways.find((fitted) => new Set(fitted).size === new Set(names).size) || ways[0];
}

/** @param {Run} run @param {number} width of the whole drawing */
function namesWidth(run, width) {
  return 16 + 10 * Math.max(5, ...fitNames(run.nodes, width).map((name) => name.length));
}

/** The fills that the style sheet names; `slant` is 1 for "/", 0 for upright and 2 for level. */
const STRIPES = [
  { id: "waiting", ground: "#fff", ink: "#a9b3c0", width: 1.6, slant: 1 },
  { id: "alarm", ground: "#d21f26", ink: "#fff", width: 1.6, slant: -1 },
  { id: "durable", ground: "#0f6b6b", ink: "#bfe3e0", width: 1.2, slant: 2 },
  { id: "future", ground: "#fff3dc", ink: "#f0b95c", width: 1.2, slant: 0 },
];

/** @param {Element} svg */
function definePatterns(svg) {
  const defs = shape(svg, "defs", {});
  for (const { id, ground, ink, width, slant } of STRIPES) {
    const pattern = shape(defs, "pattern", {
      id, width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: `rotate(${45 * slant})`,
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

/** @param {number} r */
function circlePath(r) {
  return `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
}

/** The marks of events, each around (0, 0). */
const MARKS = {
  call: { path: circlePath(5), meaning: "asks, enters or leaves" },
  passage: { path: circlePath(4), meaning: "sends or receives" },
  answer: { path: circlePath(3), meaning: "decides to answer" },
  deferred: { path: "m0-8 7 8-7 8-7-8z", meaning: "defers" },
  meeting: { path: "m-2.5-2.5h5v5h-5z", meaning: "meets a peer" },
  stored: { path: "m-2-6h4v12h-4z", meaning: "stores its copy of the durable holds" },
  milestone: { path: "m-5-5h10v10h-10z", meaning: "starts, joins, drops, stops or takes its state" },
  advance: { path: "m0-8 7 13h-14z", meaning: "advances an eventcount" },
  clock: { path: "m0 8 7-13h-14z", meaning: "sets its clock forward" },
};

/** @param {Step} step @returns {keyof MARKS} */
function markOf({ kind, verb, deferred }) {
  if (kind === "decide") return deferred ? "deferred" : "answer";
  if (kind === "advance" || kind === "clock" || kind === "stored") return kind;
  if (kind === "add") return "meeting";
  if (["start", "join", "drop", "lapse", "bye", "handover", "checkpoint"].includes(kind)) return "milestone";
  return verb ? "passage" : "call";
}

/**
 * An arrow that leaves an event and comes back to it.
 * @param {Element} group @param {Point} point
 */
function drawLoop(group, [x, y]) {
  shape(group, "path", { class: "loop", d: `M${x - 2} ${y - 2}c-17-25 19-25 7-7` });
  shape(group, "path", { d: "M0 0-8-3.5v7z", transform: `translate(${x + 2} ${y - 3}) rotate(118)` });
}

/** @param {Element} group @param {Point} from @param {Point} to */
function drawArrow(group, [x1, y1], [x2, y2]) {
  const angle = Math.atan2(y2 - y1, x2 - x1);
  const [x, y] = [x2 - 4 * Math.cos(angle), y2 - 4 * Math.sin(angle)];
  shape(group, "line", { x1, y1, x2: x - 8 * Math.cos(angle), y2: y - 8 * Math.sin(angle) });
  shape(group, "path", { d: "M0 0-11-4v8z", transform: `translate(${x} ${y}) rotate(${angle * 57.296})` });
}
