// The track panel, drawn as report/track_panel.py describes it. Positions are in base pairs.

const LANE_HEIGHT = 58; // pixels, as are the next three
const TEXT_ROW = 15;
const LETTER_WIDTH = 7;
const HATCH_SPACING = 6;
const MOST_LETTERS = 36;
const SPAN_ROWS = 2;
const GENE_ROWS = 4;

const siteOf = (site) => (site ? { "data-site": site } : {});

function drawLegend(host, { title, legend }) {
  const line = host.appendChild(document.createElement("div"));
  line.className = "legend";
  line.appendChild(document.createElement("b")).textContent = title;
  addKeys(line, legend);
}

// Gives the spans whose text has room, each with the first free row and the middle of its text.
function fittingTexts({ at, left, right }, spans, rowCount) {
  const rows = Array.from({ length: rowCount }, () => []);
  return spans.flatMap((whole) => {
    const span = { ...whole, text: elided(whole.text, Math.min(MOST_LETTERS, (right - left) / LETTER_WIDTH - 2)) };
    const half = (LETTER_WIDTH * (span.text.length + 1)) / 2;
    const middle = Math.max(left + half, Math.min(at((span.start + span.end) / 2), right - half));
    const row = rows.findIndex((taken) => taken.every(([from, to]) => middle + half <= from || to <= middle - half));
    if (row < 0) return [];
    rows[row].push([middle - half, middle + half]);
    return [{ span, row, middle }];
  });
}

function drawShading({ svg, at, top, bottom }, { colour, opacity, is_hatched, spans }) {
  const height = bottom - top;
  for (const { start, end, site } of spans) {
    const box = { x: at(start), y: top, width: Math.max(2, at(end) - at(start)), height };
    if (is_hatched) {
      // An inner svg element cuts the strokes off at its edges.
      let d = "";
      for (let x = -height; x < box.width; x += HATCH_SPACING) d += `M${x} ${height}l${height} ${-height}`;
      add(add(svg, "svg", { ...box, ...siteOf(site) }), "path", { class: "hatching", d, stroke: colour, opacity });
    } else {
      add(svg, "rect", { class: "shade", ...box, fill: colour, opacity, ...siteOf(site) });
    }
  }
}

function drawBand({ svg, at, level }, { starts, ends }, { colour, opacity, low, high }) {
  const bars = starts.map((start, i) => {
    if (low[i] === null || high[i] === null || low[i] === high[i]) return "";
    return `M${at(start)} ${level(low[i])}V${level(high[i])}H${at(ends[i])}V${level(low[i])}z`;
  });
  add(svg, "path", { class: "band", d: bars.join(""), fill: colour, opacity });
}

function drawCurve({ svg, at, level }, { middles, breaks }, { colour, values, opacity, is_dashed }) {
  const afterGap = new Set([0, ...breaks]);
  const steps = values.map((value, i) => {
    if (value === null) return "";
    const point = `${at(middles[i])} ${level(value)}`;
    // A step of no length shows a locus that has no neighbours.
    return afterGap.has(i) || values[i - 1] === null ? `M${point}h0` : `L${point}`;
  });
  add(svg, "path", { class: is_dashed ? "curve broken" : "curve", d: steps.join(""), stroke: colour, opacity });
}

function drawGenes(plot, genes) {
  const { svg, at, left, right, top, bottom } = plot;
  const inside = genes.filter(({ start, end }) => at(end) > left && at(start) < right);
  const bar = ({ start, end }, y) => `M${Math.max(left, at(start))} ${y}H${Math.min(right, Math.max(at(end), at(start) + 1))}`;
  add(svg, "path", { class: "gene", d: inside.map((gene) => bar(gene, bottom - 4)).join("") });
  for (const { span, row, middle } of fittingTexts(plot, inside, GENE_ROWS)) {
    const y = top + TEXT_ROW * (row + 1);
    add(svg, "text", { class: "gene-name", x: middle, y: y - 4, "text-anchor": "middle" }, span.text);
    add(svg, "path", { class: "gene", d: bar(span, y - 1) });
  }
}

