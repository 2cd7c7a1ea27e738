// The 3D view: one smooth chain, the ghost of another, and arrows between them. It is painted from
// back to front on a plain canvas, which needs no graphics card and is printed with the page.
// There may be any number of conditions, and `shown` may lie between two of them.

const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const mean = (points) => [0, 1, 2].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
const apart = (p, q) => Math.hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]);
const MARGIN = 26; // pixels around the structure, as are the next two
const LEAST_PIECE = 6;
const LEAST_ARROW = 16;

class View {
  shown = 0; // the condition whose chain is drawn
  at = 0; // where the chain is now, as it glides to that one
  hasGhost = true;
  chosen = new Set();
  hovered = -1;
  spots = []; // where each locus is on the canvas

  constructor(canvas, onHover, onPick) {
    this.canvas = canvas;
    let last = null, travelled = 0;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      [last, travelled] = [event, 0];
    };
    canvas.onpointermove = (event) => {
      onHover(last ? -1 : this.locusAt(event), event);
      if (!last) return;
      const dx = event.clientX - last.clientX, dy = event.clientY - last.clientY;
      [last, travelled] = [event, travelled + Math.hypot(dx, dy)];
      this.turn(dx / 130, dy / 130);
    };
    canvas.onpointerup = (event) => {
      if (!last || travelled > (isTouch(event) ? 12 : 4)) return;
      const locus = this.locusAt(event);
      onPick(locus);
      onHover(locus, event);
    };
    canvas.onlostpointercapture = () => (last = null);
    canvas.onpointerleave = (event) => isTouch(event) || onHover(-1, event);
    // A plain wheel scrolls the page. A pinch on a touchpad comes with Ctrl.
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.magnify(Math.exp(-Math.max(-25, Math.min(event.deltaY * (event.deltaMode ? 16 : 1), 25)) / 120));
    };
    canvas.onkeydown = (event) => {
      const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!step || event.altKey || event.metaKey) return;
      event.preventDefault();
      this.turn(step[0] / 8, step[1] / 8);
    };
  }

  open(section) {
    this.section = section;
    this.leading = new Set(section.leading);
    const all = section.points.flat();
    const along = [0, 1, 2].map((axis) => all.filter((_, k) => k % 3 === axis));
    const ends = along.map((values) => [-highest(values.map((each) => -each)), highest(values)]);
    this.middle = ends.map(([low, high]) => (low + high) / 2);
    this.halves = ends.map(([low, high]) => (high - low) / 2);
    this.reset();
  }

  reset() {
    this.set({ axes: [[1, 0, 0], [0, 1, 0], [0, 0, 1]], zoom: 1, centre: this.middle });
  }

  set(changes) {
    Object.assign(this, changes);
    this.frame ||= requestAnimationFrame(() => this.draw());
  }

  magnify(factor) {
    this.set({ zoom: Math.min(20, Math.max(0.4, this.zoom * factor)) });
  }

  turn(sideways, down) {
    const axes = [...this.axes];
    for (const [k, angle] of [[0, sideways], [1, -down]]) {
      const mixed = (first, second, sign) => first.map((each, c) => each * Math.cos(angle) + sign * second[c] * Math.sin(angle));
      [axes[k], axes[2]] = [mixed(axes[k], axes[2], 1), mixed(axes[2], axes[k], -1)];
    }
    this.set({ axes });
  }

  // Zooming then closes in on the chosen loci. `site` is their region's number, if they are one.
  choose(loci, site) {
    const places = this.section.contrast.flatMap((condition) => loci.map((locus) => this.place(locus, condition)));
    this.set({ chosen: new Set(loci), site, centre: loci.length ? mean(places) : this.middle });
  }

  // The condition that is drawn as a ghost: where the arrows start, or else where they end.
  get ghost() {
    const [from, to] = this.section.contrast;
    return Math.round(this.shown) === from ? to : from;
  }

  // The nearest locus within reach. Of those under the pointer, the foremost.
  locusAt(event) {
    const reach = isTouch(event) ? 24 : 10;
    let best = -1, least = Infinity;
    this.spots.forEach(([x, y, z], locus) => {
      const away = Math.hypot(x - event.offsetX, y - event.offsetY), cost = away - z / 100;
      if (away <= reach && cost < least) [best, least] = [locus, cost];
    });
    return best;
  }

  place(locus, at) {
    const before = this.section.points[Math.floor(at)], after = this.section.points[Math.ceil(at)], share = at % 1;
    return [0, 1, 2].map((axis) => before[3 * locus + axis] * (1 - share) + after[3 * locus + axis] * share);
  }

  // Every locus of one condition, in pixels. There is no perspective, so the scale bar holds everywhere.
  project(at, { width, height, scale }) {
    const pull = Math.max(0, 1 - 1 / this.zoom ** 2), origin = this.middle.map((each, c) => each + pull * (this.centre[c] - each));
    return this.section.region.map((_, locus) => {
      const point = this.place(locus, at).map((each, c) => scale * (each - origin[c]));
      const [x, y, z] = this.axes.map((axis) => axis[0] * point[0] + axis[1] * point[1] + axis[2] * point[2]);
      return [width / 2 + x, height / 2 - y, z];
    });
  }

  // Cuts a chain into curved pieces that meet smoothly. Loci that lie very close share a piece.
  pieces(spots) {
    const { arms, region } = this.section;
    return arms.flatMap(([first, last]) => {
      const loci = [first];
      for (let locus = first + 1; locus <= last; locus++) {
        const previous = loci.at(-1), differs = region[locus] !== region[previous] || this.chosen.has(locus) !== this.chosen.has(previous);
        if (locus === last || differs || apart(spots[locus], spots[previous]) >= LEAST_PIECE) loci.push(locus);
      }
      return loci.map((locus, k) => {
        const [from, to] = [loci[k - 1], loci[k + 1]].map((other) => mean([spots[locus], spots[other ?? locus]]));
        const path = new Path2D();
        path.moveTo(from[0], from[1]);
        path.quadraticCurveTo(spots[locus][0], spots[locus][1], to[0], to[1]);
        return { locus, path, spot: spots[locus] };
      });
    });
  }

  draw() {
    const { canvas, section } = this, { clientWidth: width, clientHeight: height } = canvas;
    const ratio = Math.max(2, devicePixelRatio), pen = canvas.getContext("2d");
    Object.assign(canvas, { width: width * ratio, height: height * ratio });
    pen.scale(ratio, ratio);

    // A change of condition glides, which shows what moved.
    const step = matchMedia("(prefers-reduced-motion)").matches ? Infinity : 0.06, left = this.shown - this.at;
    this.at = Math.abs(left) <= step ? this.shown : this.at + step * Math.sign(left);
    this.frame = cancelAnimationFrame(this.frame);
    if (this.at !== this.shown) this.set({});

    const tall = Math.max(this.halves[1], 0.4 * Math.max(...this.halves), 1e-6);
    const scale = this.zoom * Math.min((width / 2 - MARGIN) / this.halves[0], (height / 2 - MARGIN) / tall);
    const stage = { pen, width, height, scale, ink: themed("ink"), soft: themed("soft"), paper: themed("page") };
    const ghost = this.hasGhost ? this.project(this.ghost, stage) : null;
    this.spots = this.project(this.at, stage);
    const pieces = this.pieces(this.spots), ghostPieces = ghost ? this.pieces(ghost) : [];
    this.drawGhost(stage, ghostPieces, ghost);
    this.drawChain(stage, pieces);
    const labels = this.drawArrows(stage);
    const landmarks = section.landmarks.map(([text, loci]) => ({ text, spot: mean(loci.map((locus) => this.spots[locus])), isMinor: true }));
    drawLabels(stage, [...labels, ...landmarks], [...pieces, ...ghostPieces].map(({ spot }) => spot));
    drawScaleBar(stage, section.micrometres);
    if (this.hovered < 0) return;
    Object.assign(pen, { strokeStyle: stage.ink, lineWidth: 2 }).beginPath();
    pen.arc(...this.spots[this.hovered].slice(0, 2), 7, 0, 2 * Math.PI);
    pen.stroke();
  }

  // The chosen loci stand out of the ghost too, and a line joins the two places of each.
  drawGhost({ pen, ink, soft }, pieces, ghost) {
    for (const isLit of [false, true]) {
      const whole = new Path2D();
      for (const { locus, path } of pieces) if (this.chosen.has(locus) === isLit) whole.addPath(path);
      Object.assign(pen, { strokeStyle: soft, lineWidth: isLit ? 3 : 1, globalAlpha: isLit ? 0.7 : 0.28 }).stroke(whole);
    }
    Object.assign(pen, { strokeStyle: ink, lineWidth: 0.5, globalAlpha: 0.3 });
    for (const locus of ghost ? this.chosen : []) line(pen, ghost[locus], this.spots[locus]);
    pen.globalAlpha = 1;
  }

  drawChain({ pen, soft, paper }, pieces) {
    const { section, chosen, spots } = this, { colours, codes } = section.colourings[this.colouring];
    const own = codes[Math.min(Math.round(this.at), codes.length - 1)];
    Object.assign(pen, { strokeStyle: soft, lineWidth: 1 }).setLineDash([2, 4]);
    section.arms.slice(1).forEach(([first]) => line(pen, spots[first - 1], spots[first]));
    pen.setLineDash([]);
    pieces.sort((p, q) => chosen.has(p.locus) - chosen.has(q.locus) || p.spot[2] - q.spot[2]);
    pieces.forEach(({ locus, path }, rank) => {
      const isStrong = chosen.size ? chosen.has(locus) : this.leading.has(section.region[locus]);
      const weight = isStrong ? 7 : section.region[locus] || !this.leading.size ? 3.6 : 2.6;
      const lineWidth = weight * (0.8 + (0.35 * rank) / pieces.length) * this.zoom ** 0.3;
      // A rim of paper shows which strand is in front.
      Object.assign(pen, { strokeStyle: paper, lineWidth: lineWidth + 2, lineCap: "butt" }).stroke(path);
      const colour = colours[own[locus]], isFaded = chosen.size && !isStrong;
      Object.assign(pen, { strokeStyle: isFaded ? `color-mix(in srgb, ${colour} 40%, ${paper})` : colour, lineWidth, lineCap: "round" }).stroke(path);
    });
  }

  // One arrow for each of the strongest regions, or for what is chosen. Gives their labels.
  drawArrows(stage) {
    const { section, chosen, site } = this;
    const numbers = chosen.size ? [site] : section.leading;
    if (!numbers.length) return [];
    const [before, after] = section.contrast.map((condition) => this.project(condition, stage));
    return numbers.flatMap((number) => {
      const { loci, gene } = section.arrows[number] ?? { loci: [...chosen] };
      const [tail, head, spot] = [before, after, this.spots].map((spots) => mean(loci.map((locus) => spots[locus])));
      drawArrow(stage, tail, head);
      return number ? [{ text: String(number), gene, spot, avoid: [tail, mean([tail, head]), head] }] : [];
    });
  }
}

