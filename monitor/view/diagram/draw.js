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

class Drawing {
  /** @param {Scene} scene @param {Layout} layout @param {View} view @param {string[]} relation */
  constructor(scene, layout, view, relation) {
    this.scene = scene;
    this.run = scene.run;
    this.layout = layout;
    this.view = view;
    this.relation = relation;
    const nodes = this.run.nodes.length;
    this.gap = Math.max(72, Math.min(260, (view.height - 124) / Math.max(1, nodes - 1)));
    this.height = 124 + this.gap * Math.max(0, nodes - 1);
    this.width = view.width - namesWidth(this.run);
    this.text = new Occupancy();

    this.svg = shape(null, "svg", {
      width: view.width, height: this.height, viewBox: `0 0 ${view.width} ${this.height}`,
    });
    definePatterns(this.svg);
    this.plot = shape(this.svg, "svg", { x: namesWidth(this.run), width: this.width, height: this.height });
    this.drawAxis();
    this.drawCones();
    this.drawLives();
    this.drawOverlaps();
    this.words = shape(null, "g", {}); // added last, so that no line crosses out a word
    this.drawReclaims();
    this.drawBars();
    this.drawCuts();
    this.drawCrashes();
    this.drawNotes();
    this.drawMessages();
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

  /** @param {number} life */
  y(life) {
    return 76 + this.gap * this.run.lives[life].node;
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
    const y = heights.find((height) => this.text.claim(x, height, 0, length));
    if (y === undefined) return;
    shape(shape(this.words, "g", { class: style }), "text", { class: "label", x, y: y + 4 }, text);
  }

  drawAxis() {
    const { layout, view } = this;
    const names = shape(this.svg, "g", { class: "axis" });
    const right = namesWidth(this.run) - 12;
    shape(names, "text", { x: right, y: 16, "text-anchor": "end" }, layout.logical ? "Lamport" : "seconds");
    this.run.nodes.forEach((name, node) => {
      shape(this.svg, "text", { class: "node-name", x: right, y: 81 + this.gap * node }, shorten(name, 22));
      const role = this.run.roles[node];
      if (role) shape(names, "text", { x: right, y: 98 + this.gap * node, "text-anchor": "end" }, role);
    });
    const axis = shape(this.plot, "g", { class: "axis" });
    /** @param {number} x @param {string} text */
    const tick = (x, text) => {
      if (!this.text.claim(x, 12, 0, 8 * text.length + 10)) return;
      shape(axis, "text", { x, y: 16, "text-anchor": "middle" }, text);
    };
    layout.bands.forEach(({ time, from, to }, index) => {
      const [x, end] = [this.near(from), this.near(to)];
      if (!this.inView(x, end)) return;
      if (index % 2 && view.scale > 0.15) shape(axis, "rect", { x, y: 0, width: end - x, height: this.height });
      tick((x + end) / 2, String(time));
    });
    if (layout.logical) return;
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
      const y = 76 + this.gap * node;
      const silent = !this.run.lives.some((life, index) => life.node === node && this.scene.lives[index].first >= 0);
      shape(this.plot, "line", { class: silent ? "life" : "absent", x1: 0, x2: this.width, y1: y, y2: y });
    });
    this.scene.lives.forEach(({ first }, life) => {
      if (first < 0) return;
      const born = this.run.events[first].kind === "start" || this.run.lives[life].ordinal > 1;
      const [x1, x2] = [this.near(born ? this.layout.at[first] : -Infinity), this.near(this.layout.ends[life])];
      shape(this.plot, "line", { class: "life", x1, x2, y1: this.y(life), y2: this.y(life) });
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
    for (const [bar, { track, tracks }] of bars) {
      const [x, end] = [this.near(this.layout.at[bar.from]), this.near(barEnd(bar, this.layout))];
      if (!this.inView(x, end)) continue;
      const { step } = bar;
      const style = `bar ${bar.holding ? "holding" : "waiting"}${bar.overlap ? " overlap" : ""}`;
      const thickness = Math.min(bar.holding ? 22 : 14, 36 / tracks);
      const pitch = Math.min(22, 36 / tracks);
      const y = this.y(step.life) + pitch * (track - (tracks - 1) / 2) - thickness / 2;
      const group = shape(this.plot, "g", { class: style + (step.shared ? " shared" : ""), "data-event": bar.from });
      shape(group, "rect", { x, y, width: Math.max(2, end - x), height: thickness, rx: 2 });
      const verb = step.shared ? "shares" : "holds";
      const text = bar.holding ? `${verb} ${step.lock}` : step.kind === "await" && step.label;
      const [from, to] = [Math.max(0, x), Math.min(this.width, end)];
      if (!text || to - from < 16) continue;
      const lane = this.y(step.life);
      this.write(style.replace("bar", "caption"), shorten(text, 30), (from + to) / 2, [lane - 24, lane + 25]);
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
      if (!sideBySide && index !== Math.max(0, this.view.overlap)) continue;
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
    for (const cut of this.scene.cuts) {
      const points = cut.map((event) => [this.near(this.layout.at[event]), this.point(event)[1]]);
      points.sort((one, other) => one[1] - other[1]);
      const xs = points.map(([x]) => x);
      if (!this.inView(Math.min(...xs), Math.max(...xs))) continue;
      const [top, bottom] = [points[0], points[points.length - 1]];
      const line = [[top[0], top[1] - 34], ...points, [bottom[0], bottom[1] + 34]];
      shape(shape(this.plot, "g", { class: "cut" }), "polyline", { points: line.join(" ") });
      this.write("cut", this.run.events[cut[0]].label || "", top[0], [top[1] - 43, bottom[1] + 41]);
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
      if (!step.label || step.verb || step.kind === "await" || step.kind === "checkpoint") return;
      const [x, y] = this.point(index);
      if (!this.layout.shown[index] || !this.inView(x)) return;
      this.write("note", shorten(step.label, step.kind === "decide" ? 70 : 36), x, [y - 24, y + 25, y - 38, y + 39]);
    });
  }

  /**
   * A message with one end outside the run is a stub that points to the other node.
   * @param {Message} message
   */
  endsOf({ from, to, step }) {
    if (from >= 0 && to >= 0) return [this.point(from), this.point(to)];
    const [x, y] = this.point(Math.max(from, to));
    const side = Math.sign(this.y(step.peer || 0) - y);
    const towards = y + (side ? side * this.gap * 0.55 : -36);
    // Flatter than whole arrows, so that it does not hide in one that starts beside it.
    const across = 0.6 * Math.abs(towards - y) * Math.min(1, this.layout.logical ? this.view.scale : 0.25);
    return /** @type {Point[]} */ (from >= 0 ? [[x, y], [x + across, towards]] : [[x - across, towards], [x, y]]);
  }

  drawMessages() {
    const layer = shape(this.plot, "g", {});
    const messages = this.scene.messages
      .filter((message) => this.layout.shown[Math.max(message.from, message.to)])
      .map((message) => ({ message, ends: this.endsOf(message) }));
    const visible = messages.filter(({ ends }) => this.inView(ends[0][0], ends[1][0]));
    // The algorithm's labels get the room first.
    /** @param {{message: Message}} arrow */
    const rank = ({ message }) => Number(inBackground(message.step.verb));
    visible.sort((one, other) => rank(one) - rank(other));
    const dense = visible.length > this.width / 2;
    if (dense) layer.classList.add("dense");
    for (const { message, ends } of dense ? [] : messages) {
      const deferred = message.deferral >= 0 && this.near(this.layout.at[message.deferral]);
      const [x, y] = [this.near(this.layout.at[message.from]), ends[0][1]];
      if (deferred === false || !this.inView(deferred, x) || x - deferred < 12) continue;
      const rise = Math.sign(ends[1][1] - y) * Math.min(this.gap / 4, 40, 14 + (x - deferred) / 6);
      const d = `M${deferred} ${y}C${deferred} ${y + rise} ${x} ${y + rise} ${x} ${y}`;
      shape(layer, "path", { class: "deferral", d });
    }
    for (const { message, ends } of visible) {
      const style = `${family(message.step.verb)}${message.deferral >= 0 ? " deferred" : ""}`;
      const stub = message.from < 0 || message.to < 0 ? " stub" : "";
      const group = shape(null, "g", { class: `message ${style}${stub}` });
      layer.prepend(group); // under those that matter more
      const [from, to] = this.clip(ends[0], ends[1]);
      drawArrow(group, from, to);
      const label = shape(group, "text", { class: "label" }, message.step.label);
      if (dense || !this.placeAlong(label, from, to)) label.classList.add("crowded");
    }
  }

  /**
   * Puts a label on its arrow, between two lines.
   * @param {Element} label @param {Point} from @param {Point} to
   */
  placeAlong(label, [x1, y1], [x2, y2]) {
    const length = 7.2 * (label.textContent || "").length + 4;
    const angle = x2 === x1 ? -Math.PI / 2 : Math.atan((y2 - y1) / (x2 - x1));
    const gaps = Math.max(1, Math.round(Math.abs(y2 - y1) / this.gap));
    const reach = Math.max(0, 0.5 - (length / 2 + 16) / (Math.hypot(x2 - x1, y2 - y1) / gaps));
    for (const shift of [0, -0.5, 0.5, -1, 1]) {
      for (let gap = 0; gap < gaps; gap++) {
        const share = (gap + 0.5 + shift * reach) / gaps;
        const x = x1 + share * (x2 - x1) + 7 * Math.sin(angle);
        const y = y1 + share * (y2 - y1) - 7 * Math.cos(angle);
        if (!this.text.claim(x, y, angle, length)) continue;
        label.setAttribute("transform", `translate(${x} ${y}) rotate(${angle * 57.296}) translate(0 4)`);
        return true;
      }
    }
    return false;
  }

  drawEvents() {
    const size = this.layout.logical ? Math.max(0.45, Math.min(1, this.view.scale * 1.5)) : 1;
    const layer = shape(this.plot, "g", {});
    this.run.events.forEach((step, index) => {
      const [x, y] = this.point(index);
      if (!this.layout.shown[index] || !this.inView(x)) return;
      shape(layer, "path", {
        class: `event ${step.kind}${step.deferred ? " deferred" : ""} ${this.relation[index]}`,
        d: `M0 0${markPath(step)}`, transform: `translate(${x} ${y}) scale(${size})`, "data-event": index,
      });
      if (this.relation[index] === "selected") shape(this.words, "circle", { class: "ring", cx: x, cy: y, r: 12 });
    });
  }
}
