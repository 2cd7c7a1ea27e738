// The charts, as SVG. Names from users' files only ever become text nodes.

let squeeze = 1; // under 1 on paper, where a chart as wide as the screen would shrink its text

function add(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent.appendChild(node);
}

const tidy = (value) => String(+value.toPrecision(10));
const highest = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

const isTouch = (event) => event.pointerType === "touch";

// Cuts out the middle of a long name, since names differ most at their ends.
function elided(text, most) {
  const letters = [...text], kept = Math.max(2, Math.floor(most) - 1);
  if (letters.length <= kept + 1) return text;
  return `${letters.slice(0, Math.ceil(kept / 2)).join("")}…${letters.slice(-Math.floor(kept / 2)).join("")}`;
}

// Shortens a text of a chart until it is no wider than `room`.
function fit(node, room) {
  const whole = node.textContent;
  for (let most = whole.length, width; most > 3 && (width = node.getComputedTextLength()) > room; ) {
    most = Math.min(most - 1, Math.floor((most * room) / width));
    node.textContent = elided(whole, most);
  }
}

function ticks([low, high], count, least = 0) {
  const rough = Math.max((high - low) / count, least), power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((each) => each * power >= rough);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, k) => (first + k) * step);
}

// Axes as wide as `host`. Gives the element, and the scales from data to pixels.
function chart(host, { height, x: xs, y: ys, title, xLabel, yLabel, yTicks, yNames, top = 28, left = 52, under = 8, leastStep = [0, 0], name = tidy }) {
  const width = Math.max(host.clientWidth * squeeze, 280), right = width - 12;
  const bottom = height - (xLabel ? 38 : under);
  const svg = add(host, "svg", { class: "chart", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title ?? yLabel });
  const x = (value) => left + ((value - xs[0]) / (xs[1] - xs[0])) * (right - left);
  const y = (value) => bottom - ((value - ys[0]) / (ys[1] - ys[0])) * (bottom - top);
  for (const tick of yTicks ?? ticks(ys, Math.max(3, (bottom - top) / 30), leastStep[1])) {
    add(svg, "path", { class: "grid", d: `M${left} ${y(tick)}H${right}` });
    add(svg, "text", { x: left - 6, y: y(tick) + 4, "text-anchor": "end" }, yNames?.[yTicks.indexOf(tick)] ?? name(tick));
  }
  if (xLabel) {
    add(svg, "path", { class: "axis", d: `M${left} ${bottom}H${right}` });
    for (const tick of ticks(xs, width / 70, leastStep[0])) {
      add(svg, "path", { class: "axis", d: `M${x(tick)} ${bottom}v4` });
      add(svg, "text", { x: x(tick), y: bottom + 17, "text-anchor": "middle" }, name(tick));
    }
    add(svg, "text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, xLabel);
  }
  if (yLabel) add(svg, "text", { transform: `translate(11 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" }, yLabel);
  if (title) fit(add(svg, "text", { class: "title", x: left, y: 13 }, title), width - left);
  const valueAt = (event) => {
    const pixel = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse()).x;
    return xs[0] + ((pixel - left) / (right - left)) * (xs[1] - xs[0]);
  };
  return { svg, x, y, left, right, top, bottom, valueAt };
}

const through = ({ x, y }, xs, ys) => xs.map((each, i) => `${x(each).toFixed(1)} ${y(ys[i]).toFixed(1)}`).join("L");

function drawHistograms(host, histograms) {
  // All cells come first, since each one's width depends on how many there are.
  const cells = histograms.map(() => document.createElement("figure"));
  host.replaceChildren(...cells);
  histograms.forEach(({ title, quantity, counted, counts, edges, limits, pins, threshold, level }, k) => {
    const peak = 1.15 * Math.max(1, ...counts);
    const axes = { height: 250, x: limits, y: [0, peak], title, xLabel: quantity, yLabel: counted, top: 36, leastStep: [0, 1] };
    const { svg, x, y, left, right, top, bottom } = chart(cells[k], axes);
    counts.forEach((count, i) => {
      const width = 0.9 * (x(edges[i + 1]) - x(edges[i]));
      add(svg, "rect", { class: "mass", x: x(edges[i]), y: y(count), width, height: bottom - y(count) });
    });
    if (threshold !== null) {
      add(svg, "path", { class: "threshold", d: `M${x(threshold)} ${bottom}V${top}` });
      add(svg, "text", { x: x(threshold), y: top - 5, "text-anchor": "middle" }, level);
    }
    for (const { value, height, label, colour, region } of pins) {
      const head = y(height * peak), site = region ? { "data-site": `region ${region}` } : {};
      add(svg, "path", { d: `M${x(value)} ${bottom}V${head}`, stroke: colour, "stroke-width": 1.5 });
      add(svg, "circle", { cx: x(value), cy: head, r: 4.5, fill: colour, ...site });
      const text = add(svg, "text", { class: "label", x: x(value) + 7, y: head + 4, ...site }, label);
      const room = right + 4 - x(value), isCramped = room < Math.min(text.getComputedTextLength(), 90);
      if (isCramped) Object.entries({ x: x(value) - 7, "text-anchor": "end" }).forEach((pair) => text.setAttribute(...pair));
      fit(text, Math.min(isCramped ? x(value) - 7 - left : room, 150));
    }
  });
}

function drawDecay(host, [separations, ...sides]) {
  const padded = (values) => [Math.min(...values) - 0.1, Math.max(...values) + 0.1];
  host.replaceChildren();
  const plot = chart(host, {
    height: 260, x: padded(separations), y: padded(sides.flat()), leastStep: [1, 1], name: (power) => tidy(10 ** power),
    title: "Decay of contacts", xLabel: "Genomic separation (Mb)", yLabel: "Relative contact",
  });
  sides.forEach((values, side) => {
    add(plot.svg, "path", { class: "curve", d: `M${through(plot, separations, values)}`, style: `stroke:var(--${"ab"[side]});stroke-width:2.2` });
  });
}
