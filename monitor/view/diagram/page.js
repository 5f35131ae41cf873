// The page's state, and what the mouse and the keys do to it.
"use strict";

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

const MARGIN = 50; // pixels before the first event and after the last
const PRINTED_ROWS = 20;

class Page {
  /** @param {Run} run */
  constructor(run) {
    this.run = run;
    this.scene = makeScene(run);
    this.lock = "";
    this.layout = layOut(this.scene, true, this.lock);
    this.left = 0;
    this.scale = 1;
    this.selected = -1;
    this.relation = relate(run.events, -1);
    this.overlap = -1;
    this.frame = 0;
  }

  get room() {
    return Math.max(200, byId("diagram").clientWidth - namesWidth(this.run));
  }

  get wholeScale() {
    return (this.room - 2 * MARGIN) / Math.max(1, this.layout.length);
  }

  /**
   * Shows `position` at `pixel`, as far as the run's ends allow.
   * @param {number} position @param {number} pixel @param {number} scale
   */
  move(position, pixel, scale = this.scale) {
    const closest = this.layout.logical ? 4 : 20;
    this.scale = Math.min(closest, Math.max(this.wholeScale, scale));
    const last = this.layout.length - (this.room - MARGIN) / this.scale;
    this.left = Math.max(-MARGIN / this.scale, Math.min(last, position - pixel / this.scale));
  }

  /** @param {number} factor @param {number} [pixel] what stays in place: by default the selection, or the middle */
  zoom(factor, pixel) {
    const selection = (this.layout.at[this.selected] - this.left) * this.scale;
    const fixed = pixel !== undefined ? pixel : selection >= 0 && selection <= this.room ? selection : this.room / 2;
    this.move(this.left + fixed / this.scale, fixed, this.scale * factor);
  }

  /**
   * Lays the run out again, and keeps about the same events in view.
   * @param {boolean} logical @param {string} lock
   */
  rearrange(logical, lock) {
    const { at } = this.layout;
    const seen = [...at.keys()].filter((event) => at[event] >= this.left);
    const anchor = this.selected >= 0 ? this.selected : seen[0];
    const scale = logical === this.layout.logical ? this.scale : logical ? 1 : 0;
    this.lock = lock;
    this.layout = layOut(this.scene, logical, lock);
    this.move(this.layout.at[anchor] || 0, this.selected >= 0 ? this.room / 2 : MARGIN, scale);
  }

  /** @param {number} event -1 for none */
  select(event) {
    this.selected = event;
    this.relation = relate(this.run.events, event);
  }

  /** @param {1 | -1} direction */
  selectNext(direction) {
    const { at, shown } = this.layout;
    const order = [...at.keys()].filter((event) => shown[event]).sort((one, other) => at[one] - at[other]);
    const next = this.selected < 0 ? order.find((event) => at[event] >= this.left)
      : order[order.indexOf(this.selected) + direction];
    if (next === undefined) return;
    this.select(next);
    const pixel = (at[next] - this.left) * this.scale;
    if (pixel < MARGIN || pixel > this.room - MARGIN) this.move(at[next], this.room / 2);
  }

  showNextOverlap() {
    this.overlap = (this.overlap + 1) % this.scene.overlaps.length;
    const { pair } = this.scene.overlaps[this.overlap];
    if (!this.layout.shown[pair[0].from]) this.rearrange(this.layout.logical, "");
    this.select(pair[1].from);
    const { layout } = this;
    const from = Math.min(...pair.map((bar) => layout.at[bar.from]));
    const to = Math.min(layout.length, Math.max(...pair.map((bar) => barEnd(bar, layout))));
    const scale = Math.min(layout.logical ? 1 : Infinity, (0.6 * this.room) / Math.max(1, to - from));
    this.move((from + to) / 2, this.room / 2, scale);
    this.draw();
    for (const ring of document.querySelectorAll("main .ring")) ring.scrollIntoView({ block: "center" });
  }

  /** @param {number} life */
  nameOf(life) {
    const { node, ordinal } = this.run.lives[life];
    return this.run.nodes[node] + (ordinal > 1 ? ` (life ${ordinal})` : "");
  }

  /** @param {number} event */
  describe(event) {
    const step = this.run.events[event];
    const vector = [];
    for (let at = 0; at < step.vector.length; at += 2) {
      vector.push(`${this.nameOf(step.vector[at])}: ${step.vector[at + 1]}`);
    }
    const micros = this.run.origin + step.time;
    const clock = new Date(Math.floor(micros / 1e6) * 1e3).toISOString().slice(0, 19).replace("T", " ");
    return [
      `${this.nameOf(step.life)} ${step.text}`,
      `Lamport clock ${step.lamport}`,
      `Vector clock [${vector.join(", ")}]`,
      `Physical clock ${clock}.${String(micros % 1e6).padStart(6, "0")} UTC`,
    ];
  }

