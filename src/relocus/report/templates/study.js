// One chromosome, one contrast, one condition and one region, which everything on the page follows.

const study = JSON.parse(one("#data").textContent), { conditions } = study;
const view = new StudyView(one("#view"), hover, (locus) => choose(section.region[locus] ? `region ${section.region[locus]}` : undefined));
const MADE = one("#data").textContent.length; // tells this page from another of its name
const PAUSE = 900; // milliseconds on each condition
let index = 0, test = 0, section, chosen, playing;

const regions = () => study.regions[test] ?? [];
const numberOf = (site) => +site?.split(" ")[1] || undefined;

function hover(locus, event) {
  if (locus !== view.hovered) view.set({ hovered: locus });
  if (locus < 0) return showTip([]);
  const number = section.region[locus], { timing } = regions()[number - 1] ?? {};
  const place = `${section.chrom}:${tidy(section.starts[locus] / 1e6)}-${tidy(section.ends_of_bins[locus] / 1e6)} Mb`;
  showTip([place, ...(number ? [`In region ${number}${timing ? ` (${timing})` : ""}`] : [])], event);
}

function listRegions() {
  const table = one("#regions table");
  if (!table) return;
  const rows = regions().map((region, k) => {
    const row = one("#row").content.firstElementChild.cloneNode(true), part = (name) => row.querySelector(name);
    row.dataset.site = `region ${k + 1}`;
    part(".badge").append(k + 1);
    part(".place").append(region.place);
    row.querySelectorAll(".n").forEach((cell, column) => cell.append(region.cells[column]));
    if (conditions.length > 2) sparkline(part(".about"), region);
    const direction = region.direction === "within" ? "within its compartment" : region.direction;
    const chips = [[region.timing, "timing"], [direction === "unoriented" ? "" : direction, region.direction], [region.flags, "flag"]];
    for (const [text, kind] of chips) if (text) part(".about").append(" ", element("span", { className: `chip ${kind}` }, text));
    if (region.between) part(".about").append(" ", element("span", { className: "core" }, elided(region.between, 44)));
    if (region.genes) part(".about").append(element("div", { className: "genes" }, region.genes));
    return row;
  });
  table.replaceChildren(table.tHead, ...rows);
  table.parentElement.scrollTop = 0;
  table.hidden = !rows.length;
  one("#none").hidden = rows.length > 0;
}

function drawCharts() {
  drawHeatMaps(one("#heat-maps"), section, hover);
  if (study.groups.length) drawGroups(one("#path-groups"), study);
  if (study.samples) drawSampleMap(one("#sample-map"), study);
  if (study.samples) drawSampleDistances(one("#sample-distances"), study);
  highlight();
}

function highlight() {
  const number = numberOf(chosen);
  for (const node of all("[data-site]")) node.classList.toggle("chosen", node.dataset.site === chosen);
  view.choose(section.region.flatMap((own, locus) => (own === number ? [locus] : [])), number);
  // Until one is chosen, the strongest region of the chromosome is spelled out.
  const spelled = number ?? section.leading[0] ?? 1, region = regions()[spelled - 1];
  if (one("#path")) one("#path").hidden = !region;
  if (region) {
    one("#path h2").textContent = `The path of region ${spelled}`;
    one("#path-said").textContent = region.description;
    one("#path-parts").textContent = region.parts + (conditions.length > 2 ? ` Its path is of group ${region.group}.` : "");
    drawPath(one("#path-chart"), study, region);
  }
  look({});
}

