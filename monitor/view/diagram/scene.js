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
 * @property {number} [seal] of a request that its client can withdraw, and of that withdrawal
 * @property {string} [about] the request that a message or a decision is about
 * @property {string} [verb] a message's kind
 * @property {number} [timestamp] a message's
 * @property {number} [at] a checkpoint's logical time
 * @property {string} [label]
 * @property {number} [peer] a life
 * @property {boolean} [deferred]
 * @property {boolean} [ownVote] a node votes for its own request, which takes no message
 * @property {boolean} [bye]
 * @property {Durable[]} [stored] the lock's durable holds, on the first copy of a higher ballot
 *
 * @typedef {{hold: string, owner: string, shared: boolean, broken: boolean, left: string}} Durable
 *   `owner` is empty for --at-least; `left` is its time at the end of the run, or empty if it never expires
 *
 * @typedef {object} Run
 * @property {string} algorithm
 * @property {string} verdict
 * @property {string} totals
 * @property {string} window what was left out, if anything
 * @property {number} origin microseconds since 1970
 * @property {number} [attached] when the monitor found requests that were open already
 * @property {string[]} nodes
 * @property {string[]} roles of the nodes when the run ended; empty for a voter
 * @property {{node: number, ordinal: number, heard: number}[]} lives incarnations, and their last sign of life
 * @property {Step[]} events
 * @property {{label: string, enters: (number | string)[]}[]} alarms a durable hold is named by its `hold`
 *
 * In what follows, a number names an event, and -1 one that the run does not have.
 * @typedef {{from: number, to: number, step: Step, deferral: number, inFlight: number[], repeats?: boolean}} Message
 *   `inFlight` has the times of the checkpoints that found it so; an own vote is a message from an event to itself
 * @typedef {{at: number, events: Map<number, number>}} Cut where each life took its state
 * @typedef {{from: number, to: number, holding: boolean, step: Step, overlap: boolean, resumed: number,
 *   durable?: Durable, awaited?: number[], withdrawn?: number}} Bar
 *   `resumed` is where the hold goes on after a reclaim; `awaited` has the lives that kept a request waiting;
 *   `withdrawn` is where another node first heard that the client had withdrawn it
 * @typedef {{first: number, last: number, crashed: boolean, ended: boolean, drop: number}} Life
 *
 * @typedef {object} Scene
 * @property {Run} run
 * @property {Message[]} messages
 * @property {Bar[]} bars
 * @property {Life[]} lives
 * @property {Cut[]} cuts
 * @property {{label: string, pair: [Bar, Bar]}[]} overlaps a hold that outlived its lease is paired with itself
 */

/** @param {Step[]} events @returns {Message[]} */
function pairMessages(events) {
  /** @type {Map<string, Message>} */
  const messages = new Map();
  /** @type {Map<string, number>} */
  const deferrals = new Map();
  events.forEach((step, index) => {
    const request = `${step.life} ${step.about}`;
    if (step.kind === "decide" && step.deferred && !deferrals.has(request)) deferrals.set(request, index);
    if (!step.verb && !step.ownVote) return;
    const id = step.id || `vote ${index}`;
    const message = messages.get(id) || { from: -1, to: -1, step, deferral: -1, inFlight: [] };
    messages.set(id, message);
    if (step.kind !== "receive") message.from = index;
    if (step.kind !== "send") message.to = index;
    const deferral = deferrals.get(request);
    const answers = step.ownVote || (step.kind === "send" && (step.verb === "REPLY" || step.verb === "VOTE"));
    if (answers && deferral !== undefined) {
      message.deferral = deferral;
      deferrals.delete(request);
    }
  });
  return [...messages.values()];
}

/**
 * A node that has replied before it joined replies again afterwards, since only then does its REPLY count towards a
 * majority.
 * @param {Step[]} events @param {Message[]} messages
 */
function markRepeats(events, messages) {
  const joins = new Map(events.flatMap((step, index) => (step.kind === "join" ? [[step.life, index]] : [])));
  /** @type {Set<string>} */
  const beforeJoining = new Set();
  for (const message of messages) {
    const { from, step } = message;
    if (from < 0 || step.verb !== "REPLY") continue;
    const reply = `${step.life} ${step.about}`;
    if (from < (joins.get(step.life) || 0)) beforeJoining.add(reply);
    else if (beforeJoining.delete(reply)) message.repeats = message.deferral < 0;
    if (message.repeats) message.step = { ...step, label: `${step.label}, now joined` };
  }
}

/**
 * A request waits for those who deferred it or never answered. Under Lamport's algorithm nobody defers, so it waits
 * for those who held the lock meanwhile.
 * @param {Step[]} events @param {Bar[]} bars
 */
