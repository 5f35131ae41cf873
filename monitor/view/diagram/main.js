// Opens the page.
"use strict";

/** @param {Scene} scene */
function fillHeader({ run, overlaps }) {
  byId("title").textContent = titleOf(run);
  document.title = `raa: ${titleOf(run)}`;
  byId("verdict").textContent = verdictOf(run);
  byId("verdict").className = run.verdict;
  byId("totals").textContent = run.totals;
  byId("window").textContent = run.window;
  byId("window").hidden = !run.window;
  byId("overlap").hidden = !overlaps.length;
  for (const lock of [...new Set(run.events.map((step) => step.lock))].sort()) {
    if (lock) byId("lock").append(new Option(lock, lock));
  }
}

function main() {
  const page = new Page(JSON.parse(byId("run").textContent || ""));
  fillHeader(page.scene);
  connectControls(page);
  connectTooltip(page);
  connectGestures(page);
  const { events, nodes } = page.run;
  // The nodes come before the legend.
  page.drawSurroundings();
  byId("legend").hidden = byId("diagram").clientHeight < Math.max(100 * nodes.length, 0.55 * innerHeight);
  // HELLOs grow as the square of the group, and would bury a run that is about one lock.
  const locks = new Set(events.filter((step) => step.verb && step.verb !== "HELLO").map((step) => step.lock));
  if (nodes.length > 4 && locks.size === 1) page.chooseLock([...locks][0] || "");
  // A run that nearly fits is shown whole. Any other opens on its first crash or cut, or its first request.
  const { at } = page.layout;
  const crashes = page.scene.lives.filter((life) => life.crashed && life.last >= 0).map((life) => life.last);
  const [sight] = [...crashes, ...page.scene.cuts.flatMap((cut) => [...cut.events.values()])];
  const first = events.findIndex((step) => ["request", "await", "advance"].includes(step.kind));
  const scale = page.wholeScale > 0.75 ? 0 : 1;
  if (sight === undefined) page.move(at[first] || 0, MARGIN, scale);
  else page.move(at[sight], page.room / 3, scale);
  page.draw();
}

main();
