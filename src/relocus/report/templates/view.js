// The 3D view. Beads are painted from back to front on a plain canvas, which needs no graphics
// card and is printed with the page.

const SHADES = 32, EYE = 4; // EYE is the camera's distance, in the structure's half widths
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const spheres = new Map();

function sphere(colour) {
  if (!spheres.has(colour)) {
    const image = Object.assign(document.createElement("canvas"), { width: 48, height: 48 });
    const pen = image.getContext("2d"), light = pen.createRadialGradient(17, 15, 1, 22, 22, 27);
    [[0, "#ffffffa0"], [0.45, "#ffffff00"], [0.55, "#00000000"], [1, "#00000070"]].forEach((stop) => light.addColorStop(...stop));
    pen.arc(24, 24, 23.5, 0, 2 * Math.PI);
    for (pen.fillStyle of [colour, light]) pen.fill();
    spheres.set(colour, image);
  }
  return spheres.get(colour);
}

function shadesOf(ramp) {
  const channels = ramp.map((hex) => [1, 3, 5].map((k) => parseInt(hex.slice(k, k + 2), 16)));
  return Array.from({ length: SHADES + 1 }, (_, level) => {
    const place = (level / SHADES) * (ramp.length - 1), k = Math.min(Math.floor(place), ramp.length - 2);
    return `rgb(${channels[k].map((low, c) => Math.round(low + (place - k) * (channels[k + 1][c] - low)))})`;
  });
}

class View {
  sides = "both";
  colouring = "moved";
  blend = [0, 1]; // where each of the two chains is, between A and B
  chosen = new Set();
  hovered = -1;
  beads = [];

  constructor(canvas, { ramp, leastTop, tints }, onHover, onPick) {
    this.tints = tints;
    this.leastTop = leastTop;
    this.canvas = canvas;
    this.shades = shadesOf(ramp);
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
    canvas.onpointerup = (event) => last && travelled < 4 && onPick(this.locusAt(event));
    canvas.onlostpointercapture = () => (last = null);
    canvas.onpointerleave = (event) => onHover(-1, event);
    canvas.onwheel = (event) => {
      event.preventDefault();
      this.magnify(Math.exp(-event.deltaY / (event.deltaMode ? 20 : 600)));
    };
    canvas.onkeydown = (event) => {
      const step = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
      if (!step) return;
      event.preventDefault();
      this.turn(step[0] / 8, step[1] / 8);
    };
  }

