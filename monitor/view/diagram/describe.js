// The run, its events and its messages in words.
"use strict";

/** @param {Run} run */
function titleOf({ algorithm, nodes, events }) {
  const counts = !events.some((step) => step.lock) && events.some((step) => step.kind === "advance");
  const name = counts ? "Eventcounts"
    : algorithm === "none" ? "No algorithm" : algorithm.replace(/\b./g, (it) => it.toUpperCase());
  return `${name} on ${nodes.length} node${nodes.length === 1 ? "" : "s"}`;
}

/** @param {Run} run */
function verdictOf({ verdict }) {
  return verdict === "clean" ? "NO OVERLAP" : verdict.toUpperCase();
}

/** @param {Run} run @param {number} life */
function nameOf(run, life) {
  const { node, ordinal } = run.lives[life];
  return run.nodes[node] + (ordinal > 1 ? ` (life ${ordinal})` : "");
}

/**
 * Every node has an entry, in the order of the lines. A later life has one once the event knows of it.
 * @param {Run} run @param {number} event
 */
function describeVector(run, event) {
  const counts = fullVector(run, event);
  const lives = [...counts.keys()].filter((life) => counts[life] > 0 || run.lives[life].ordinal === 1);
  lives.sort((one, other) => run.lives[one].node - run.lives[other].node);
  return `[${lives.map((life) => `${nameOf(run, life)}: ${counts[life]}`).join(", ")}]`;
}

/** @param {Run} run @param {number} event @returns {string[]} what happened, and then its clocks */
function describeEvent(run, event) {
  const step = run.events[event];
  const micros = run.origin + step.time;
  const clock = new Date(Math.floor(micros / 1e6) * 1e3).toISOString().slice(0, 19).replace("T", " ");
  return [
    `${nameOf(run, step.life)} ${step.text}`,
    `Lamport clock ${step.lamport}`,
    `Vector clock ${describeVector(run, event)}`,
    `Physical clock ${clock}.${String(micros % 1e6).padStart(6, "0")} UTC`,
  ];
}

/** @param {Run} run @param {Message} message @returns {string[]} */
function describeMessage(run, message) {
  const { from, to, step, inFlight } = message;
  if (step.ownVote) return describeEvent(run, from);
  const [sender, receiver] = parties(message).map((life) => nameOf(run, life));
  /** @param {number} event */
  const when = (event) => `at Lamport clock ${run.events[event].lamport}, vector ${describeVector(run, event)}`;
  const lines = [
    `${step.label} from ${sender} to ${receiver}${step.lock ? `, about ${step.lock}` : ""}`,
    from < 0 ? "Sent before what is shown" : `Sent ${when(from)}`,
    to < 0 ? "Not received in what is shown" : `Received ${when(to)}`,
  ];
  if (from >= 0 && to >= 0) lines.push(`Took ${((run.events[to].time - run.events[from].time) / 1e3).toFixed(3)} ms`);
  return [...lines, ...inFlight.map((at) => `In flight at the checkpoint at T=${at}`)];
}

/** @param {Bar} bar */
function captionOf(bar) {
  const { step, durable } = bar;
  if (!bar.holding) return step.kind === "await" ? shorten(step.label || "", 30) : "";
  const held = shorten(`${isShared(bar) ? "shares" : "holds"} ${step.lock}`, 30);
  if (!durable) return held;
  const left = bar.to >= 0 ? "" : durable.left ? `, ${durable.left} left at the end` : ", and never expires";
  return `${shorten(durable.owner || "--at-least", 24)} ${held}${durable.broken ? " (broken)" : ""}${left}`;
}

/**
 * What the overlap button says.
 * @param {Scene} scene @param {number} shown the one that the reader went to last, or -1
 */
function describeOverlap({ run, overlaps }, shown) {
  const { pair } = overlaps[Math.max(0, shown)];
  const holders = [...new Set(pair)]
    .map(({ durable, step }) => (durable && durable.owner) || nameOf(run, step.life)).join(" and ");
  if (shown < 0 || overlaps.length === 1) return `Show the overlap of ${holders}`;
  return `Overlap ${shown + 1} of ${overlaps.length}, of ${holders}: show the next`;
}