function findAwaited(events, bars) {
  for (const bar of bars) {
    const { life, lock, id, kind } = bar.step;
    if (bar.holding || kind === "await") continue;
    const end = bar.to < 0 ? events.length : bar.to;
    const [unanswered, awaited] = [new Set(), new Set()];
    let about = "";
    for (const step of events.slice(bar.from, end)) {
      if (step.lock !== lock) continue;
      if (step.kind === "request" && step.id === id) about = `${life} ${step.lamport} ${lock}`;
      // A decision with a label is about a silent node, which has not answered.
      if (step.deferred && step.about === about && !step.label) awaited.add(step.life);
      if (step.life === life && step.kind === "send" && step.verb === "REQUEST") unanswered.add(step.peer);
      if (step.life === life && step.kind === "receive" && family(step.verb) === "grant") unanswered.delete(step.peer);
    }
    const inTheWay = bars.filter((other) =>
      other.holding && other.step.lock === lock && other.from < end && (other.to < 0 || other.to > bar.from) &&
      !(isShared(other) && isShared(bar)) && (other.to >= 0 || bar.to < 0));
    const direct = [...new Set([...awaited, ...unanswered])];
    bar.awaited = direct.length ? direct : [...new Set(inTheWay.map((other) => other.step.life))];
  }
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
  /** @type {Map<number | undefined, number>} */
  const withdrawals = new Map();
  events.forEach((step, index) => {
    if (step.kind === "aside" && !withdrawals.has(step.seal)) withdrawals.set(step.seal, index);
  });
  for (const bar of bars) bar.withdrawn = withdrawals.get(bar.step.seal);
  // The client of a reclaim that came in time never waited.
  const reclaims = new Set(events.filter((step) => step.hold && step.kind === "request").map((step) => step.id));
  return bars.filter((bar) => bar.holding || !reclaims.has(bar.step.id));
}

/**
 * A durable hold is drawn from its entry, or else from the first copy that has it, until it leaves the register.
 * @param {Step[]} events @param {Bar[]} bars
 */
function addDurableBars(events, bars) {
  const entries = new Map(bars.filter((bar) => bar.step.kind === "enter").map((bar) => [bar.step.hold, bar]));
  /** @type {Map<string, Bar>} */
  const known = new Map();
  /** @type {Map<string | undefined, Bar[]>} */
  const open = new Map();
  events.forEach((step, index) => {
    if (!step.stored) return;
    for (const bar of open.get(step.lock) || []) bar.to = index;
    open.set(step.lock, step.stored.map((durable) => {
      const entry = entries.get(durable.hold);
      let bar = known.get(durable.hold) || (durable.owner ? entry : undefined); // a job keeps its own bar
      if (!bar) {
        const from = entry ? entry.from : index;
        bar = { from, to: -1, holding: true, step: events[from], overlap: false, resumed: -1 };
        bars.push(bar);
      }
      known.set(durable.hold, bar);
      return Object.assign(bar, { to: -1, durable });
    }));
  });
  bars.sort((one, other) => one.from - other.from);
}

/** @param {Bar} bar */
function isShared({ step, durable }) {
  return (durable || step).shared;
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
    if (["bye", "lapse", "handover"].includes(step.kind)) life.ended = true;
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

/** @param {Message} message @returns {[number, number]} the lives that send and receive it */
function parties({ step }) {
  const peer = step.peer === undefined ? step.life : step.peer;
  return step.kind === "receive" ? [peer, step.life] : [step.life, peer];
}

/**
 * Also notes which messages were in flight: sent before the sender took its state, and not received when the
 * receiver took its own.
 * @param {Step[]} events @param {Message[]} messages @returns {Cut[]}
 */
function findCuts(events, messages) {
  /** @type {Map<number, Cut>} */
  const cuts = new Map();
  events.forEach(({ at, life }, index) => {
    if (at === undefined) return;
    const cut = cuts.get(at) || { at, events: new Map() };
    cuts.set(at, cut);
    cut.events.set(life, index);
  });
  for (const cut of cuts.values()) {
    for (const message of messages) {
      const [sender, receiver] = parties(message).map((life) => cut.events.get(life));
      if (sender === undefined || receiver === undefined) continue;
      const sent = message.from >= 0 ? message.from < sender : Number(message.step.timestamp) < cut.at;
      if (sent && (message.to < 0 || message.to > receiver)) message.inFlight.push(cut.at);
    }
  }
  return [...cuts.values()];
}

/** @param {Run} run @returns {Scene} */
function makeScene(run) {
  const bars = findBars(run.events);
  /** @type {Map<number | string, Bar>} */
  const barFrom = new Map(bars.map((bar) => [bar.from, bar]));
  addDurableBars(run.events, bars);
  for (const bar of bars) if (bar.durable) barFrom.set(bar.durable.hold, bar);
  /** @type {Scene["overlaps"]} */
  const overlaps = [];
  for (const { label, enters } of run.alarms) {
    const [one, other] = enters.map((enter) => barFrom.get(enter));
    if (!one || !other) continue;
    one.overlap = other.overlap = true;
    overlaps.push({ label, pair: [one, other] });
  }
  const messages = pairMessages(run.events);
  markRepeats(run.events, messages);
  findAwaited(run.events, bars);
  return { run, messages, bars, lives: findLives(run), cuts: findCuts(run.events, messages), overlaps };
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

/**
 * An event's vector clock, by life. A node keeps entries only for the peers in its view, so the rest come from the
 * event's past.
 * @param {Run} run @param {number} event
 */
function fullVector({ events, lives }, event) {
  const counts = lives.map(() => 0);
  relate(events, event).forEach((relation, index) => {
    if (!relation || relation === "future") return;
    const { vector } = events[index];
    for (let at = 0; at < vector.length; at += 2) counts[vector[at]] = Math.max(counts[vector[at]], vector[at + 1]);
  });
  return counts;
}
