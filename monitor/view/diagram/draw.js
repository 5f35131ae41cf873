// Draws a stretch of the scene as SVG.
"use strict";

/**
 * @typedef {object} View
 * @property {number} left the position at the left edge
 * @property {number} scale pixels for each unit of position
 * @property {number} width in pixels, with the names
 * @property {number} height what there is room for; many nodes need more
 * @property {number} overlap the one that the reader went to last
 * @typedef {[number, number]} Point
 */

const NARROWEST_GAP = 52; // between two nodes' lines

class Drawing {
  /** @param {Scene} scene @param {Layout} layout @param {View} view @param {string[]} relation */
  constructor(scene, layout, view, relation) {
    this.scene = scene;
    this.run = scene.run;
    this.layout = layout;
    this.view = view;
    this.relation = relation;
    const gaps = this.run.nodes.length - 1;
    const roomy = view.height - 124 >= gaps * 90;
    const [top, bottom] = roomy ? [76, 48] : [54, 34];
    const gap = (view.height - top - bottom) / Math.max(1, gaps);
    this.top = top;
    this.gap = gap < NARROWEST_GAP ? 72 : Math.min(260, gap); // if it must scroll, it may as well be legible
    this.height = top + bottom + this.gap * Math.max(0, gaps);
    this.margin = namesWidth(this.run, view.width);
    this.width = view.width - this.margin;
    this.text = new Occupancy();

    this.svg = shape(null, "svg", {
      width: view.width, height: this.height, viewBox: `0 0 ${view.width} ${this.height}`,
    });
    definePatterns(this.svg);
    this.plot = shape(this.svg, "svg", { x: this.margin, width: this.width, height: this.height });
    this.drawAxis();
    this.drawCones();
    this.drawLives();
    this.drawOverlaps();
    this.words = shape(null, "g", {}); // added last, so that no line crosses out a word
    this.drawReclaims();
    this.drawCuts();
    this.drawBars();
    this.drawCrashes();
    this.drawPiles();
    this.drawNotes();
    this.drawStamps();
    drawMessages(this);
    this.drawEvents();
    this.plot.appendChild(this.words);
  }

  /** @param {number} position */
  x(position) {
    return (position - this.view.left) * this.view.scale;
  }

  /**
   * As x, but never far outside, where browsers draw slowly or not at all.
   * @param {number} position
   */
  near(position) {
    return Math.max(-200, Math.min(this.width + 200, this.x(this.layout.length) + 50, this.x(position)));
  }

  /** @param {number} node */
  lane(node) {
    return this.top + this.gap * node;
  }

  /** @param {number} life */
  y(life) {
    return this.lane(this.run.lives[life].node);
  }

  /** @param {number} event @returns {Point} */
  point(event) {
    return [this.x(this.layout.at[event]), this.y(this.run.events[event].life)];
  }

  /** @param {number} one @param {number} other in pixels */
  inView(one, other = one) {
    return Math.max(one, other) > -60 && Math.min(one, other) < this.width + 60;
  }

  /**
   * The part of a line that is in or near the view.
   * @param {Point} from @param {Point} to
   */
  clip(from, to) {
    const slope = (to[1] - from[1]) / (to[0] - from[0]);
    return [from, to].map(([x, y]) => {
      const near = Math.max(-600, Math.min(this.width + 600, x));
      return /** @type {Point} */ ([near, near === x ? y : y + slope * (near - x)]);
    });
  }

  /**
   * Writes at the first height that has room.
   * @param {string} style @param {string} text @param {number} middle @param {number[]} heights
   */
  write(style, text, middle, heights) {
    if (middle < 0 || middle > this.width) return;
    const length = 7.5 * text.length + 6;
    const x = Math.max(length / 2, Math.min(this.width - length / 2, middle)); // or the edge would cut it
    const inside = heights.filter((height) => height > 22 && height < this.height - 6);
    const y = inside.find((height) => this.text.claim(x, height, 0, length));
    if (y === undefined) return;
    shape(shape(this.words, "g", { class: style }), "text", { class: "label", x, y: y + 4 }, text);
  }