// Changes how the structures look, and brings the controls and the key into line.
function look(changes) {
  view.set(changes);
  const name = conditions[view.shown];
  Object.assign(one("#slider"), { value: view.shown, ariaValueText: name });
  Object.assign(one("#condition"), { textContent: elided(name, one("#condition").clientWidth / 11), title: name });
  one("#colouring").value = view.colouring;
  one("#ghost").ariaPressed = view.hasGhost;
  for (const node of all("[data-condition]")) node.classList.toggle("shown", +node.dataset.condition === view.shown);
  drawKey(one("#view-key"), section.colourings[view.colouring]);
  one("#view-note").textContent = [
    `The smoothed chain of ${name}${view.hasGhost ? `, over a ghost of ${conditions[view.ghost]}` : ""}.`,
    section.leading.length ? "A trail joins a region's places so far, and a dotted line those to come." : "",
  ].join(" ");
  remember();
}

function remember() {
  const { shown, hasGhost, colouring } = view;
  history.replaceState({ made: MADE, index, test, chosen, looks: { shown, hasGhost, colouring } }, "");
}

// Lays the chosen contrast over the chosen chromosome.
function refresh() {
  const frame = study.sections[index], tested = frame.tests[test];
  section = { ...frame, ...tested, colourings: { ...tested?.colourings, ...frame.colourings } };
  if (regions()[numberOf(chosen) - 1]?.section !== index) chosen = undefined;
  for (const [name, value] of [["section", index], ["test", test]]) {
    one(`#${name}`).value = value;
    for (const node of all(`[data-${name}]`)) node.hidden = +node.dataset[name] !== value;
    for (const node of all(`.${name}-name`)) node.textContent = one(`#${name}`).selectedOptions[0].text;
  }
  for (const node of all("[data-open]")) node.classList.toggle("chosen", +node.dataset.open === test);
  const names = Object.keys(section.colourings);
  one("#colouring").replaceChildren(...names.map((name) => new Option(`By ${name}`, name)));
  view.set({ section, leading: new Set(section.leading), colouring: names.includes(view.colouring) ? view.colouring : names[0] });
  hover(-1);
  drawCharts();
}

function openSection(number) {
  index = +number;
  view.open(study.sections[index]);
  refresh();
}

function openTest(number) {
  [test, chosen] = [+number, undefined];
  play(false);
  listRegions();
  refresh();
  look({ shown: section.contrast[1] });
}

function choose(site) {
  chosen = site === chosen ? undefined : site;
  const where = regions()[numberOf(chosen) - 1]?.section ?? index;
  if (where === index) highlight();
  else openSection(where);
  scrollToChosen();
}

// Runs through the conditions once, from the first if the last is shown.
function play(isOn) {
  playing = clearInterval(playing);
  Object.assign(one("#play"), { ariaPressed: isOn, textContent: isOn ? "Pause" : "Play" });
  if (!isOn) return;
  const step = () => {
    look({ shown: view.shown + 1 });
    if (view.shown === conditions.length - 1) play(false);
  };
  playing = setInterval(step, PAUSE);
  if (view.shown === conditions.length - 1) look({ shown: 0, at: 0 });
  else step();
}

function showCondition(condition) {
  play(false);
  look({ shown: +condition });
}

function activate({ target }) {
  if (target.closest("a") || (target.closest("td") && !getSelection().isCollapsed)) return;
  const { site, open, condition } = target.closest("[data-site], [data-open], [data-condition]")?.dataset ?? {};
  if (site) choose(site);
  if (open) openTest(open);
  if (condition) showCondition(condition);
}

listen(view, { activate, choose, hover, look, openSection, drawCharts });
addEventListener("popstate", remember);
one("#test").onchange = ({ target }) => openTest(target.value);
one("#slider").oninput = ({ target }) => showCondition(target.value);
one("#play").onclick = () => play(!playing);

const earlier = history.state?.made === MADE ? history.state : {};
({ test = 0, chosen } = earlier);
const shown = study.sections[0].tests[test]?.contrast[1] ?? 0;
Object.assign(view, { colours: study.colours, shown, hasGhost: conditions.length > 1 }, earlier.looks);
view.at = view.shown;
listRegions();
openSection(earlier.index ?? study.opens_on);
view.draw();
