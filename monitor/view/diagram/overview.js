// The strip that shows the whole run, and which part of it is in view.
"use strict";

/**
 * @param {HTMLCanvasElement} canvas @param {Scene} scene @param {Layout} layout
 * @param {number} left @param {number} right the positions at the edges of the view
 */
function drawOverview(canvas, { run, lives, cuts }, layout, left, right) {
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  [canvas.width, canvas.height] = [canvas.clientWidth, canvas.clientHeight];
  const scale = canvas.width / Math.max(1, layout.length);
  const pitch = (canvas.height - 4) / run.nodes.length;
  /**
   * @param {string} colour @param {number} life @param {number} from @param {number} to
   * @param {number} share of the node's height
   */
  const stroke = (colour, life, from, to, share) => {
    pen.fillStyle = colour;
    const y = 2 + pitch * (run.lives[life].node + (1 - share) / 2);
    pen.fillRect(from * scale, y, Math.max(2, (Math.min(layout.length, to) - from) * scale), pitch * share);
  };

  pen.fillStyle = "#dbe7f6";
  pen.fillRect(left * scale, 0, Math.max(3, (right - left) * scale), canvas.height);
  const bars = [...layout.tracks.keys()].sort((one, other) => Number(one.holding) - Number(other.holding));
  for (const bar of bars) {
    const colour = bar.overlap ? "#d21f26" : bar.holding ? "#1f3a5f" : "#a9b3c0";
    // The client of a hold that was reclaimed stayed inside meanwhile.
    const end = bar.resumed >= 0 ? layout.at[bar.resumed] : barEnd(bar, layout);
    stroke(colour, bar.step.life, layout.at[bar.from], end, bar.holding ? 0.85 : 0.25);
  }
  run.events.forEach(({ kind, life }, event) => {
    if (kind === "advance" && layout.shown[event]) stroke("#1b7f4b", life, layout.at[event], layout.at[event], 0.85);
  });
  pen.fillStyle = "#7b4fa3";
  const crashes = layout.ends.filter((_, life) => lives[life].crashed);
  for (const at of [...crashes, ...cuts.map(({ events }) => layout.at[Math.min(...events.values())])]) {
    pen.fillRect(at * scale - 1, 0, 2, canvas.height);
  }
}
