// The legend, which lists only what this run has.
"use strict";

/**
 * @typedef {object} LegendEntry
 * @property {string} text
 * @property {string} style the classes that such a thing has in the drawing
 * @property {(group: Element) => void} draw a sample, 34 by 18
 */

/** @param {Scene} scene @param {boolean} logical @returns {LegendEntry[]} */
function legendEntries({ run, messages, bars, lives, cuts, overlaps }, logical) {
  /** @type {LegendEntry[]} */
  const entries = [];
  /** @param {unknown} present @param {string} text @param {string} style @param {LegendEntry["draw"]} draw */
  const add = (present, text, style, draw) => present && entries.push({ text, style, draw });
  /** @param {string} tag @param {Record<string, string | number>} attributes @param {string} [text] */
  const sample = (tag, attributes, text) => (/** @type {Element} */ group) => shape(group, tag, attributes, text);
  /** @param {Element} group */
  const arrow = (group) => drawArrow(group, [0, 9], [38, 9]);
  const box = sample("rect", { x: 1, y: 3, width: 32, height: 12 });
  const line = sample("line", { x1: 1, y1: 9, x2: 33, y2: 9 });
  const arrows = messages.filter(({ step }) => step.verb);

  add(bars.some((bar) => !bar.holding), "waiting", "bar waiting", box);
  add(bars.some((bar) => bar.holding && !bar.durable), "holding", "bar holding", box);
  add(bars.some((bar) => bar.holding && !bar.durable && isShared(bar)), "sharing", "bar holding shared", box);
  add(bars.some((bar) => bar.durable), "durable hold", "bar holding durable", box);
  add(bars.some((bar) => bar.resumed >= 0), "held through a reclaim", "reclaim", line);
  add(overlaps.length, "overlap", "bar holding overlap", box);
  add(overlaps.length, "joins two such holds", "clash", sample("polygon", { points: "1 2 25 2 33 16 9 16" }));

  for (const style of ["request", "grant", "release", "dispute", "other", "finished", "hello"]) {
    const verbs = [...new Set(arrows.map(({ step }) => step.verb))].filter((verb) => family(verb) === style);
    add(verbs.length, verbs.join(", "), `message ${style}`, arrow);
  }
  add(arrows.length < messages.length, "own vote", "message own", (group) => drawLoop(group, [24, 21]));
  add(run.events.some((step) => step.kind === "request"), "a request's stamp", "stamp",
    sample("text", { x: 7, y: 13 }, "t=7"));
  add(arrows.length, "a message's timestamp", "message", sample("text", { x: 14, y: 13 }, "@8"));
  add(arrows.some(({ from, to }) => from < 0 || to < 0), "other end not seen", "message stub",
    (group) => drawArrow(group, [14, 1], [36, 19]));
  add(arrows.some(({ deferral }) => deferral >= 0), "deferred answer", "message deferred", arrow);
  add(messages.some(({ deferral }) => deferral >= 0), "from deferral to answer", "deferral",
    sample("path", { d: "M2 4c0 14 30 14 30 0" }));

  const marks = new Set(run.events.map(markOf));
  for (const [mark, { path, meaning }] of Object.entries(MARKS)) {
    add(marks.has(/** @type {keyof MARKS} */ (mark)), meaning, `event ${mark}`, sample("path", { d: `M24 9${path}` }));
  }
  const interrupted = lives.some((life) => life.crashed || life.ended);
  add(interrupted || run.events.some((step) => step.kind === "start"), "not running", "absent", line);
  add(lives.some((life) => life.crashed), "crash, or lost from sight", "crash",
    sample("path", { d: "M19 4l10 10m0-10-10 10" }));
  add(lives.some((life) => life.crashed && life.drop >= 0), "its lease runs out", "expiry", line);
  add(cuts.length, "checkpoint's cut", "cut", sample("polyline", { points: "0 9 34 9" }));
  add(arrows.some(({ inFlight }) => inFlight.length), "in flight at the cut", "message in-flight", (group) => {
    shape(group, "polyline", { class: "target", points: "0 9 34 9" });
    arrow(group);
  });
  add(!logical, "events moved right, to tell them apart", "spread", box);
  add(!logical, "events in one place: zoom in", "pile", sample("text", { x: 14, y: 13 }, "×5"));
  add(true, "chosen event", "ring", sample("circle", { cx: 24, cy: 9, r: 7 }));
  add(true, "its causal past", "cone past", box);
  add(true, "its causal future", "cone future", box);
  return entries;
}

/** @param {HTMLElement} legend @param {LegendEntry[]} entries */
function drawLegend(legend, entries) {
  legend.replaceChildren(...entries.map(({ text, style, draw }) => {
    const span = document.createElement("span");
    draw(shape(shape(span, "svg", { width: 34, height: 18 }), "g", { class: style }));
    span.append(text);
    return span;
  }));
}
