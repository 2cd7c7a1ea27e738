// One chromosome and one selection, which the view, the charts and the tables all follow.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const { ramp, least_top, tints, sections } = JSON.parse(one("#data").textContent);
const view = new View(one("#view"), { ramp, leastTop: least_top, tints }, hover, (locus) => choose(sitesAt(locus)[0]));
let index = 0, chosen, markLocus;

// "region 3" and "peak 1", each with its section and loci.
const sites = new Map();
sections.forEach(({ region, peaks }, section) => {
  const put = (site, locus) => (sites.get(site) ?? sites.set(site, { section, loci: [] }).get(site)).loci.push(locus);
  region.forEach((number, locus) => number && put(`region ${number}`, locus));
  for (const { number, first, last } of peaks) for (let i = first; i <= last; i++) put(`peak ${number}`, i);
});

function sitesAt(locus) {
  return [...sites].filter(([, { section, loci }]) => section === index && loci.includes(locus)).map(([site]) => site);
}

function hover(locus, { clientX, clientY }) {
  const tip = one("#tip"), { chrom, starts, ends, lanes, unit, unit_size } = sections[index].panel;
  const { aside } = sections[index];
  if (locus !== view.hovered) view.set({ hovered: locus });
  markLocus(locus);
  tip.hidden = locus < 0;
  if (tip.hidden) return;
  tip.textContent = [
    `${chrom}:${tidy(starts[locus] / unit_size)}-${tidy(ends[locus] / unit_size)} ${unit}`,
    describeLocus(lanes[0], locus),
    ...sitesAt(locus).map((site) => `In ${site}`),
    ...(locus in aside ? [`Set aside: ${aside[locus]}`] : []),
  ].join("\n");
  tip.style.left = `${Math.min(clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 6)}px`;
  tip.style.top = `${Math.min(clientY + 16, innerHeight - tip.offsetHeight - 6)}px`;
}

function drawCharts() {
  const section = sections[index];
  markLocus = drawTrackPanel(one("#track"), section.panel, hover);
  if (section.null.length) drawHistograms(one("#null"), section.null);
  if (section.decay) drawDecay(one(`[data-section="${index}"] .decay`), section.decay);
  for (const host of all("[data-fish]")) drawHistograms(host, sections[host.dataset.fish].fish);
  highlight();
}

function highlight() {
  for (const node of all("[data-site]")) node.classList.toggle("chosen", node.dataset.site === chosen);
  view.choose(sites.get(chosen)?.loci ?? []);
}

function showRamp() {
  const top = view.most[view.colouring];
  one("#ramp").hidden = !top;
  if (!top) return;
  const grey = Object.keys(sections[index].aside).length ? "; grey is set aside" : "";
  one("#ramp span").textContent = `${top.toPrecision(2)} radii${grey}`;
}

function openSection(number) {
  one("#section").value = index = +number;
  if (sites.get(chosen)?.section !== index) chosen = undefined;
  for (const node of all("[data-section]")) node.hidden = +node.dataset.section !== index;
  for (const node of all("[data-open]")) node.classList.toggle("chosen", +node.dataset.open === index);
  for (const node of all(".section-name")) node.textContent = one("#section").selectedOptions[0].text;
  view.open(sections[index]);
  showRamp();
  drawCharts();
}

function choose(site) {
  chosen = site === chosen ? undefined : site;
  if (chosen && sites.get(chosen).section !== index) openSection(sites.get(chosen).section);
  highlight();
  // Only the table scrolls, not the page.
  const row = one("#regions .chosen"), list = row?.closest(".scroll");
  if (!row) return;
  const [inner, outer] = [row, list].map((node) => node.getBoundingClientRect());
  if (inner.top < outer.top + 20 || inner.top > outer.bottom - 30) list.scrollTop += inner.top - outer.top - 40;
}

function showSides(sides) {
  view.set({ sides });
  for (const button of all("[data-sides]")) button.setAttribute("aria-pressed", button.dataset.sides === sides);
}

function activate({ target }) {
  const { site } = target.closest("[data-site]")?.dataset ?? {}, { open } = target.closest("[data-open]")?.dataset ?? {};
  const { sides } = target.closest("[data-sides]")?.dataset ?? {}, { zoom } = target.dataset;
  const elsewhere = target.closest("#overview, #marks, #peaks");
  if (target.closest("summary u")) return;
  if (site) choose(site);
  else if (open) openSection(open);
  if (elsewhere && (open || (site && chosen))) one("#structures").scrollIntoView({ behavior: "smooth" });
  if (sides) showSides(sides);
  if (zoom) view.magnify(zoom);
}

addEventListener("click", activate);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") choose(undefined);
  if (event.key === "Enter" && event.target.matches("[data-site]")) activate(event);
});
addEventListener("resize", drawCharts);
for (const [name, widest] of [["beforeprint", 820], ["afterprint", Infinity]]) {
  addEventListener(name, () => {
    squeeze = Math.min(1, widest / one("main").clientWidth);
    drawCharts();
    view.draw();
  });
}
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => view.draw());
one("#section").onchange = ({ target }) => openSection(target.value);
one("#reset").onclick = () => {
  view.reset();
  choose(undefined);
};
one("#colouring").onchange = ({ target }) => {
  view.set({ colouring: target.value });
  showRamp();
};

one("#colouring").value = view.colouring;
showSides(view.sides);
openSection(sites.get("region 1")?.section ?? 0);
