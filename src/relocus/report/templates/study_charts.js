// A study's charts: heat maps, paths through the conditions, and the map of its samples.

const ROW = 17; // pixels, as are the next two
const LONGEST_NAME = 130;
const TURNED_NAME = 78;

const element = (tag, properties, ...children) => {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
};
const widthOf = (host) => Math.max(host.clientWidth * squeeze, 280);
const ruler = Object.assign(element("canvas", {}).getContext("2d"), { font: `11.5px ${getComputedStyle(document.body).fontFamily}` });
const widest = (names) => 2 + highest(names.map((name) => ruler.measureText(name).width));

// Fills the cell of each row and column with its colour, in one path for each colour.
function drawCells(svg, { colours, codes }, box) {
  const paths = colours.map(() => "");
  codes.forEach((own, row) => own.forEach((code, column) => {
    const [x, y, width, height] = box(row, column).map((each) => +each.toFixed(2));
    paths[code] += `M${x} ${y}h${width}v${height}h${-width}z`;
  }));
  paths.forEach((d, code) => d && add(svg, "path", { d, fill: colours[code], "shape-rendering": "crispEdges" }));
}

function drawScale(host, title, colouring) {
  const key = host.appendChild(element("div", { className: "legend" }));
  drawKey(key, colouring);
  key.prepend(element("b", {}, title));
}

// Loci by conditions, under the regions of the chosen contrast.
function drawHeatMaps(host, section, onHover) {
  const { conditions, starts, ends_of_bins: ends, region, heat, chrom } = section;
  const left = 14 + Math.min(widest(conditions), LONGEST_NAME, 0.25 * widthOf(host));
  host.replaceChildren();
  heat.forEach((map, k) => {
    const cell = host.appendChild(element("figure", {})), top = !k && section.leading.length ? 16 : 4;
    drawScale(cell, map.title, map);
    const xLabel = k === heat.length - 1 ? `${elided(chrom, 24)} (Mb)` : "", row = conditions.length > 3 ? ROW : 1.4 * ROW;
    const height = top + row * conditions.length + (xLabel ? 38 : 8);
    const { svg, x, valueAt } = chart(cell, { height, top, left, xLabel, x: [starts[0] / 1e6, ends.at(-1) / 1e6], y: [0, 1], yTicks: [] });
    svg.ariaLabel = map.title;
    const span = (first, last) => [x(starts[first] / 1e6), x(ends[last] / 1e6) - x(starts[first] / 1e6)];
    drawCells(svg, map, (condition, locus) => {
      const [from, width] = span(locus, locus);
      return [from, top + row * condition, width + 0.3, row];
    });
    conditions.forEach((name, condition) => {
      const place = { x: left - 6, y: top + row * (condition + 0.5) + 4, "text-anchor": "end", "data-condition": condition };
      fit(add(svg, "text", place, name), left - 7);
    });
    for (let first = 0, last = 0; !k && first < region.length; first = ++last) {
      while (region[last + 1] === region[first] && starts[last + 1] === ends[last]) last++;
      if (!region[first]) continue;
      const [from, width] = span(first, last), kind = section.leading.includes(region[first]) ? "called" : "called weak";
      add(svg, "rect", { class: kind, x: from, y: 3, width: Math.max(1, width - 0.5), height: 9, "data-site": `region ${region[first]}` });
    }
    svg.onpointermove = svg.onpointerup = (event) => {
      const position = 1e6 * valueAt(event);
      onHover(starts.findIndex((start, locus) => start <= position && position < ends[locus]), event);
    };
    svg.onpointerleave = (event) => isTouch(event) || onHover(-1);
  });
}

// Axes with a step for each condition. Names that do not fit side by side are turned.
function pathChart(host, conditions, values, options) {
  const step = (widthOf(host) - 64) / conditions.length, isTurned = widest(conditions) > step - 2;
  const under = isTurned ? 22 + 0.72 * Math.min(widest(conditions), TURNED_NAME) : 24;
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)], margin = 0.08 * (high - low) || 1;
  const plot = chart(host, { ...options, under, height: options.height + under, x: [-0.5, conditions.length - 0.5], y: [low - margin, high + margin] });
  const { svg, x, y, left, right, bottom } = plot;
  add(svg, "path", { class: "axis", d: `M${left} ${y(0)}H${right}` });
  conditions.forEach((name, k) => {
    if (k % Math.ceil(15 / step)) return;
    const transform = `translate(${x(k)} ${bottom + (isTurned ? 10 : 16)}) rotate(${isTurned ? -45 : 0})`;
    fit(add(svg, "text", { transform, "text-anchor": isTurned ? "end" : "middle", "data-condition": k }, name), isTurned ? Math.min(TURNED_NAME, 1.4 * (x(k) - 8)) : step);
  });
  return { ...plot, line: (path, kind) => add(svg, "path", { class: kind, d: `M${through(plot, [...path.keys()], path)}` }) };
}

