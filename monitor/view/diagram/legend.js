// The legend, which lists only what this run has.
"use strict";

/** @param {HTMLElement} legend @param {Scene} scene */
function drawLegend(legend, { run, messages, bars, lives, cuts, overlaps }) {
  /** @param {string} text @param {string} style @param {(group: Element) => void} draw */
  const entry = (text, style, draw) => {
    const span = legend.appendChild(document.createElement("span"));
    const svg = shape(span, "svg", { width: 34, height: 18 });
    draw(shape(svg, "g", { class: style }));
    span.append(text);
  };
  /** @param {string} style @returns {(group: Element) => void} */
  const box = (style) => (group) => shape(group, "rect", { class: style, x: 1, y: 3, width: 32, height: 12 });
  /** @param {string} text @param {(step: Step) => boolean | undefined} wanted */
  const mark = (text, wanted) => {
    const step = run.events.find(wanted);
    if (!step) return;
    const style = `event${step.deferred ? " deferred" : ""}`;
    entry(text, "", (group) => shape(group, "path", { class: style, d: `M24 9${markPath(step)}` }));
  };

  if (bars.some((bar) => !bar.holding)) entry("waiting", "bar waiting", box(""));
  if (bars.some((bar) => bar.holding)) entry("holding", "bar holding", box(""));
  if (bars.some((bar) => bar.resumed >= 0)) {
    const line = { class: "reclaim", x1: 1, y1: 9, x2: 33, y2: 9 };
    entry("held through a reclaim", "", (group) => shape(group, "line", line));
  }
  if (overlaps.length) entry("overlap", "bar holding overlap", box(""));
  for (const style of ["request", "grant", "release", "dispute", "other", "finished", "hello"]) {
    const verbs = [...new Set(messages.map(({ step }) => step.verb))].filter((verb) => family(verb) === style);
    if (verbs.length) entry(verbs.join(", "), `message ${style}`, (group) => drawArrow(group, [0, 9], [38, 9]));
  }
  if (messages.length) legend.appendChild(document.createElement("span")).append("@ timestamp");
  mark("answer deferred", (step) => step.deferred);
  mark("eventcount advanced", (step) => step.kind === "advance");
  mark("clock set forward", (step) => step.kind === "clock");
  if (lives.some((life) => life.crashed)) {
    entry("crash, or lost from sight", "crash", (group) => shape(group, "path", { d: "M19 4l10 10m0-10-10 10" }));
  }
  if (cuts.length) entry("checkpoint's cut", "cut", (group) => shape(group, "polyline", { points: "0 9 34 9" }));
  entry("causal past", "", box("cone past"));
  entry("causal future", "", box("cone future"));
}
