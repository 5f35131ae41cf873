// Where things go along the axis, and where the arrows' labels find room.
"use strict";

/**
 * Positions are in the axis's own unit: pixels at normal zoom, or microseconds.
 * @typedef {object} Layout
 * @property {boolean} logical
 * @property {boolean[]} shown by event
 * @property {number[]} at by event
 * @property {Spread | null} spread on the physical axis, what was moved apart
 * @property {number[]} ends by life; Infinity while it lasts
 * @property {number} length
 * @property {{time: number, from: number, to: number}[]} bands the stretch of each Lamport time
 * @property {Map<Bar, {track: number, tracks: number}>} tracks
 */

const CRASH_ROOM = 60; // on the logical axis, between a node's last event and its cross

/**
 * The room that an event needs after the one before it.
 * @param {Step} step
 */
function roomFor(step) {
  if (step.kind === "exit") return 56;
  if (inBackground(step.verb) || step.kind === "add") return 11;
  if (step.kind === "send") return 17;
  if (step.kind === "receive" || step.ownVote) return 26;
  return step.label ? 44 : 17;
}

/**
 * A band for each Lamport time, as wide as the longest chain of events that share it. A cut has a band of its own,
 * so it is a straight line, which only messages in flight cross.
 * @param {Scene} scene @param {boolean[]} shown
 */
function logicalPositions({ run, lives, bars, cuts }, shown) {
  // In an older recording a node may have taken its state at some time below T, and have other events at T.
  const cutBands = new Map(cuts.map(({ at, events }) =>
    [at, [...events.values()].every((event) => run.events[event].lamport === at) ? at : at - 0.5]));
  // A client carries a hold to its next node, and that is no message either.
  const carried = new Map(bars.map((bar) => [bar.resumed, bar.from]));
  // Lamport time does not count a register's messages, so its changes keep the order in which they were checked.
  const grants = new Set(bars.filter((bar) => bar.durable).map((bar) => bar.from));
  /** @type {Map<string | undefined, number>} */ const lastChanges = new Map();
  /** @type {number[]} */ const band = [];
  /** @type {number[]} */ const offset = [];
  /** @type {Map<number, number>} */ const widths = new Map();
  let latest = -1;
  run.events.forEach((step, index) => {
    // A crash sends no message, so Lamport time alone could put the drop, or the restart, before it.
    const dropped = step.kind === "drop" && step.peer !== undefined ? lives[step.peer].last : -1;
    const restarted = lives[step.life].first === index && run.lives[step.life].ordinal > 1;
    const death = restarted ? latest : dropped < index ? dropped : -1;
    const change = step.hold || step.kind === "stored" || step.kind === "freed" ? lastChanges.get(step.lock) : -1;
    if (step.stored || grants.has(index)) lastChanges.set(step.lock, index);
    const unsent = [death, carried.get(index), change].map(Number);
    const before = [...step.after, ...unsent].filter((cause) => cause >= 0);
    const own = cutBands.get(Number(step.at)) || step.lamport;
    const time = Math.max(own, ...before.map((cause) => band[cause]));
    const taken = Math.max(0, ...before.filter((cause) => band[cause] === time).map((cause) => offset[cause]));
    band[index] = time;
    offset[index] = taken + (shown[index] ? roomFor(step) : 0) + (death < 0 ? 0 : CRASH_ROOM + 50);
    widths.set(time, Math.max(widths.get(time) || 0, offset[index]));
    if (latest < 0 || (time - band[latest] || offset[index] - offset[latest]) > 0) latest = index;
  });
  /** @type {Map<number, number>} */ const starts = new Map();
  const bands = [];
  let length = 0;
  for (const [time, width] of [...widths].sort((one, other) => one[0] - other[0])) {
    starts.set(time, length);
    if (width > 0) bands.push({ time, from: length, to: (length += width + 9) });
  }
  return { at: band.map((time, index) => (starts.get(time) || 0) + offset[index]), bands, length, spread: null };
}

/**
 * The time at which the physical axis begins.
 * @param {Run} run
 */
function firstTime({ events, attached = Infinity }) {
  const first = Math.min(attached, ...events.filter((step) => !step.early).map((step) => step.time));
  return first < Infinity ? first : 0;
}