  draw() {
    const main = byId("diagram");
    const { left, scale, layout, relation, overlap } = this;
    const view = { left, scale, overlap, width: this.room + namesWidth(this.run), height: main.clientHeight - 4 };
    main.replaceChildren(new Drawing(this.scene, layout, view, relation).svg);
    this.drawOverview();
    byId("logical").setAttribute("aria-pressed", String(layout.logical));
    byId("physical").setAttribute("aria-pressed", String(!layout.logical));
    /** @type {HTMLSelectElement} */ (byId("lock")).value = this.lock;
    /** @param {string} side */
    const count = (side) => relation.filter((each) => each === side).length;
    byId("selection").classList.toggle("idle", this.selected < 0);
    byId("selection").textContent = this.selected < 0
      ? "Click an event to see what happened before it and after it. Hover over one for its clocks."
      : `${count("past")} events before, ${count("future")} after, ${count("")} concurrent with: ` +
        this.describe(this.selected)[0];
  }

  /** For input that comes faster than frames. */
  drawSoon() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.draw());
  }

  drawOverview() {
    const canvas = /** @type {HTMLCanvasElement} */ (byId("overview"));
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    canvas.width = canvas.clientWidth;
    const { layout, run } = this;
    const scale = canvas.width / Math.max(1, layout.length);
    const pitch = (canvas.height - 6) / run.nodes.length;
    pen.fillStyle = "#dbe7f6";
    pen.fillRect(this.left * scale, 0, Math.max(3, (this.room / this.scale) * scale), canvas.height);
    for (const bar of layout.tracks.keys()) {
      if (!bar.holding) continue;
      const [from, to] = [layout.at[bar.from], Math.min(layout.length, barEnd(bar, layout))];
      pen.fillStyle = bar.overlap ? "#d21f26" : "#1f3a5f";
      const y = 3 + pitch * run.lives[bar.step.life].node;
      pen.fillRect(from * scale, y, Math.max(1, (to - from) * scale), pitch * 0.8);
    }
    pen.fillStyle = "#7b4fa3";
    const crashes = layout.ends.filter((_, life) => this.scene.lives[life].crashed);
    for (const at of [...crashes, ...this.scene.cuts.map((cut) => layout.at[cut[0]])]) {
      pen.fillRect(at * scale - 1, 0, 2, canvas.height);
    }
  }

  /** Paper cannot scroll, so the run wraps into rows, from the view onwards. */
  drawForPrint() {
    const room = 1100;
    const width = room + namesWidth(this.run);
    const paper = byId("paper");
    paper.replaceChildren();
    let left = this.left;
    for (let row = 0; row < PRINTED_ROWS && left < this.layout.length; row++, left += room / this.scale) {
      const view = { left, scale: this.scale, overlap: this.overlap, width, height: 130 * this.run.nodes.length };
      paper.append(new Drawing(this.scene, this.layout, view, this.relation).svg);
    }
    if (left < this.layout.length) paper.append("The run goes on. Zoom out or move on to print more of it.");
    // Patterns are looked up by id, and those in the hidden screen drawing would paint nothing.
    byId("diagram").replaceChildren();
  }

  save() {
    const svg = /** @type {Element} */ (byId("diagram").children[0].cloneNode(true));
    shape(svg, "style", {}, byId("style").textContent || "");
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(svg)], { type: "image/svg+xml" }));
    link.download = "diagram.svg";
    link.click();
  }
}

/** @param {Page} page */
function fillHeader({ run, scene }) {
  const name = run.algorithm === "none" ? "No algorithm" : run.algorithm.replace(/\b./g, (it) => it.toUpperCase());
  const title = `${name} on ${run.nodes.length} node${run.nodes.length === 1 ? "" : "s"}`;
  byId("title").textContent = title;
  document.title = `raa: ${title}`;
  byId("verdict").textContent = run.verdict === "clean" ? "NO OVERLAP" : run.verdict.toUpperCase();
  byId("verdict").className = run.verdict;
  byId("totals").textContent = run.totals;
  byId("window").textContent = run.window;
  byId("window").hidden = !run.window;
  byId("overlap").textContent = "Show the overlap";
  byId("overlap").hidden = !scene.overlaps.length;
  for (const lock of [...new Set(run.events.map((step) => step.lock))].sort()) {
    if (lock) byId("lock").append(new Option(lock, lock));
  }
  drawLegend(byId("legend"), scene);
}