function drawLane(host, panel, lane, xLabel) {
  drawLegend(host, lane);
  const inUnit = (position) => position / panel.unit_size;
  const height = LANE_HEIGHT * lane.height + (xLabel ? 44 : 14);
  const axes = chart(host, { height, top: 6, x: panel.limits.map(inUnit), y: lane.limits, yTicks: lane.ticks, yNames: lane.tick_labels, xLabel });
  const [floor, ceiling] = lane.limits;
  const at = (position) => +axes.x(inUnit(position)).toFixed(2);
  const level = (value) => +axes.y(Math.max(floor, Math.min(value, ceiling))).toFixed(1);
  const plot = { ...axes, at, level }, { svg, left, right, top } = axes;
  svg.setAttribute("aria-label", lane.title);
  for (const shading of lane.shadings) drawShading(plot, shading);
  for (const band of lane.bands) drawBand(plot, panel, band);
  for (const { value, colour, is_dashed } of lane.thresholds) {
    if (value < floor || value > ceiling) continue;
    add(svg, "path", { class: is_dashed ? "level dashed" : "level", d: `M${left} ${level(value)}H${right}`, stroke: colour });
  }
  for (const curve of lane.curves.toSorted((a, b) => a.opacity - b.opacity)) drawCurve(plot, panel, curve);
  for (const { colour, loci, values, sites } of lane.markers) {
    loci.forEach((locus, k) => {
      const d = `M${at(panel.middles[locus])} ${level(values[k]) - 3}l5 -9h-10z`;
      add(svg, "path", { class: "summit", d, fill: colour, ...siteOf(sites[k]) });
    });
  }
  for (const { span, row, middle } of fittingTexts(plot, lane.labelled_spans, SPAN_ROWS)) {
    const place = { x: middle, y: top + TEXT_ROW * (row + 1) - 3, "text-anchor": "middle" };
    add(svg, "text", { class: "label", ...place, ...siteOf(span.site) }, span.text);
  }
  if (lane.genes.length) drawGenes(plot, lane.genes);
  return plot;
}

// Gives a function that marks a locus on the top lane's first curve, or none for -1.
function drawTrackPanel(host, described, onHover) {
  const { starts, ends, lanes, unit_size, position_label } = described;
  const middles = starts.map((start, i) => (start + ends[i]) / 2);
  const panel = { ...described, middles };
  host.replaceChildren();
  const plots = lanes.map((lane) => drawLane(host, panel, lane, lane === lanes.at(-1) && position_label));
  for (const { svg, valueAt } of plots) {
    svg.onpointerup = svg.onpointermove = (event) => {
      const position = valueAt(event) * unit_size;
      const nearness = middles.map((middle) => -Math.abs(middle - position));
      onHover(nearness.indexOf(highest(nearness)), event);
    };
    svg.onpointerleave = (event) => isTouch(event) || onHover(-1, event);
  }
  const { svg, at, level } = plots[0];
  const cursor = add(svg, "circle", { r: 0, class: "label", "pointer-events": "none" });
  return (locus) => {
    const place = locus < 0 ? { r: 0 } : { r: 4, cx: at(middles[locus]), cy: level(lanes[0].curves[0].values[locus]) };
    for (const [name, value] of Object.entries(place)) cursor.setAttribute(name, value);
  };
}

// Says what a lane's curves and bands are at one locus.
function describeLocus({ title, curves, bands }, locus) {
  const shown = (value) => value?.toFixed(3) ?? "unknown";
  return [
    ...curves.map(({ label, values }) => `${label || title}: ${shown(values[locus])}`),
    ...bands.map(({ label, low, high }) => `${label}: ${shown(low[locus])} to ${shown(high[locus])}`),
  ].join("\n");
}
