// Draws the messages of a Drawing, and finds room for their labels.
"use strict";

/**
 * A message with one end outside the run is a stub that points to the other node.
 * @param {Drawing} drawing @param {Message} message @returns {Point[]}
 */
function endsOf(drawing, { from, to, step }) {
  if (from >= 0 && to >= 0) return [drawing.point(from), drawing.point(to)];
  const [x, y] = drawing.point(Math.max(from, to));
  const side = Math.sign(drawing.y(step.peer || 0) - y);
  const towards = y + (side ? side * drawing.gap * 0.55 : -36);
  // Flatter than whole arrows, so that it does not hide in one that starts beside it.
  const across = 0.6 * Math.abs(towards - y) * Math.min(1, drawing.layout.logical ? drawing.view.scale : 0.25);
  return from >= 0 ? [[x, y], [x + across, towards]] : [[x - across, towards], [x, y]];
}

/** @param {Message} message */
function arrowStyle({ from, to, step, deferral, inFlight }) {
  return [
    "message", step.ownVote ? "own" : family(step.verb), deferral >= 0 && !step.ownVote && "deferred",
    (from < 0 || to < 0) && "stub", inFlight.length > 0 && "in-flight",
  ].filter(Boolean).join(" ");
}

/**
 * An arc from where a request was deferred to its answer.
 * @param {Drawing} drawing @param {Element} layer @param {Message} message @param {Point[]} ends
 */
function drawDeferral(drawing, layer, message, [[, y], [, towards]]) {
  if (message.deferral < 0) return;
  const [from, to] = [message.deferral, message.from].map((event) => drawing.near(drawing.layout.at[event]));
  if (!drawing.inView(from, to) || to - from < 12) return;
  const rise = (Math.sign(towards - y) || 1) * Math.min(Math.max(22, drawing.gap / 4), 40, 14 + (to - from) / 6);
  shape(layer, "path", { class: "deferral", d: `M${from} ${y}C${from} ${y + rise} ${to} ${y + rise} ${to} ${y}` });
}

/**
 * Puts a label on its arrow, between two lines. Where those are close, the timestamp gives way.
 * @param {Drawing} drawing @param {Element} label @param {Step} step @param {Point} from @param {Point} to
 */
function placeAlong(drawing, label, step, [x1, y1], [x2, y2]) {
  const angle = x2 === x1 ? -Math.PI / 2 : Math.atan((y2 - y1) / (x2 - x1));
  const gaps = Math.max(1, Math.round(Math.abs(y2 - y1) / drawing.gap));
  const room = Math.hypot(x2 - x1, y2 - y1) / gaps;
  const whole = step.label || "";
  const tight = drawing.gap < 110 || whole.length > 18; // the latter by an eventcount's name
  const text = tight && 7.2 * whole.length + 20 > room ? step.verb || "" : whole;
  const length = 7.2 * text.length + 4;
  const reach = Math.max(0, 0.5 - (length / 2 + 16) / room);
  for (const shift of [0, -0.5, 0.5, -1, 1]) {
    for (let gap = 0; gap < gaps; gap++) {
      const share = (gap + 0.5 + shift * reach) / gaps;
      const x = x1 + share * (x2 - x1) + 7 * Math.sin(angle);
      const y = y1 + share * (y2 - y1) - 7 * Math.cos(angle);
      if (!drawing.text.claim(x, y, angle, length)) continue;
      label.textContent = text;
      label.setAttribute("transform", `translate(${x} ${y}) rotate(${angle * 57.296}) translate(0 4)`);
      return true;
    }
  }
  return false;
}

/** @param {Drawing} drawing */
function drawMessages(drawing) {
  const layer = shape(drawing.plot, "g", {});
  const arrows = drawing.scene.messages
    .map((message, index) => ({ message, index, ends: endsOf(drawing, message) }))
    .filter(({ message }) => drawing.layout.shown[Math.max(message.from, message.to)]);
  const visible = arrows.filter(({ ends }) => drawing.inView(ends[0][0], ends[1][0]));
  // Labels get room in this order: what was in flight, the algorithm's messages, the others.
  /** @param {{message: Message}} arrow */
  const rank = ({ message }) => message.inFlight.length ? -1 : Number(inBackground(message.step.verb));
  visible.sort((one, other) => rank(one) - rank(other));
  const dense = visible.length > drawing.width / 2;
  if (dense) layer.classList.add("dense");
  else for (const { message, ends } of arrows) drawDeferral(drawing, layer, message, ends);

  for (const { message, index, ends } of visible) {
    const group = shape(null, "g", { class: arrowStyle(message), "data-message": index });
    layer.prepend(group); // under those that matter more
    if (message.step.ownVote) {
      const [x, y] = ends[0];
      drawLoop(group, [x, y]);
      if (drawing.text.claim(x, y - 16, 0, 14) && !dense) drawing.write("vote", "own vote", x, [y - 33, y + 18]);
      continue;
    }
    const [from, to] = drawing.clip(ends[0], ends[1]);
    // A thin line is hard to point at. The same broad one is the highlight of a message in flight.
    if (!dense || message.inFlight.length) shape(group, "polyline", { class: "target", points: [from, to].join(" ") });
    drawArrow(group, from, to);
    const label = shape(group, "text", { class: "label" }, message.step.label);
    if (dense || !placeAlong(drawing, label, message.step, from, to)) label.classList.add("crowded");
  }
}