function line(pen, from, to) {
  pen.beginPath();
  pen.moveTo(from[0], from[1]);
  pen.lineTo(to[0], to[1]);
  pen.stroke();
}

// An arrow that is seen end on keeps its length, and gets a smaller head.
function drawArrow({ pen, ink, paper }, tail, head) {
  const length = Math.hypot(head[0] - tail[0], head[1] - tail[1]), size = 11 * Math.min(1, Math.max(0.55, length / LEAST_ARROW));
  const neck = length - size, shaft = Math.min(0, neck);
  const outline = [[shaft, 1.1], [neck, 1.1], [neck, 0.45 * size], [length, 0]];
  pen.save();
  pen.translate(tail[0], tail[1]);
  pen.rotate(Math.atan2(head[1] - tail[1], head[0] - tail[0]));
  pen.beginPath();
  for (const [x, y] of [...outline, ...outline.toReversed().map(([x, y]) => [x, -y])]) pen.lineTo(x, y);
  pen.closePath();
  Object.assign(pen, { strokeStyle: paper, fillStyle: ink, lineWidth: 2.5, lineJoin: "round" }).stroke();
  pen.fill();
  pen.restore();
}

// Each label takes the nearest place that covers no chain, arrow or label, with a line to its spot.
function drawLabels({ pen, width, height, ink, soft, paper }, labels, chain) {
  const taken = [{ x: width - 70, y: height - 12, half: 70 }]; // the scale bar
  const arrows = labels.flatMap(({ avoid }) => avoid ?? []);
  const fontOf = (style) => `${style} 12px system-ui, "Liberation Sans", sans-serif`;
  for (const { text, gene, spot, isMinor } of labels) {
    if (spot[0] < 0 || spot[0] > width || spot[1] < 0 || spot[1] > height) continue;
    const parts = [[text, fontOf(isMinor ? "400" : "700")], ...(gene ? [[` ${elided(gene, 14)}`, fontOf("italic 400")]] : [])];
    const widths = parts.map(([words, font]) => Object.assign(pen, { font }).measureText(words).width);
    const half = widths.reduce((a, b) => a + b) / 2 + 3;
    let best = { cost: Infinity };
    for (const reach of [14, 28, 44, 64, 90, 120]) {
      for (let angle = 0; angle < 6.28; angle += Math.PI / 8) {
        const x = Math.max(half, Math.min(spot[0] + (reach + half) * Math.cos(angle), width - half));
        const y = Math.max(10, Math.min(spot[1] - (reach + 8) * Math.sin(angle), height - 10));
        const covered = (spots) => spots.filter((each) => Math.abs(each[0] - x) < half + 5 && Math.abs(each[1] - y) < 13).length;
        const clashes = taken.filter((other) => Math.abs(other.x - x) < half + other.half && Math.abs(other.y - y) < 17).length;
        const cost = reach / 40 + covered(chain) + 20 * covered(arrows) + 100 * clashes;
        if (cost < best.cost) best = { x, y, half, cost };
      }
    }
    taken.push(best);
    const edge = [Math.max(best.x - half, Math.min(spot[0], best.x + half)), Math.max(best.y - 8, Math.min(spot[1], best.y + 8))];
    line(Object.assign(pen, { strokeStyle: soft, lineWidth: 0.7 }), edge, spot);
    Object.assign(pen, { textBaseline: "middle", lineJoin: "round", lineWidth: 3.5, strokeStyle: paper, fillStyle: isMinor ? soft : ink });
    parts.forEach(([words, font], k) => {
      const x = best.x - half + 3 + (k && widths[0]);
      Object.assign(pen, { font }).strokeText(words, x, best.y);
      pen.fillText(words, x, best.y);
    });
  }
}

function drawScaleBar({ pen, width, height, scale, soft }, micrometres) {
  const pixels = scale / (micrometres ?? 1), power = 10 ** Math.floor(Math.log10(80 / pixels));
  const length = power * [5, 2, 1].find((each) => each * power * pixels <= 80.001), start = width - 10 - length * pixels;
  line(Object.assign(pen, { strokeStyle: soft, lineWidth: 2, lineCap: "butt" }), [start, height - 12], [width - 10, height - 12]);
  Object.assign(pen, { font: '12px system-ui, "Liberation Sans", sans-serif', textAlign: "right", textBaseline: "middle", fillStyle: soft });
  pen.fillText(`${tidy(length)} ${micrometres ? "µm" : length === 1 ? "radius" : "radii"}`, start - 6, height - 12);
}
