// From events to the things that a diagram shows: arrows, bars, crashes and cuts.
"use strict";

/**
 * One event, as html.cpp writes it. Causes come before their effects.
 * @typedef {object} Step
 * @property {string} kind
 * @property {number} life an index into Run.lives
 * @property {string} text
 * @property {number} lamport
 * @property {number} time microseconds since Run.origin
 * @property {number[]} vector life, count, life, count, ...
 * @property {number[]} after the events that it directly follows
 * @property {boolean} [early] from before the window, and kept because its bar reaches into it
 * @property {string} [lock]
 * @property {boolean} [shared]
 * @property {string} [id] the same for the events of one request, one await or one message
 * @property {string} [hold] on an event that begins a hold or resumes it; the same through its reclaims
 * @property {string} [about] the request that a message or a decision is about
 * @property {string} [verb] a message's kind
 * @property {string} [label]
 * @property {number} [peer] a life
 * @property {boolean} [deferred]
 * @property {boolean} [bye]
 *
 * @typedef {object} Run
 * @property {string} algorithm
 * @property {string} verdict
 * @property {string} totals
 * @property {string} window what was left out, if anything
 * @property {number} origin microseconds since 1970
 * @property {string[]} nodes
 * @property {string[]} roles of the nodes when the run ended; empty for a voter
 * @property {{node: number, ordinal: number, heard: number}[]} lives incarnations, and their last sign of life
 * @property {Step[]} events
 * @property {{label: string, enters: number[]}[]} alarms
 *
 * In what follows, a number names an event, and -1 one that the run does not have.
 * @typedef {{from: number, to: number, step: Step, deferral: number}} Message
 * @typedef {{from: number, to: number, holding: boolean, step: Step, overlap: boolean, resumed: number}} Bar
 *   `resumed` is where the hold goes on after a reclaim
 * @typedef {{first: number, last: number, crashed: boolean, ended: boolean, drop: number}} Life
 *
 * @typedef {object} Scene
 * @property {Run} run
 * @property {Message[]} messages
 * @property {Bar[]} bars
 * @property {Life[]} lives
 * @property {number[][]} cuts
 * @property {{label: string, pair: [Bar, Bar]}[]} overlaps a hold that outlived its lease is paired with itself
 */

/** @param {Step[]} events @returns {Message[]} */
function pairMessages(events) {
  /** @type {Map<string | undefined, Message>} */
  const messages = new Map();
  /** @type {Map<string, number>} */
  const deferrals = new Map();
  events.forEach((step, index) => {
    const request = `${step.life} ${step.about}`;
    if (step.kind === "decide" && step.deferred && !deferrals.has(request)) deferrals.set(request, index);
    if (step.kind !== "send" && step.kind !== "receive") return;
    const message = messages.get(step.id) || { from: -1, to: -1, step, deferral: -1 };
    messages.set(step.id, message);
    message[step.kind === "send" ? "from" : "to"] = index;
    const deferral = deferrals.get(request);
    if (step.kind === "send" && deferral !== undefined && (step.verb === "REPLY" || step.verb === "VOTE")) {
      message.deferral = deferral;
      deferrals.delete(request);
    }
  });
  return [...messages.values()];
}

/** @param {Step[]} events @returns {Bar[]} */
function findBars(events) {
  /** @type {Bar[]} */
  const bars = [];
  /** @type {Map<string | undefined, Bar>} */
  const open = new Map();
  /** @type {Map<string, Bar>} */
  const latestParts = new Map();
  events.forEach((step, index) => {
    const before = open.get(step.id);
    if (before && step.kind === "request" && !step.hold) return; // it was parked, or asks again
    if (before) before.to = index;
    open.delete(step.id);
    if (["park", "request", "await", "enter"].includes(step.kind)) {
      const bar = { from: index, to: -1, holding: Boolean(step.hold), step, overlap: false, resumed: -1 };
      bars.push(bar);
      open.set(step.id, bar);
      if (!step.hold) return;
      const part = latestParts.get(step.hold);
      if (part && step.kind === "enter") return; // a dead grantor's entry came late
      if (part) part.resumed = index;
      latestParts.set(step.hold, bar);
    }
  });
  // The client of a reclaim that came in time never waited.
  const reclaims = new Set(events.filter((step) => step.hold && step.kind === "request").map((step) => step.id));
  return bars.filter((bar) => bar.holding || !reclaims.has(bar.step.id));
}

/**
 * A life crashed if it never said that it ended, yet was dropped or replaced.
 * @param {Run} run
 */
function findLives(run) {
  /** @type {Life[]} */
  const lives = run.lives.map(() => ({ first: -1, last: -1, crashed: false, ended: false, drop: -1 }));
  run.events.forEach((step, index) => {
    const life = lives[step.life];
    if (life.first < 0) life.first = index;
    life.last = index;
    if (step.kind === "bye" || step.kind === "lapse") life.ended = true;
    if (step.kind !== "drop" || step.peer === undefined) return;
    if (step.bye) lives[step.peer].ended = true;
    else if (lives[step.peer].drop < 0) lives[step.peer].drop = index;
  });
  lives.forEach((life, index) => {
    const { node, ordinal } = run.lives[index];
    const replaced = run.lives.some((other) => other.node === node && other.ordinal > ordinal);
    life.crashed = !life.ended && (life.drop >= 0 || replaced);
  });
  return lives;
}

/** @param {Run} run @returns {Scene} */
function makeScene(run) {
  const bars = findBars(run.events);
  const barFrom = new Map(bars.map((bar) => [bar.from, bar]));
  /** @type {Scene["overlaps"]} */
  const overlaps = [];
  for (const { label, enters } of run.alarms) {
    const [one, other] = enters.map((enter) => barFrom.get(enter));
    if (!one || !other) continue;
    one.overlap = other.overlap = true;
    overlaps.push({ label, pair: [one, other] });
  }
  /** @type {Map<string | undefined, number[]>} */
  const cuts = new Map();
  run.events.forEach((step, index) => {
    if (step.kind === "checkpoint") cuts.set(step.label, [...(cuts.get(step.label) || []), index]);
  });
  const messages = pairMessages(run.events);
  return { run, messages, bars, lives: findLives(run), cuts: [...cuts.values()], overlaps };
}

/**
 * How each event stands to the chosen one under happened-before: "past", "future", "selected", or "" for
 * a concurrent one.
 * @param {Step[]} events @param {number} chosen @returns {string[]}
 */
function relate(events, chosen) {
  const relation = events.map(() => "");
  if (chosen < 0) return relation;
  relation[chosen] = "selected";
  for (let index = chosen; index >= 0; index--) {
    if (relation[index]) for (const cause of events[index].after) relation[cause] = "past";
  }
  for (let index = chosen + 1; index < events.length; index++) {
    if (events[index].after.some((cause) => cause >= chosen && relation[cause])) relation[index] = "future";
  }
  return relation;
}
