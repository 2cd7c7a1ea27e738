// What the pages of a comparison and of a study share: the tip, keys, controls and printing.

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];

// With no lines, the tip is hidden.
function showTip(lines, { clientX, clientY } = {}) {
  const tip = one("#tip");
  tip.hidden = !lines.length;
  if (tip.hidden) return;
  tip.textContent = lines.join("\n");
  tip.style.left = `${Math.min(clientX + 14, document.documentElement.clientWidth - tip.offsetWidth - 6)}px`;
  tip.style.top = `${Math.min(clientY + 16, innerHeight - tip.offsetHeight - 6)}px`;
}

function addKeys(line, legend) {
  for (const { label, colour, symbol, opacity } of legend) {
    const key = line.appendChild(document.createElement("span"));
    key.className = `key ${symbol}`;
    key.style.setProperty("--colour", colour);
    key.style.setProperty("--opacity", opacity);
    key.textContent = label;
  }
}

function drawKey(key, { scale, keys }) {
  key.replaceChildren();
  if (scale) {
    const ramp = Object.assign(document.createElement("i"), { style: `background:linear-gradient(90deg,${scale.ramp})` });
    key.appendChild(Object.assign(document.createElement("span"), { style: "margin-right:1em" })).append(scale.low, ramp, scale.high);
  }
  addKeys(key, keys.map(([label, colour]) => ({ label, colour, symbol: "area", opacity: 1 })));
}

// Only the table scrolls, not the page.
function scrollToChosen() {
  const row = one("#regions .chosen"), list = row?.closest(".scroll");
  if (!row) return;
  const [inner, outer] = [row, list].map((node) => node.getBoundingClientRect());
  if (inner.top < outer.top + 20 || inner.top > outer.bottom - 30) list.scrollTop += inner.top - outer.top - 40;
}

function listen(view, { activate, choose, hover, look, openSection, drawCharts }) {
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
  for (const button of all("[data-zoom]")) button.onclick = () => view.magnify(button.dataset.zoom);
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
}