  drawAxis() {
    const { layout, view } = this;
    const names = shape(this.svg, "g", { class: "axis" });
    const right = this.margin - 10;
    shape(names, "text", { x: right, y: 16, "text-anchor": "end" }, layout.logical ? "Lamport" : "seconds");
    fitNames(this.run.nodes, view.width).forEach((name, node) => {
      shape(this.svg, "text", { class: "node-name", x: right, y: this.lane(node) + 5 }, name);
      const role = this.run.roles[node];
      if (role) shape(names, "text", { x: right, y: this.lane(node) + 22, "text-anchor": "end" }, role);
    });
    const [axis, numbers] = [shape(this.plot, "g", { class: "axis" }), shape(this.plot, "g", { class: "axis" })];
    /** @param {number} x @param {string} text */
    const tick = (x, text) => {
      const length = 7 * text.length + 4;
      if (x < length / 2 || x > this.width - length / 2 || !this.text.claim(x, 12, 0, length)) return;
      shape(numbers, "text", { x, y: 16, "text-anchor": "middle" }, text);
    };
    layout.bands.forEach(({ time, from, to }, index) => {
      const [x, end] = [this.near(from), this.near(to)];
      if (!this.inView(x, end)) return;
      if (index % 2 && view.scale > 0.15) shape(axis, "rect", { x, y: 0, width: end - x, height: this.height });
      if (Number.isInteger(time)) tick((x + end) / 2, String(time));
    });
    if (!layout.spread) return;
    for (const [x, end] of layout.spread.stretches.map((stretch) => stretch.map((at) => this.near(at)))) {
      if (!this.inView(x, end)) continue;
      shape(axis, "rect", { class: "spread", x, y: 22, width: end - x, height: this.height - 22 });
    }
    const step = tickStep(100 / view.scale);
    const digits = Math.max(0, 6 - Math.floor(Math.log10(step)));
    for (let time = Math.max(0, Math.ceil(view.left / step) * step); this.x(time) < this.width; time += step) {
      shape(axis, "line", { x1: this.x(time), x2: this.x(time), y1: 22, y2: this.height });
      tick(this.x(time), (time / 1e6).toFixed(digits));
    }
  }

  /** The past is a prefix of each life, and the future a suffix. */
  drawCones() {
    for (const side of ["past", "future"]) {
      /** @type {Map<number, [number, number]>} */
      const spans = new Map();
      this.run.events.forEach((step, index) => {
        if (this.relation[index] !== side && this.relation[index] !== "selected") return;
        const at = this.layout.at[index];
        spans.set(step.life, [(spans.get(step.life) || [at])[0], at]);
      });
      for (const [life, [from, to]] of spans) {
        const [x, y] = [this.near(from), this.y(life) - 20];
        shape(this.plot, "rect", { class: `cone ${side}`, x, y, width: Math.max(2, this.near(to) - x), height: 40 });
      }
    }
  }

  drawLives() {
    this.run.nodes.forEach((_, node) => {
      const spans = this.scene.lives.flatMap(({ first }, life) => {
        if (first < 0 || this.run.lives[life].node !== node) return [];
        const born = this.run.events[first].kind === "start" || this.run.lives[life].ordinal > 1;
        return [{ x1: this.near(born ? this.layout.at[first] : -Infinity), x2: this.near(this.layout.ends[life]) }];
      });
      const [across, height] = [{ x1: 0, x2: this.width }, { y1: this.lane(node), y2: this.lane(node) }];
      if (!spans.length) spans.push(across); // it did nothing in what is shown
      const throughout = spans.some(({ x1, x2 }) => x1 <= 0 && x2 >= this.width);
      if (!throughout) shape(this.plot, "line", { class: "absent", ...across, ...height });
      for (const span of spans) shape(this.plot, "line", { class: "life", ...span, ...height });
    });
  }

