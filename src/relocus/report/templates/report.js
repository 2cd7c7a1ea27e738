// One chromosome and one selection, which the view, the charts and the tables all follow.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const { sections, opens_on } = JSON.parse(one("#data").textContent);
const view = new View(one("#view"), hover, (locus) => choose(sitesAt(locus)[0]));
// This tells the page from another that was written under its name since the last visit.
const MADE = one("#data").textContent.length;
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

function genesAt(locus) {
  const { starts, ends, lanes } = sections[index].panel;
  const names = lanes.flatMap(({ genes }) => genes).filter(({ start, end }) => start < ends[locus] && end > starts[locus]).map(({ text }) => text);
  return names.length ? [names.slice(0, 4).join(", ") + (names[4] ? ` and ${names.length - 4} more` : "")] : [];
}

function hover(locus, { clientX, clientY } = {}) {
  const tip = one("#tip"), { chrom, starts, ends, lanes, unit, unit_size } = sections[index].panel;
  const { aside } = sections[index];
  if (locus !== view.hovered) view.set({ hovered: locus });
  markLocus?.(locus);
  tip.hidden = locus < 0;
  if (tip.hidden) return;
  tip.textContent = [
    `${chrom}:${tidy(starts[locus] / unit_size)}-${tidy(ends[locus] / unit_size)} ${unit}`,
    describeLocus(lanes[0], locus),
    ...sitesAt(locus).map((site) => `In ${site}`),
    ...genesAt(locus),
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
  const region = chosen?.match(/^region (\d+)/)?.[1];
  view.choose(sites.get(chosen)?.loci ?? [], region);
  // Until one is chosen, the strongest region of the chromosome is spelled out.
  const card = `region ${region ?? sections[index].leading[0] ?? 1}`;
  for (const node of all("[data-card]")) node.hidden = node.dataset.card !== card;
  remember();
}

// Changes how the structures look, and brings the controls and the key into line.
function look(changes) {
  view.set(changes);
  const { conditions, contrast, colourings, leading } = sections[index], { scale, keys } = colourings[view.colouring];
  one("#colouring").value = view.colouring;
  one("#ghost").ariaPressed = view.hasGhost;
  for (const button of all("[data-condition]")) button.ariaPressed = +button.dataset.condition === view.shown;
  const key = one("#view-key");
  key.replaceChildren();
  if (scale) {
    const ramp = Object.assign(document.createElement("i"), { style: `background:linear-gradient(90deg,${scale.ramp})` });
    key.appendChild(Object.assign(document.createElement("span"), { style: "margin-right:1em" })).append(scale.low, ramp, scale.high);
  }
  addKeys(key, keys.map(([label, colour]) => ({ label, colour, symbol: "area", opacity: 1 })));
  const [from, to] = contrast.map((condition) => conditions[condition]);
  one("#view-note").textContent = [
    `The smoothed chain of ${conditions[Math.round(view.shown)]}${view.hasGhost ? `, over a ghost of ${conditions[view.ghost]}` : ""}.`,
    leading.length ? `Arrows run from ${from} to ${to}.` : "",
  ].join(" ");
  remember();
}

// Back and Reload return to what was open. The browser itself would restore only the lists.
function remember() {
  const { shown, hasGhost, colouring } = view;
  history.replaceState({ made: MADE, index, chosen, looks: { shown, hasGhost, colouring } }, "");
}

function openSection(number) {
  one("#section").value = index = +number;
  if (sites.get(chosen)?.section !== index) chosen = undefined;
  for (const node of all("[data-section]")) node.hidden = +node.dataset.section !== index;
  for (const node of all("[data-open]")) node.classList.toggle("chosen", +node.dataset.open === index);
  for (const node of all(".section-name")) node.textContent = one("#section").selectedOptions[0].text;
  hover(-1);
  view.open(sections[index]);
  const names = Object.keys(sections[index].colourings);
  one("#colouring").replaceChildren(...names.map((name) => new Option(`By ${name}`, name)));
  look({ colouring: names.includes(view.colouring) ? view.colouring : names[0] });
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

function activate({ target }) {
  // Opening a list, following a link or copying words chooses nothing.
  if (target.closest("details, .genes, a") || (target.closest("td") && !getSelection().isCollapsed)) return;
  const { site } = target.closest("[data-site]")?.dataset ?? {}, { open } = target.closest("[data-open]")?.dataset ?? {};
  const { condition, zoom } = target.dataset;
  if (site) choose(site);
  else if (open) openSection(open);
  if (target.closest(".elsewhere") && (open || (site && chosen))) one("#structures").scrollIntoView({ behavior: "smooth" });
  if (condition) look({ shown: +condition });
  if (zoom) view.magnify(zoom);
}

addEventListener("click", activate);
addEventListener("keydown", (event) => {
  if (event.key === "Escape") choose(undefined);
  if (event.key === "Enter" && event.target.matches("[data-site]")) activate(event);
  // With Ctrl these keys zoom the whole page.
  const factor = { "+": 1.25, "=": 1.25, "-": 0.8, "−": 0.8 }[event.key], { top, bottom } = view.canvas.getBoundingClientRect();
  if (factor && !event.ctrlKey && !event.metaKey && bottom > 0 && top < innerHeight) view.magnify(factor);
});
// A finger cannot leave a locus, so its name stays until the next touch or scroll.
for (const name of ["pointerdown", "pointercancel", "scroll"]) addEventListener(name, () => hover(-1), true);
addEventListener("popstate", remember);
addEventListener("resize", () => {
  drawCharts();
  view.draw();
});
// The canvas is painted before the printer's styles apply, so the light theme is set by hand.
for (const [name, widest] of [["beforeprint", 820], ["afterprint", Infinity]]) {
  addEventListener(name, () => {
    document.documentElement.classList.toggle("printing", name === "beforeprint");
    squeeze = Math.min(1, widest / one("main").clientWidth);
    hover(-1);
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
one("#ghost").onclick = () => look({ hasGhost: !view.hasGhost });
one("#colouring").onchange = ({ target }) => look({ colouring: target.value });
for (const link of all("a[download]")) link.href = link.closest("figure").querySelector("img").src;

const earlier = history.state?.made === MADE ? history.state : {};
Object.assign(view, { shown: sections[opens_on].contrast[1] }, earlier.looks);
view.at = view.shown;
chosen = earlier.chosen;
openSection(earlier.index ?? opens_on);
view.draw();
