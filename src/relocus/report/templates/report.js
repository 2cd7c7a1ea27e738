// One chromosome and one selection, which the view, the charts and the tables all follow.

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

function hover(locus, event) {
  const { chrom, starts, ends, lanes, unit, unit_size } = sections[index].panel;
  const { aside } = sections[index];
  if (locus !== view.hovered) view.set({ hovered: locus });
  markLocus?.(locus);
  showTip(locus < 0 ? [] : [
    `${chrom}:${tidy(starts[locus] / unit_size)}-${tidy(ends[locus] / unit_size)} ${unit}`,
    describeLocus(lanes[0], locus),
    ...sitesAt(locus).map((site) => `In ${site}`),
    ...genesAt(locus),
    ...(locus in aside ? [`Set aside: ${aside[locus]}`] : []),
  ], event);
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
  const { conditions, contrast, colourings, leading } = sections[index];
  one("#colouring").value = view.colouring;
  one("#ghost").ariaPressed = view.hasGhost;
  for (const button of all("[data-condition]")) button.ariaPressed = +button.dataset.condition === view.shown;
  drawKey(one("#view-key"), colourings[view.colouring]);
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
  scrollToChosen();
}

function activate({ target }) {
  // Opening a list, following a link or copying words chooses nothing.
  if (target.closest("details, .genes, a") || (target.closest("td") && !getSelection().isCollapsed)) return;
  const { site } = target.closest("[data-site]")?.dataset ?? {}, { open } = target.closest("[data-open]")?.dataset ?? {};
  const { condition } = target.dataset;
  if (site) choose(site);
  else if (open) openSection(open);
  if (target.closest(".elsewhere") && (open || (site && chosen))) one("#structures").scrollIntoView({ behavior: "smooth" });
  if (condition) look({ shown: +condition });
}

listen(view, { activate, choose, hover, look, openSection, drawCharts });
addEventListener("popstate", remember);
for (const link of all("a[download]")) link.href = link.closest("figure").querySelector("img").src;

const earlier = history.state?.made === MADE ? history.state : {};
Object.assign(view, { shown: sections[opens_on].contrast[1] }, earlier.looks);
view.at = view.shown;
chosen = earlier.chosen;
openSection(earlier.index ?? opens_on);
view.draw();