  /** Joins the parts of a hold, whose client stayed inside. */
  drawReclaims() {
    for (const bar of this.layout.tracks.keys()) {
      if (bar.resumed < 0) continue;
      const to = this.point(bar.resumed);
      const from = /** @type {Point} */ ([this.x(barEnd(bar, this.layout)), this.y(bar.step.life)]);
      if (!this.inView(from[0], to[0])) continue;
      const [[x1, y1], [x2, y2]] = this.clip(from, to);
      shape(this.plot, "line", { class: "reclaim", x1, y1, x2, y2, "data-event": bar.resumed });
    }
  }

  drawBars() {
    // Holds first, so that their labels get the room.
    const bars = [...this.layout.tracks].sort(([one], [other]) => Number(other.holding) - Number(one.holding));
    const chosen = this.scene.overlaps[this.view.overlap];
    for (const [bar, { track, tracks }] of bars) {
      const { step } = bar;
      if (bar.to >= 0 && isOffAxis(this.run.events[bar.to], this.layout)) continue;
      const start = isOffAxis(step, this.layout) ? -Infinity : this.layout.at[bar.from];
      const [x, end] = [this.near(start), this.near(barEnd(bar, this.layout))];
      if (!this.inView(x, end)) continue;
      const style = `bar ${bar.holding ? "holding" : "waiting"}${bar.overlap ? " overlap" : ""}`;
      const thickness = Math.min(bar.holding ? 22 : 14, 36 / tracks);
      const pitch = Math.min(22, 36 / tracks);
      const y = this.y(step.life) + pitch * (track - (tracks - 1) / 2) - thickness / 2;
      const kinds = `${isShared(bar) ? " shared" : ""}${bar.durable ? " durable" : ""}`;
      const aside = bar.overlap && chosen && !chosen.pair.includes(bar) ? " aside" : "";
      const group = shape(this.plot, "g", { class: style + kinds + aside, "data-event": bar.from });
      shape(group, "rect", { x, y, width: Math.max(2, end - x), height: thickness, rx: 2 });
      const text = captionOf(this.run, bar);
      const [from, to] = [Math.max(0, x), Math.min(this.width, end)];
      if (!text || to - from < (bar.awaited ? 5 * text.length : 16)) continue;
      const lane = this.y(step.life);
      this.write(style.replace("bar", "caption"), text, (from + to) / 2, [lane - 24, lane + 25]);
    }
  }

  drawOverlaps() {
    for (const [index, { label, pair }] of this.scene.overlaps.entries()) {
      if (!this.layout.shown[pair[0].from]) continue;
      const [one, other] = pair.map((bar) => ({
        from: this.near(this.layout.at[bar.from]), to: this.near(barEnd(bar, this.layout)), y: this.y(bar.step.life),
      }));
      if (!this.inView(Math.min(one.from, other.from), Math.max(one.to, other.to))) continue;
      // Without an algorithm nearly all holds are concurrent, and joining every pair would hide them.
      const sideBySide = one.from < other.to && other.from < one.to;
      if ((!sideBySide || this.view.overlap >= 0) && index !== Math.max(0, this.view.overlap)) continue;
      const group = shape(this.plot, "g", { class: "clash" });
      const corners = [one.from, one.y, one.to, one.y, other.to, other.y, other.from, other.y];
      shape(group, "polygon", { points: corners.join(" ") });
      const [x, y] = [(one.from + one.to + other.from + other.to) / 4, (one.y + other.y) / 2];
      const between = Math.round(Math.abs(one.y - other.y) / this.gap) % 2 ? y : y - this.gap / 2;
      if (!this.text.claim(x, between, 0, 13 * label.length)) continue;
      shape(group, "text", { class: "label", x, y: between + 5 }, label);
    }
  }