  open(section) {
    this.section = section;
    const top = (values) => values && Math.max(highest(values.filter((_, locus) => !(locus in section.aside))), this.leastTop);
    this.most = { moved: top(section.moved), effect: top(section.effect) };
    this.leading = new Set(section.leading);
    this.breaks = new Set(section.breaks);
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

  // Zooming then closes in on the chosen loci.
  choose(loci) {
    const mean = (axis) => loci.reduce((sum, i) => sum + this.section.points[0][3 * i + axis] + this.section.points[1][3 * i + axis], 0) / (2 * loci.length);
    this.set({ chosen: new Set(loci), centre: loci.length ? [0, 1, 2].map(mean) : this.middle });
  }

  locusAt({ offsetX, offsetY }) {
    const within = (slack) => this.beads.findLast((bead) => Math.hypot(bead.x - offsetX, bead.y - offsetY) <= bead.r + slack);
    return (within(0) ?? within(5))?.locus ?? -1;
  }

  // One chain on the screen, `share` of the way from A to B.
  project(share, side, width, height) {
    const { points: [a, b], moved } = this.section, reach = Math.max(...this.halves);
    const fit = 0.84 * Math.min(width / 2 / this.halves[0], height / 2 / Math.max(this.halves[1], 0.6 * reach));
    const pull = Math.max(0, 1 - 1 / this.zoom ** 2), origin = this.middle.map((each, c) => each + pull * (this.centre[c] - each));
    const size = Math.min(7, Math.max(1.6, 85 / Math.sqrt(moved.length))) * Math.sqrt(this.zoom);
    return moved.map((_, locus) => {
      const point = origin.map((each, c) => a[3 * locus + c] * (1 - share) + b[3 * locus + c] * share - each);
      const [x, y, z] = this.axes.map((axis) => axis[0] * point[0] + axis[1] * point[1] + axis[2] * point[2]);
      const near = EYE / Math.max(0.5, EYE - z / reach / 2), scale = fit * this.zoom * near;
      return { locus, side, z, x: width / 2 + x * scale, y: height / 2 - y * scale, r: size * near };
    });
  }

  draw() {
    const { canvas, section, chosen } = this, { clientWidth: width, clientHeight: height } = canvas;
    const ratio = Math.max(2, devicePixelRatio), pen = canvas.getContext("2d");
    Object.assign(canvas, { width: width * ratio, height: height * ratio });
    pen.scale(ratio, ratio);

    // A change of condition glides, which shows what moved.
    const goal = { a: [0, 0], b: [1, 1], both: [0, 1] }[this.sides];
    const step = matchMedia("(prefers-reduced-motion)").matches ? 1 : 0.07;
    this.blend = this.blend.map((now, k) => (Math.abs(goal[k] - now) <= step ? goal[k] : now + step * Math.sign(goal[k] - now)));
    this.frame = cancelAnimationFrame(this.frame);
    if (this.blend.some((now, k) => now !== goal[k])) this.set({});
    const single = this.blend[0] === this.blend[1];
    const chains = (single ? [Math.round(this.blend[0])] : [0, 1]).map((side) => this.project(this.blend[side], side, width, height));

    const colours = Object.fromEntries(["a", "b", "ink", "card", "region", "neutral"].map((name) => [name, themed(name)]));
    const own = (bead) => colours["ab"[bead.side]];
    const isLeading = (locus) => this.leading.has(section.region[locus]);
    const counted = (colour) => ({ locus }) => (locus in section.aside ? this.tints.aside : colour(locus));
    const shaded = (name) => counted((locus) => this.shades[Math.round((SHADES * section[name][locus]) / this.most[name])]);
    const colourOf = {
      moved: shaded("moved"),
      effect: shaded("effect"),
      region: counted((locus) => (isLeading(locus) ? colours.region : section.region[locus] ? this.tints.weak : colours.neutral)),
      side: own,
    }[this.colouring];
    // Each bead draws its half of every link, so that links too are in order of depth.
    const links = (from, others, strokeStyle, lineWidth) => {
      Object.assign(pen, { strokeStyle, lineWidth }).beginPath();
      for (const to of others.filter(Boolean)) {
        pen.moveTo(from.x, from.y);
        pen.lineTo((from.x + to.x) / 2, (from.y + to.y) / 2);
      }
      pen.stroke();
    };
    this.beads = chains.flat().sort((p, q) => chosen.has(p.locus) - chosen.has(q.locus) || p.z - q.z);
    for (const bead of this.beads) {
      const { locus, side, x, y } = bead, lit = chosen.has(locus);
      const strength = chosen.size && !lit ? 0.22 : 1;
      pen.globalAlpha = 0.75 * strength;
      const chain = chains[single ? 0 : side];
      const beside = [!this.breaks.has(locus) && chain[locus - 1], !this.breaks.has(locus + 1) && chain[locus + 1]];
      links(bead, beside, own(bead), Math.max(0.6, 0.26 * bead.r));
      pen.globalAlpha = strength;
      if (lit && !single) links(bead, [chains[1 - side][locus]], colours.ink, 0.7);
      bead.r *= lit ? 1.3 : isLeading(locus) ? 1.15 : single ? 0.9 : 0.72;
      pen.drawImage(sphere(lit && !single ? own(bead) : colourOf(bead)), x - bead.r, y - bead.r, 2 * bead.r, 2 * bead.r);
    }
    pen.globalAlpha = 1;
    this.annotate(pen, chains, colours);
  }

  // The numbers of the strongest regions or the chosen one, each over its highest bead, and a ring on the hovered locus.
  annotate(pen, chains, { ink, card }) {
    const tops = new Map();
    for (const bead of this.beads) {
      const number = this.section.region[bead.locus];
      if (number && (this.chosen.size ? this.chosen.has(bead.locus) : this.leading.has(number)) && !(tops.get(number)?.y < bead.y)) tops.set(number, bead);
    }
    Object.assign(pen, { font: "700 12px system-ui, sans-serif", textAlign: "center", lineJoin: "round", lineWidth: 3.5, strokeStyle: card, fillStyle: ink });
    const written = [];
    for (const [number, { x, y, r }] of [...tops].sort(([a], [b]) => a - b)) {
      let top = y - r - 4;
      while (written.some((other) => Math.abs(other.x - x) < 20 && Math.abs(other.top - top) < 12)) top -= 4;
      written.push({ x, top });
      pen.strokeText(number, x, top);
      pen.fillText(number, x, top);
    }
    for (const bead of chains.map((chain) => chain[this.hovered]).filter(Boolean)) {
      Object.assign(pen, { strokeStyle: ink, lineWidth: 2 }).beginPath();
      pen.arc(bead.x, bead.y, bead.r + 3, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}
