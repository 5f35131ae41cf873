// Moves apart the events that would hide each other on the physical axis. No zoom could do that alone, as all that a
// node does in one step has the same time.
"use strict";

const SPREAD_GAPS = [14, 11, 8, 5]; // pixels from an event to the next; a burst gets the first that fits
const FARTHEST_SPREAD = 320; // pixels from an event's true place
const GREATEST_SHARE = 1 / 3;

class Spread {
  /** @param {Scene} scene @param {boolean[]} shown @param {number[]} exact by event @param {number} scale */
  constructor({ run, bars }, shown, exact, scale) {
    this.run = run;
    this.exits = new Map(bars.filter((bar) => bar.holding && bar.to >= 0).map((bar) => [bar.from, bar.to]));
    this.shown = shown;
    this.exact = exact;
    this.scale = scale;
    this.at = [...exact];
    this.gaps = exact.map(() => 0);
    /** @type {[number, number][]} where events are not at their true places */
    this.stretches = [];
    this.order = [...exact.keys()].sort((one, other) => exact[one] - exact[other]);
    const last = Math.max(0, ...exact);
    this.longest = 1.05 * last + 30; // at any scale
    if (scale < Infinity) this.part(this.order, Infinity, SPREAD_GAPS);
  }

  /** @param {number} event */
  node(event) {
    return this.run.lives[this.run.events[event].life].node;
  }

  /**
   * Moves each event right until it is clear of its causes. A burst is events that push each other.
   * @param {number[]} events in order of time @param {number} end where the next ones begin @param {number[]} gaps
   */
  part(events, end, [gap, ...narrower]) {
    const { at, exact } = this;
    for (const event of events) [at[event], this.gaps[event]] = [exact[event], gap || 0];
    if (!gap) return;
    const apart = gap / this.scale;
    /** @type {Map<number, number>} */
    const latest = new Map();
    let [first, reach] = [0, -Infinity];
    events.forEach((event, index) => {
      const causes = this.run.events[event].after.map((cause) => at[cause]);
      const previous = latest.get(this.node(event));
      if (previous !== undefined) causes.push(at[previous]);
      at[event] = Math.max(exact[event], Math.max(...causes) + (this.shown[event] ? apart : 0));
      latest.set(this.node(event), event);
      reach = Math.max(reach, at[event]);

      const last = index + 1 === events.length;
      const next = last ? end : exact[events[index + 1]];
      if (!last && next < reach + apart) return;
      const burst = events.slice(first, index + 1);
      if (!this.fair(burst, next)) this.part(burst, next, narrower);
      else if (burst.some((each) => at[each] > exact[each])) this.stretches.push([exact[burst[0]], reach]);
      [first, reach] = [index + 1, -Infinity];
    });
  }

  /**
   * Whether the picture keeps its proportions: a burst takes little of the time up to the next, or of a hold.
   * @param {number[]} burst @param {number} next
   */
  fair(burst, next) {
    const { at, exact, scale } = this;
    const pause = Math.max(50, next - exact[burst[0]]); // or even the closest zoom could leave a pile
    const farthest = Math.min(FARTHEST_SPREAD / scale, GREATEST_SHARE * pause);
    return burst.every((event) => {
      const exit = this.exits.get(event);
      if (exit !== undefined && at[exit] - at[event] < (1 - GREATEST_SHARE) * (exact[exit] - exact[event])) {
        return false;
      }
      return at[event] - exact[event] <= farthest && at[event] <= Math.min(next, this.longest);
    });
  }

  /** @param {number} event @returns {number} the share of its full size at which a mark clears the next */
  size(event) {
    return this.gaps[event] ? this.gaps[event] / SPREAD_GAPS[0] : 1;
  }

  /** @returns {number[][]} runs of one node's events that still hide each other */
  piles() {
    /** @type {number[][]} */
    const piles = [];
    /** @type {Map<number, number[]>} */
    const open = new Map();
    for (const event of this.order.filter((each) => this.shown[each] && !this.gaps[each])) {
      const pile = open.get(this.node(event));
      if (pile && (this.at[event] - this.at[pile[pile.length - 1]]) * this.scale < 5) {
        pile.push(event);
      } else {
        piles.push([event]);
        open.set(this.node(event), piles[piles.length - 1]);
      }
    }
    return piles.filter((pile) => pile.length > 1);
  }
}
