// What buttons, keys, the mouse and fingers do to the page.
"use strict";

const FINGER_REACH = 24; // pixels from a tap to the event that it may mean

/** @param {Page} page */
function connectControls(page) {
  /** @type {Record<string, () => void>} */
  const buttons = {
    logical: () => page.chooseAxis(true),
    physical: () => page.chooseAxis(false),
    "zoom-in": () => page.zoom(2),
    "zoom-out": () => page.zoom(0.5),
    fit: () => page.zoom(0),
    previous: () => page.selectNext(-1),
    next: () => page.selectNext(1),
    save: () => page.save(),
    overlap: () => page.showNextOverlap(),
    "legend-switch": () => (byId("legend").hidden = !byId("legend").hidden),
  };
  /** @type {Record<string, () => void>} */
  const keys = {
    "+": buttons["zoom-in"],
    "=": buttons["zoom-in"],
    "-": buttons["zoom-out"],
    n: buttons.next,
    p: buttons.previous,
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
  // These keys are ours even in the list of locks, which keeps ↑ and ↓.
  document.onkeydown = (key) => {
    if (!keys[key.key] || key.ctrlKey || key.metaKey || key.altKey) return;
    key.preventDefault();
    keys[key.key]();
    page.draw();
  };
  byId("lock").onchange = () => {
    page.chooseLock(/** @type {HTMLSelectElement} */ (byId("lock")).value);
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

/**
 * An arrow stands for its arrival, or if it has none, for its sending.
 * @param {Page} page @param {Event} pointer @returns {{event: number, message?: Message}}
 */
function pointedAt(page, pointer) {
  const thing = /** @type {Element} */ (pointer.target).closest("[data-event], [data-message]");
  if (!thing) return { event: -1 };
  if (thing.hasAttribute("data-event")) return { event: Number(thing.getAttribute("data-event")) };
  const message = page.scene.messages[Number(thing.getAttribute("data-message"))];
  return { event: Math.max(message.from, message.to), message };
}

/** @param {MouseEvent} tap @returns {number | undefined} */
function eventNear(tap) {
  let [nearest, least] = [/** @type {number | undefined} */ (undefined), FINGER_REACH];
  for (const mark of byId("diagram").querySelectorAll(".event")) {
    const { x, y, width, height } = mark.getBoundingClientRect();
    const distance = Math.hypot(x + width / 2 - tap.clientX, y + height / 2 - tap.clientY);
    if (distance < least) [nearest, least] = [Number(mark.getAttribute("data-event")), distance];
  }
  return nearest;
}

/** @param {Page} page */
function connectTooltip(page) {
  const [main, tooltip] = [byId("diagram"), byId("tooltip")];
  main.addEventListener("pointermove", (pointer) => {
    const { event, message } = pointedAt(page, pointer);
    tooltip.hidden = event < 0 || pointer.buttons !== 0;
    if (tooltip.hidden) return;
    tooltip.textContent = (message ? describeMessage(page.run, message) : describeEvent(page.run, event)).join("\n");
    tooltip.style.left = "0";
    tooltip.style.left = `${Math.max(0, Math.min(pointer.clientX + 14, innerWidth - tooltip.offsetWidth - 8))}px`;
    tooltip.style.top = `${Math.max(0, Math.min(pointer.clientY + 18, innerHeight - tooltip.offsetHeight - 8))}px`;
  });
  main.onpointerleave = main.onscroll = () => (tooltip.hidden = true);
}

/** @param {Page} page */
function connectGestures(page) {
  const [main, overview] = [byId("diagram"), byId("overview")];
  /** @param {number} x in the window */
  const pixelAt = (x) => x - main.getBoundingClientRect().left - (page.width - page.room);

  // One pointer drags and two pinch: what was between them stays between them.
  /** @type {Map<number, Point>} */
  const pointers = new Map();
  const grasp = () => {
    const [[x1, y1], [x2, y2] = [x1, y1]] = pointers.values();
    return { pixel: pixelAt((x1 + x2) / 2), span: Math.max(1, Math.hypot(x2 - x1, y2 - y1)) };
  };
  let grip = { pixel: 0, span: 1, position: 0, scale: 1 };
  let [dragged, touched] = [false, false];
  const regrip = () => {
    if (!pointers.size) return;
    const { pixel, span } = grasp();
    grip = { pixel, span, position: page.left + pixel / page.scale, scale: page.scale };
  };
  main.onpointerdown = (pointer) => {
    if (pointer.button !== 0) return;
    if (pointer.isPrimary) pointers.clear();
    pointers.set(pointer.pointerId, [pointer.clientX, pointer.clientY]);
    [dragged, touched] = [pointers.size > 1, pointer.pointerType === "touch"];
    regrip();
  };
  main.onpointermove = (pointer) => {
    if (!pointers.has(pointer.pointerId)) return;
    pointers.set(pointer.pointerId, [pointer.clientX, pointer.clientY]);
    const { pixel, span } = grasp();
    if (!dragged && Math.abs(pixel - grip.pixel) <= (touched ? 10 : 4)) return;
    dragged = true;
    // What they were put down on is about to be replaced.
    for (const id of pointers.keys()) main.setPointerCapture(id);
    page.move(grip.position, pixel, (grip.scale * span) / grip.span);
    page.drawSoon();
  };
  window.onpointerup = window.onpointercancel = (pointer) => {
    pointers.delete(pointer.pointerId);
    regrip();
  };
  main.onpointerup = (pointer) => {
    if (dragged || !pointers.has(pointer.pointerId) || pointer.target === main) return; // that is its scroll bar
    const near = touched ? eventNear(pointer) : undefined;
    const event = near === undefined ? pointedAt(page, pointer).event : near;
    page.select(event === page.selected ? -1 : event);
    page.draw();
  };

  main.onwheel = (wheel) => {
    const scrolls = main.scrollHeight > main.clientHeight && !wheel.shiftKey && !wheel.deltaX;
    if (scrolls && !wheel.ctrlKey) return;
    wheel.preventDefault();
    if (wheel.ctrlKey) page.zoom(Math.exp(-wheel.deltaY / 200), pixelAt(wheel.clientX));
    else page.move(page.left, -wheel.deltaX - wheel.deltaY);
    page.drawSoon();
  };
  overview.onpointerdown = overview.onpointermove = (pointer) => {
    if (pointer.buttons !== 1) return;
    page.move((pointer.offsetX / overview.clientWidth) * page.layout.length, page.room / 2);
    page.drawSoon();
  };
}