  drawCuts() {
    for (const { at, events } of this.scene.cuts) {
      const points = [...events.values()].map((event) => this.point(event)).sort((one, other) => one[1] - other[1]);
      const xs = points.map(([x]) => x);
      if (!this.inView(Math.min(...xs), Math.max(...xs))) continue;
      const [top, bottom] = [points[0], points[points.length - 1]];
      // In physical time, a line from node to node would also cross arrows that were not in flight.
      const lines = this.layout.logical ? [[[top[0], top[1] - 24], ...points, [bottom[0], bottom[1] + 24]]]
        : points.filter(([x]) => this.inView(x)).map(([x, y]) => [[x, y - 22], [x, y + 22]]);
      const group = shape(this.plot, "g", { class: "cut", "data-at": at });
      for (const line of lines) shape(group, "polyline", { points: line.join(" ") });
      const flying = this.scene.messages.filter(({ inFlight }) => inFlight.includes(at)).length;
      const heights = [Math.max(30, top[1] - 43), bottom[1] + 27];
      this.write("cut", `checkpoint at T=${at}: ${flying} in flight`, top[0], heights);
    }
  }

  drawCrashes() {
    this.scene.lives.forEach(({ crashed, last, drop }, life) => {
      if (!crashed || last < 0) return;
      const [x, y] = [this.x(this.layout.ends[life]), this.y(life)];
      if (drop >= 0 && this.inView(x, this.point(drop)[0])) {
        const [[x1, y1], [x2, y2]] = this.clip([x, y], this.point(drop));
        shape(this.plot, "line", { class: "expiry", x1, y1, x2, y2 });
      }
      if (!this.inView(x)) return;
      const group = shape(this.plot, "g", { class: "crash" });
      shape(group, "path", { d: `M${x + 2} ${y - 10}l20 20m0-20-20 20` });
      this.write("crashed", "crashes", x + 12, [y + 25, y - 24, y + 39]);
    });
  }

  drawNotes() {
    this.run.events.forEach((step, index) => {
      if (!step.label || step.verb || step.kind === "await" || !this.shows(index)) return;
      const [x, y] = this.point(index);
      this.write("note", shorten(step.label, step.kind === "decide" ? 70 : 36), x, [y - 24, y + 25, y - 38, y + 39]);
    });
  }

  /** Stamps decide who goes first, and the arrows do not show them: each REQUEST has a later timestamp. */
  drawStamps() {
    this.run.events.forEach((step, index) => {
      if (step.kind !== "request" || step.hold || !this.shows(index)) return;
      const [x, y] = this.point(index);
      this.write("stamp", `t=${step.lamport}`, x, [y - 19, y + 20]);
    });
  }

  /** @param {number} event */
  shows(event) {
    return this.layout.shown[event] && !isOffAxis(this.run.events[event], this.layout) &&
      this.inView(this.point(event)[0]);
  }

  /** Says how many events there are where the physical axis has no room to part them. */
  drawPiles() {
    const { spread } = this.layout;
    for (const pile of spread ? spread.piles() : []) {
      const [[from, y], [to]] = [this.point(pile[0]), this.point(pile[pile.length - 1])];
      this.write("pile", `×${pile.length}`, (from + to) / 2, [y + 22]);
    }
  }

  drawEvents() {
    const { spread } = this.layout;
    const layer = shape(this.plot, "g", {});
    this.run.events.forEach((step, index) => {
      if (!this.shows(index)) return;
      const [x, y] = this.point(index);
      const size = Math.max(0.45, Math.min(1, spread ? spread.size(index) : this.view.scale * 1.5));
      const mark = markOf(step);
      shape(layer, "path", {
        class: `event ${mark} ${this.relation[index]}`, d: `M0 0${MARKS[mark].path}`, "data-event": index,
        transform: `translate(${x} ${y}) scale(${size * (inBackground(step.verb) ? 0.75 : 1)})`,
      });
      if (this.relation[index] === "selected") shape(this.words, "circle", { class: "ring", cx: x, cy: y, r: 12 });
    });
  }
}