/** @param {Scene} scene @param {boolean[]} shown @param {number} scale */
function physicalPositions(scene, shown, scale) {
  const { events } = scene.run;
  const start = firstTime(scene.run);
  const spread = new Spread(scene, shown, events.map((step) => Math.max(0, step.time - start)), scale);
  return { at: spread.at, bands: [], length: Math.max(1, ...spread.at), spread };
}

/**
 * Bars of one node that run at once are stacked.
 * @param {Scene} scene @param {Layout} layout
 */
function stackBars({ run, bars }, layout) {
  run.nodes.forEach((_, node) => {
    /** @type {number[]} */ let busyUntil = [];
    /** @type {{track: number, tracks: number}[]} */ let stack = [];
    for (const bar of bars) {
      if (run.lives[bar.step.life].node !== node || !layout.shown[bar.from]) continue;
      const from = layout.at[bar.from];
      if (busyUntil.every((end) => end <= from)) [busyUntil, stack] = [[], []];
      let track = busyUntil.indexOf(from); // a hold goes on from its own wait
      if (track < 0) track = busyUntil.findIndex((end) => end <= from);
      if (track < 0) track = busyUntil.length;
      busyUntil[track] = barEnd(bar, layout);
      const place = { track, tracks: 1 };
      layout.tracks.set(bar, place);
      stack.push(place);
      for (const each of stack) each.tracks = busyUntil.length;
    }
  });
}

/**
 * The physical axis has no place for an event from before its beginning.
 * @param {Step} step @param {Layout} layout
 */
function isOffAxis(step, layout) {
  return Boolean(step.early) && !layout.logical;
}

/** @param {Bar} bar @param {Layout} layout */
function barEnd(bar, layout) {
  const end = bar.to >= 0 ? layout.at[bar.to] : bar.durable ? Infinity : layout.ends[bar.step.life];
  if (bar.resumed >= 0) return Math.min(end, layout.at[bar.resumed]);
  return bar.withdrawn === undefined ? end : Math.min(end, Math.max(layout.at[bar.from], layout.at[bar.withdrawn]));
}

/**
 * @param {Scene} scene @param {boolean} logical @param {string} lock "" for all
 * @param {number} scale matters only on the physical axis, where Infinity moves nothing
 * @returns {Layout}
 */
function layOut(scene, logical, lock, scale) {
  const { run } = scene;
  const shown = run.events.map((step) => !lock || step.lock === lock || markOf(step) === "milestone");
  const { at, bands, length, spread } =
    logical ? logicalPositions(scene, shown) : physicalPositions(scene, shown, scale);
  const ends = scene.lives.map(({ last, crashed, ended, drop }, life) => {
    if (last < 0 || !(crashed || ended)) return Infinity;
    if (ended) return at[last];
    if (logical) return at[last] + CRASH_ROOM;
    const heard = at[last] + run.lives[life].heard - Math.max(run.events[last].time, firstTime(run));
    return Math.max(at[last], Math.min(heard, drop < 0 ? length : at[drop]));
  });
  const layout = { logical, shown, at, spread, ends, length, bands, tracks: new Map() };
  stackBars(scene, layout);
  return layout;
}

/** Remembers which parts of the drawing carry text. */
class Occupancy {
  constructor() {
    /** @type {Set<number>} */
    this.cells = new Set();
  }

  /**
   * Takes the room of a line of text, unless some of it is taken.
   * @param {number} x its middle @param {number} y @param {number} angle @param {number} length
   */
  claim(x, y, angle, length) {
    const size = 6;
    const wanted = [];
    for (let along = -length / 2; along <= length / 2; along += size / 1.5) {
      for (const across of [-4, 0, 4]) {
        const column = Math.floor((x + along * Math.cos(angle) - across * Math.sin(angle)) / size);
        const row = Math.floor((y + along * Math.sin(angle) + across * Math.cos(angle)) / size);
        const cell = column * 4096 + row;
        if (this.cells.has(cell)) return false;
        wanted.push(cell);
      }
    }
    for (const cell of wanted) this.cells.add(cell);
    return true;
  }
}

/**
 * Ticks at round times, about `apart` microseconds from each other.
 * @param {number} apart
 */
function tickStep(apart) {
  const power = 10 ** Math.floor(Math.log10(Math.max(apart, 1)));
  return power * ([1, 2, 5].find((factor) => factor * power >= apart) || 10);
}
