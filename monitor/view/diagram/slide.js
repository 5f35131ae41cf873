// The view as an SVG file, with a title and a legend. Other programs know little of CSS, so it has none.
"use strict";

const SLIDE_MARGIN = 16;

// With the values that need not be written.
const PAINT = {
  fill: "", "fill-opacity": "1", stroke: "none", "stroke-width": "1", "stroke-opacity": "1", "stroke-dasharray": "none",
  "stroke-linecap": "butt", "stroke-linejoin": "miter",
};
const LETTERING = { "font-size": "", "font-weight": "400", "text-anchor": "start" };

/**
 * Writes what the style sheet says of each element into its attributes.
 * @param {Element} svg which is in the document
 */
function inlineStyles(svg) {
  for (const unseen of svg.querySelectorAll(".crowded, :not(.in-flight) > .target")) unseen.remove();
  const styled = [...svg.querySelectorAll("*")].map((element) => {
    const style = getComputedStyle(element);
    const paints = element.matches("path, line, polyline, polygon, rect, circle, text");
    const wanted = { opacity: "1", ...(paints && PAINT), ...(element.matches("text") && LETTERING) };
    const attributes = Object.entries(wanted).flatMap(([name, usual]) => {
      const value = style.getPropertyValue(name).replace(/currentcolor/i, style.color).replace(/px|"/g, "");
      return value === usual ? [] : [[name, value]];
    });
    return { element, attributes };
  });
  for (const { element, attributes } of styled) {
    for (const [name, value] of attributes) element.setAttribute(name, value);
  }
  // Without paint-order, a label's white outline would cover its letters. So it goes behind them, as a copy.
  for (const label of svg.querySelectorAll("text.label")) {
    const outline = /** @type {Element} */ (label.cloneNode(true));
    outline.setAttribute("fill", "#fff");
    label.before(outline);
    label.setAttribute("stroke", "none");
  }
}

/**
 * LibreOffice paints patterns faintly or not at all, so their stripes become lines.
 * @param {Element} svg with its styles inlined
 */
function spellOutPatterns(svg) {
  for (const { id, ground, ink, width: thickness, slant } of STRIPES) {
    for (const rect of svg.querySelectorAll(`rect[fill$="#${id})"]`)) {
      const [x, y, width, height] = ["x", "y", "width", "height"].map((name) => Number(rect.getAttribute(name)));
      const lean = (slant * height) / 2;
      let d = "";
      for (let at = Math.abs(lean) + 1; at < width - Math.abs(lean); at += slant ? 8.5 : 6) {
        d += `M${(x + at + lean).toFixed(1)} ${y}l${-2 * lean} ${height}`;
      }
      rect.setAttribute("fill", ground);
      rect.after(shape(null, "path", { d, fill: "none", stroke: ink, "stroke-width": thickness }));
    }
  }
  for (const defs of svg.querySelectorAll("defs")) defs.remove();
}

/**
 * @param {Element} parent @param {LegendEntry[]} entries @param {number} top @param {number} width
 * @returns {number} where it ends
 */
function setLegend(parent, entries, top, width) {
  let [x, y] = [0, top];
  for (const { text, style, draw } of entries) {
    const entry = shape(parent, "g", { class: "legend" });
    draw(shape(entry, "g", { class: style }));
    const words = /** @type {SVGTextElement} */ (shape(entry, "text", { x: 40, y: 13 }, text));
    const length = 50 + 1.15 * words.getComputedTextLength(); // the reader's font may be wider
    if (x > 0 && x + length > width) [x, y] = [0, y + 24];
    entry.setAttribute("transform", `translate(${x} ${y})`);
    x += length;
  }
  return y + 24;
}

/** @param {Drawing} drawing @returns {string} */
function makeSlide({ svg: diagram, plot, scene, run, layout, view, margin, width, height }) {
  const svg = shape(document.body, "svg", { "font-family": "Helvetica, Arial, sans-serif" });
  shape(svg, "title", {}, `${titleOf(run)}: a space-time diagram`);
  const paper = shape(svg, "rect", { fill: "#fff" });
  const content = shape(svg, "g", { transform: `translate(${SLIDE_MARGIN} ${SLIDE_MARGIN})` });
  shape(content, "text", { class: "heading", y: 18 }, titleOf(run));
  shape(content, "text", { class: "totals", y: 38 }, `${verdictOf(run)}: ${run.totals}`);

  // The drawing reaches beyond the view, and what lies there needs no entry.
  svg.append(diagram);
  const left = svg.getBoundingClientRect().left + margin;
  const entries = legendEntries(scene, layout.logical).filter(({ style }) =>
    [...plot.querySelectorAll(`.${style.split(" ").join(".")}`)].map((it) => it.getBoundingClientRect())
      .some((box) => box.right > left && box.left < left + width));
  diagram.remove();
  const bottom = setLegend(content, entries, height + 58, view.width);

  const body = shape(content, "g", { transform: "translate(0 50)" });
  shape(shape(body, "clipPath", { id: "plot" }), "rect", { width, height });
  const clipped = shape(null, "g", { transform: `translate(${margin} 0)`, "clip-path": "url(#plot)" });
  clipped.append(...plot.children);
  plot.replaceWith(clipped);
  body.append(...diagram.children);

  const size = { width: view.width + 2 * SLIDE_MARGIN, height: Math.ceil(bottom) + 2 * SLIDE_MARGIN };
  for (const [name, value] of Object.entries(size)) {
    for (const element of [svg, paper]) element.setAttribute(name, String(value));
  }
  svg.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  inlineStyles(svg);
  spellOutPatterns(svg);
  svg.remove();
  return new XMLSerializer().serializeToString(svg);
}
