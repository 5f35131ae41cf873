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
    from < 0 ? "Its sending is not in what was recorded" : `Sent ${when(from)}`,
    to < 0 ? "Not received in what is shown" : `Received ${when(to)}`,
  ];
  if (from >= 0 && to >= 0) lines.push(`Took ${((run.events[to].time - run.events[from].time) / 1e3).toFixed(3)} ms`);
  if (message.repeats) lines.push("This is no duplicate. A node that replied before it had joined replies again " +
    "afterwards, since only then does it know enough to count towards a majority.");
  return [...lines, ...inFlight.map((at) => `In flight at the checkpoint at T=${at}`)];
}

/** @param {Run} run @param {Bar} bar */
function captionOf(run, bar) {
  const { step, durable, awaited } = bar;
  if (step.kind === "await") return shorten(step.label || "", 30);
  if (awaited) {
    const names = awaited.map((life) => (life === step.life ? "its own client" : nameOf(run, life)));
    if (!names.length) return "";
    if (names.length > 3) return `waits for ${names.length} nodes`;
    return `waits for ${names.map((name) => shorten(name, 24)).join(", ")}`;
  }
  const before = step.early ? `, since ${((firstTime(run) - step.time) / 1e6).toFixed(1)} s before the start` : "";
  const held = shorten(`${isShared(bar) ? "shares" : "holds"} ${step.lock}`, 30) + (durable ? "" : before);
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

/**
 * Why the pair that the reader went to is a fault.
 * @param {Scene} scene @param {number} shown
 */
function explainOverlap({ run, overlaps }, shown) {
  const { label, pair } = overlaps[shown];
  const [one, other] = pair.map(({ durable, step }) => (durable && durable.owner) || nameOf(run, step.life));
  const { lock } = pair[0].step;
  if (pair[0] === pair[1]) return `${one} still held ${lock} after the group had dropped it.`;
  if (label !== "OVERLAP") return `${other} entered ${lock} after ${one}, and yet with no higher token.`;
  const why = `no chain of messages leads from the exit of either to the entry of the other`;
  const [exit, entry] = [run.events[pair[0].to], pair[1].step];
  return exit && exit.time <= entry.time
    ? `${one} left ${lock} before ${other} entered by the clocks, but only by luck: ${why}.`
    : `${one} and ${other} held ${lock} together: ${why}.`;
}