function drawPath(host, { conditions, colours, is_timed }, { path, half_width }) {
  host.replaceChildren();
  const bounds = [-1, 1].map((sign) => path.map((move, k) => move + sign * half_width[k]));
  const { svg, x, y, line } = pathChart(host, conditions, bounds.flat(), { height: 210, top: 10, yLabel: "Move (radii)" });
  if (is_timed) line(path, "curve path");
  path.forEach((move, k) => {
    add(svg, "path", { class: "interval", d: `M${x(k)} ${y(bounds[0][k])}V${y(bounds[1][k])}` });
    const dot = add(svg, "circle", { class: "stop", cx: x(k), cy: y(move), r: 5, fill: colours[k] });
    add(dot, "title", {}, `${conditions[k]}: ${move.toFixed(2)} (${bounds[0][k].toFixed(2)} to ${bounds[1][k].toFixed(2)})`);
  });
}

// A region's path in the height of a line of text, over the band of its intervals.
function sparkline(host, { path, half_width }) {
  const [lows, highs] = [-1, 1].map((sign) => path.map((move, k) => move + sign * half_width[k]));
  const low = Math.min(...lows), high = Math.max(...highs), steps = [...path.keys()];
  const plot = { x: (k) => 2 + (60 * k) / (path.length - 1), y: (move) => 21 - (20 * (move - low)) / (high - low || 1) };
  const svg = add(host, "svg", { class: "chart spark", viewBox: "0 0 64 22", role: "img", "aria-label": "Its path" });
  add(svg, "path", { class: "mass", d: `M${through(plot, steps, highs)}L${through(plot, steps.toReversed(), lows.toReversed())}z` });
  add(svg, "path", { class: "curve path", d: `M${through(plot, steps, path)}` });
}

function drawGroups(host, { conditions, groups }) {
  const cells = groups.map(() => element("figure", {})), values = groups.flatMap(({ members }) => members.flat());
  host.replaceChildren(...cells);
  groups.forEach(({ title, mean: path, members }, k) => {
    const { line } = pathChart(cells[k], conditions, values, { height: 140, title, yLabel: "Share of the move" });
    for (const member of members) line(member, "curve member");
    line(path, "curve path");
  });
}

function drawSampleMap(host, { conditions, colours, is_timed, samples }) {
  host.replaceChildren();
  // Both axes have one scale, or near samples would look far apart.
  const height = 320, aspect = (widthOf(host) - 64) / (height - 48);
  const [wide, tall] = [0, 1].map((axis) => highest(samples.places.map((place) => Math.abs(place[axis]))));
  const reach = 1.2 * Math.max(wide / aspect, tall, samples.top / 4);
  const axes = { height, top: 10, leastStep: [0.01, 0.01], x: [-reach * aspect, reach * aspect], y: [-reach, reach], xLabel: "First axis (radii)", yLabel: "Second axis (radii)" };
  const plot = chart(host, axes), { svg, x, y } = plot;
  const middles = conditions.map((_, k) => mean(samples.places.filter((_, sample) => samples.conditions[sample] === k)));
  if (is_timed) add(svg, "path", { class: "curve member", d: `M${through(plot, ...[0, 1].map((axis) => middles.map((each) => each[axis])))}` });
  samples.places.forEach(([first, second], sample) => {
    const condition = samples.conditions[sample], dot = add(svg, "g", {});
    add(dot, "title", {}, samples.names[sample]);
    add(dot, "circle", { class: "sample", cx: x(first), cy: y(second), r: 10, fill: colours[condition] });
    add(dot, "text", { class: "on-colour", x: x(first), y: y(second) + 4, "text-anchor": "middle" }, condition + 1);
  });
  const keys = conditions.map((name, k) => ({ label: `${k + 1}: ${elided(name, 30)}`, colour: colours[k], symbol: "area", opacity: 1 }));
  addKeys(host.appendChild(element("div", { className: "legend" })), keys);
}

function drawSampleDistances(host, { samples }) {
  const { names, distances, codes } = samples, width = widthOf(host);
  host.replaceChildren();
  drawScale(host, "Distances", samples);
  const left = 10 + Math.min(widest(names), LONGEST_NAME, 0.3 * width), side = Math.min(90, Math.min(width - left, 330) / names.length);
  const svg = add(host, "svg", { class: "chart", viewBox: `0 0 ${width} ${side * names.length + 8}`, role: "img", "aria-label": "The distances between samples" });
  drawCells(svg, samples, (row, column) => [left + side * column, 4 + side * row, side, side]);
  names.forEach((name, row) => {
    const y = side * (row + 0.5) + 8;
    if (side >= 11) fit(add(svg, "text", { x: left - 6, y, "text-anchor": "end" }, name), left - 7);
    if (side >= 30) distances[row].forEach((distance, column) => {
      const kind = codes[row][column] > 0.62 * samples.colours.length ? "on-dark" : "on-colour";
      if (column !== row) add(svg, "text", { class: kind, x: left + side * (column + 0.5), y, "text-anchor": "middle" }, distance.toFixed(2));
    });
  });
}
