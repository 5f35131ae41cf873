// What the page shows: which part of the run, on which axis, and which event is chosen.
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

const MARGIN = 40; // pixels before the first event and after the last
const PRINTED_ROWS = 20;

class Page {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.scene = makeScene(run);
    this.lock = "";
    this.left = 0;
    this.scale = 1;
    this.layout = layOut(this.scene, true, this.lock, this.scale);
    /** @type {{left: number, scale: number} | null} the view on the other axis, until this one moves */
    this.otherView = null;
    this.selected = -1;
    this.relation = relate(run.events, -1);
    this.overlap = -1;
    this.frame = 0;
  }

  get width() {
    return Math.max(240, byId("diagram").clientWidth);
  }

  get room() {
    return this.width - namesWidth(this.run, this.width);
  }

  get wholeScale() {
    const { spread, length } = this.layout;
    return (this.room - 2 * MARGIN) / Math.max(1, spread ? spread.longest : length);
  }

  /** @param {number} event */
  pixel(event) {
    return (this.layout.at[event] - this.left) * this.scale;
  }

  /** @param {number} event */
  sees(event) {
    return this.pixel(event) >= 0 && this.pixel(event) <= this.room;
  }

  /** @returns {number[]} the events that the choice of a lock leaves, from left to right */
  get order() {
    const { at, shown } = this.layout;
    return [...at.keys()].filter((event) => shown[event]).sort((one, other) => at[one] - at[other]);
  }

  /** @param {number} wanted */
  rescale(wanted) {
    const { logical, spread } = this.layout;
    this.scale = Math.min(logical ? 4 : 20, Math.max(this.wholeScale, wanted));
    if (spread && spread.scale !== this.scale) this.layout = layOut(this.scene, logical, this.lock, this.scale);
  }

  /**
   * Shows `position` at `pixel`, as far as the run's ends allow.
   * @param {number} position @param {number} pixel @param {number} scale
   */
  move(position, pixel, scale = this.scale) {
    this.rescale(scale);
    const last = this.layout.length - (this.room - MARGIN) / this.scale;
    this.left = Math.max(-MARGIN / this.scale, Math.min(last, position - pixel / this.scale));
    this.otherView = null;
  }

  /** @param {number} factor @param {number} [pixel] what stays in place: by default the selection, or the middle */
  zoom(factor, pixel) {
    if (pixel === undefined && this.sees(this.selected)) {
      const fixed = this.pixel(this.selected);
      this.rescale(this.scale * factor);
      this.move(this.layout.at[this.selected], fixed);
    } else {
      const fixed = pixel === undefined ? this.room / 2 : pixel;
      this.move(this.left + fixed / this.scale, fixed, this.scale * factor);
    }
  }

  /**
   * Fills the view with these events.
   * @param {number[]} events
   */
  fit(events) {
    const extent = () => {
      const positions = events.map((event) => this.layout.at[event]);
      return { from: Math.min(...positions), to: Math.max(...positions) };
    };
    const room = this.room - MARGIN;
    let { from, to } = extent();
    let scale = Math.min(this.layout.logical ? 2 : 20, room / (to - from));
    // Moving events apart takes room of its own, which depends on the scale.
    for (let tries = 0; tries < 20; tries++, scale *= 0.9) {
      this.rescale(scale);
      ({ from, to } = extent());
      if ((to - from) * this.scale <= room + 1) break;
    }
    this.move((from + to) / 2, this.room / 2);
  }

  /** @returns {number[]} the events in view, or if there are too few to go by, the nearest on each side too */
  landmarks() {
    const { order } = this;
    const seen = order.filter((event) => this.sees(event));
    if (seen.length > 1) return seen;
    const before = order.filter((event) => this.pixel(event) < 0).slice(-1);
    return [...before, ...seen, ...order.filter((event) => this.pixel(event) > this.room).slice(0, 1)];
  }

  /**
   * Keeps the same events in view.
   * @param {boolean} logical
   */
  chooseAxis(logical) {
    if (logical === this.layout.logical) return;
    const { left, scale, otherView } = this;
    const events = scale > this.wholeScale ? this.landmarks() : [];
    this.layout = layOut(this.scene, logical, this.lock, Infinity);
    if (otherView) this.move(otherView.left, 0, otherView.scale);
    else if (events.length) this.fit(events);
    else this.move(0, MARGIN, 0);
    this.otherView = { left, scale };
  }

  /** @param {string} lock "" for all */
  chooseLock(lock) {
    const [anchor] = this.sees(this.selected) ? [this.selected] : this.landmarks();
    const pixel = this.pixel(anchor);
    this.lock = lock;
    this.layout = layOut(this.scene, this.layout.logical, lock, this.scale);
    this.move(this.layout.at[anchor] || 0, pixel || 0);
  }

  /** @param {number} event -1 for none */
  select(event) {
    this.selected = event;
    this.relation = relate(this.run.events, event);
  }

  /** Moves and scrolls until the chosen event is in sight. */
  reveal() {
    const pixel = this.pixel(this.selected);
    if (pixel < MARGIN || pixel > this.room - MARGIN) this.move(this.layout.at[this.selected], this.room / 2);
    const y = this.draw().point(this.selected)[1];
    const main = byId("diagram");
    main.scrollTop = Math.min(y - 56, Math.max(main.scrollTop, y + 36 - main.clientHeight));
  }

  /** @param {1 | -1} direction */
  selectNext(direction) {
    const { order } = this;
    const place = order.indexOf(this.selected);
    const next = place < 0 ? order.find((event) => this.pixel(event) >= 0) : order[place + direction];
    if (next === undefined) return;
    this.select(next);
    this.reveal();
  }

  showNextOverlap() {
    this.overlap = (this.overlap + 1) % this.scene.overlaps.length;
    const { pair } = this.scene.overlaps[this.overlap];
    if (!this.layout.shown[pair[0].from]) this.chooseLock("");
    this.select(pair[1].from);
    const { layout } = this;
    const from = Math.min(...pair.map((bar) => layout.at[bar.from]));
    const to = Math.min(layout.length, Math.max(...pair.map((bar) => barEnd(bar, layout))));
    const scale = Math.min(layout.logical ? 1 : Infinity, (0.6 * this.room) / Math.max(1, to - from));
    this.move((from + to) / 2, this.room / 2, scale);
    this.reveal();
  }

  /** @param {Partial<View>} [changes] */
  drawing(changes) {
    const { left, scale, overlap, width } = this;
    const height = byId("diagram").clientHeight - 1; // which may have been rounded up
    return new Drawing(this.scene, this.layout, { left, scale, overlap, width, height, ...changes }, this.relation);
  }

  /** All but the diagram, which gets the height that this leaves. */
  drawSurroundings() {
    const { layout, relation, selected } = this;
    byId("logical").setAttribute("aria-pressed", String(layout.logical));
    byId("physical").setAttribute("aria-pressed", String(!layout.logical));
    /** @type {HTMLSelectElement} */ (byId("lock")).value = this.lock;
    if (this.scene.overlaps.length) byId("overlap").textContent = describeOverlap(this.scene, this.overlap);
    byId("explanation").hidden = this.overlap < 0;
    if (this.overlap >= 0) byId("explanation").textContent = explainOverlap(this.scene, this.overlap);
    drawLegend(byId("legend"), legendEntries(this.scene, layout.logical));
    byId("legend-switch").setAttribute("aria-pressed", String(!byId("legend").hidden));

    /** @param {string} side */
    const count = (side) => relation.filter((each) => each === side).length;
    const [what, ...clocks] = selected < 0 ? [] : describeEvent(this.run, selected);
    const words = selected < 0 ? "" : `${what} · ${count("past")} events before it, ${count("future")} after, ` +
      `${count("")} concurrent\n${clocks.join(" · ")}`;
    // A screen reader would read it out again.
    if (byId("selection").textContent !== words) byId("selection").textContent = words;
    byId("hint").hidden = selected >= 0;
  }

  draw() {
    byId("tooltip").hidden = true; // what it spoke of may have moved
    this.drawSurroundings();
    let drawing = this.drawing();
    byId("diagram").replaceChildren(drawing.svg);
    if (drawing.view.width !== this.width) { // a scroll bar came or went with it
      drawing = this.drawing();
      byId("diagram").replaceChildren(drawing.svg);
    }
    const overview = /** @type {HTMLCanvasElement} */ (byId("overview"));
    drawOverview(overview, this.scene, this.layout, this.left, this.left + this.room / this.scale);
    return drawing;
  }

  /** For input that comes faster than frames. */
  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  /** Paper cannot scroll, so the run wraps into rows, from the view onwards. */
  drawForPrint() {
    const room = 1100;
    const size = { width: room + namesWidth(this.run, room), height: 130 * this.run.nodes.length };
    const paper = byId("paper");
    paper.replaceChildren();
    let left = this.left;
    for (let row = 0; row < PRINTED_ROWS && left < this.layout.length; row++, left += room / this.scale) {
      paper.append(this.drawing({ left, ...size }).svg);
    }
    if (left < this.layout.length) paper.append("The run goes on. Zoom out or move on to print more of it.");
    // Patterns are looked up by id, and those in the hidden screen drawing would paint nothing.
    byId("diagram").replaceChildren();
  }

  save() {
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([makeSlide(this.drawing())], { type: "image/svg+xml" }));
    link.download = "diagram.svg";
    link.click();
  }
}