/** @param {Page} page */
function connectControls(page) {
  /** @type {Record<string, () => void>} */
  const buttons = {
    logical: () => page.rearrange(true, page.lock),
    physical: () => page.rearrange(false, page.lock),
    "zoom-in": () => page.zoom(2),
    "zoom-out": () => page.zoom(0.5),
    fit: () => page.zoom(0),
    save: () => page.save(),
    overlap: () => {
      page.showNextOverlap();
      const count = page.scene.overlaps.length;
      if (count > 1) byId("overlap").textContent = `Overlap ${page.overlap + 1} of ${count}: show the next`;
    },
  };
  /** @type {Record<string, () => void>} */
  const keys = {
    "+": buttons["zoom-in"],
    "=": buttons["zoom-in"],
    "-": buttons["zoom-out"],
    n: () => page.selectNext(1),
    p: () => page.selectNext(-1),
    Escape: () => page.select(-1),
    ArrowLeft: () => page.move(page.left, page.room / 4),
    ArrowRight: () => page.move(page.left, -page.room / 4),
    Home: () => page.move(-Infinity, 0),
    End: () => page.move(Infinity, 0),
  };
  for (const [id, act] of Object.entries(buttons)) {
    byId(id).onclick = () => {
      act();
      page.draw();
    };
  }
  document.onkeydown = (key) => {
    if (!keys[key.key] || key.ctrlKey || key.metaKey || key.altKey || key.target === byId("lock")) return;
    key.preventDefault();
    keys[key.key]();
    page.draw();
  };
  byId("lock").onchange = () => {
    page.rearrange(page.layout.logical, /** @type {HTMLSelectElement} */ (byId("lock")).value);
    page.draw();
  };
  window.onresize = () => {
    page.move(page.left, 0);
    page.drawSoon();
  };
  window.onbeforeprint = () => page.drawForPrint();
  window.onafterprint = () => {
    byId("paper").replaceChildren();
    page.draw();
  };
}

/** @param {Page} page */
function connectPointer(page) {
  const [main, tooltip, overview] = [byId("diagram"), byId("tooltip"), byId("overview")];
  /** @param {Event} pointer */
  const eventUnder = (pointer) => {
    const mark = /** @type {Element} */ (pointer.target).closest("[data-event]");
    return mark ? Number(mark.getAttribute("data-event")) : -1;
  };
  let grip = { x: 0, left: 0, dragged: false };

  main.onpointerdown = (pointer) => (grip = { x: pointer.clientX, left: page.left, dragged: false });
  main.onpointermove = (pointer) => {
    if (pointer.buttons === 1 && (grip.dragged || Math.abs(pointer.clientX - grip.x) > 4)) {
      grip.dragged = true;
      main.setPointerCapture(pointer.pointerId);
      page.move(grip.left, pointer.clientX - grip.x);
      page.drawSoon();
    }
    const event = eventUnder(pointer);
    tooltip.hidden = event < 0;
    if (event < 0) return;
    tooltip.textContent = page.describe(event).join("\n");
    tooltip.style.left = "0";
    tooltip.style.left = `${Math.max(0, Math.min(pointer.clientX + 14, innerWidth - tooltip.offsetWidth - 8))}px`;
    tooltip.style.top = `${Math.max(0, Math.min(pointer.clientY + 18, innerHeight - tooltip.offsetHeight - 8))}px`;
  };
  main.onpointerleave = () => (tooltip.hidden = true);
  main.onclick = (pointer) => {
    if (grip.dragged) return;
    const event = eventUnder(pointer);
    page.select(event === page.selected ? -1 : event);
    page.draw();
  };
  main.onwheel = (wheel) => {
    const scrolls = main.scrollHeight > main.clientHeight && !wheel.shiftKey && !wheel.deltaX;
    if (scrolls && !wheel.ctrlKey) return;
    wheel.preventDefault();
    const pixel = wheel.clientX - main.getBoundingClientRect().left - namesWidth(page.run);
    if (wheel.ctrlKey) page.zoom(Math.exp(-wheel.deltaY / 200), pixel);
    else page.move(page.left, -wheel.deltaX - wheel.deltaY);
    page.drawSoon();
  };
  overview.onpointerdown = overview.onpointermove = (pointer) => {
    if (pointer.buttons !== 1) return;
    page.move((pointer.offsetX / overview.clientWidth) * page.layout.length, page.room / 2);
    page.drawSoon();
  };
}

function main() {
  const page = new Page(JSON.parse(byId("run").textContent || ""));
  fillHeader(page);
  connectControls(page);
  connectPointer(page);
  // HELLOs grow as the square of the group, and would bury a run that is about one lock.
  const { events, nodes } = page.run;
  const locks = new Set(events.filter((step) => step.verb && step.verb !== "HELLO").map((step) => step.lock));
  if (nodes.length > 4 && locks.size === 1) page.rearrange(true, [...locks][0] || "");
  // A run that nearly fits is shown whole. Any other opens on its first crash or cut, or its first request.
  const { at } = page.layout;
  const crashes = page.scene.lives.filter((life) => life.crashed && life.last >= 0).map((life) => life.last);
  const [sight] = [...crashes, ...page.scene.cuts.flat()];
  const first = events.findIndex((step) => ["request", "await", "advance"].includes(step.kind));
  const scale = page.wholeScale > 0.75 ? 0 : 1;
  if (sight === undefined) page.move(at[first] || 0, MARGIN, scale);
  else page.move(at[sight], page.room / 3, scale);
  page.draw();
}

main();
