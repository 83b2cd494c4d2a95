// Search as you type, through the variables and their states.

import { byId, h, patch } from "./dom.js";

const SHOWN = 12;
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

export function startSearch(model, actions) {
  const [input, list] = [byId("search"), byId("found")];
  const variables = model.variables.map(({ id, name }, at) => [name, () => actions.visit(at), id]);
  const states = model.variables.flatMap(({ name, states }, at) =>
    states.map((state, code) => [`${name} = ${state}`, () => actions.set(at, code)]),
  );
  const [names, settings] = [variables, states].map((entries) =>
    entries.map(([label, act, alias = ""]) => ({ label, act, text: folded(`${label} ${alias}`) })),
  );
  let [found, active] = [[], 0];

  // Variables before states, and of each the earliest match in the shortest label first.
  function find() {
    const words = folded(input.value)
      .split(/[\s=]+/)
      .filter(Boolean);
    const cost = ({ text }) => 1000 * text.indexOf(words[0]) + text.length;
    const among = (entries) =>
      entries
        .filter(({ text }) => words.length && words.every((word) => text.includes(word)))
        .sort((a, b) => cost(a) - cost(b));
    [found, active] = [[...among(names), ...among(settings)].slice(0, SHOWN), 0];
    draw();
  }

  function pick(entry) {
    input.value = "";
    find();
    entry?.act();
  }

  function draw() {
    const options = found.map((entry, place) => {
      const state = { id: `found-${place}`, role: "option", ariaSelected: place === active };
      return h("li", { ...state, onclick: () => pick(entry) }, entry.label);
    });
    patch(list, options.length ? options : h("li", { className: "hint" }, "Nothing matches."));
    list.hidden = !input.value.trim() || document.activeElement !== input;
    input.ariaExpanded = !list.hidden;
    input.setAttribute("aria-activedescendant", found.length ? `found-${active}` : "");
  }

  Object.assign(input, { oninput: find, onfocus: find, onblur: draw });
  list.onmousedown = (event) => event.preventDefault(); // the input keeps the focus
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    if (event.isComposing) return;
    if (step && found.length) active = (active + step) % found.length;
    else if (event.key === "Enter" && found.length) pick(found[active]);
    else if (event.key === "Escape") pick();
    else return;
    event.preventDefault();
    draw();
  };
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input, select")) return;
    event.preventDefault();
    input.focus();
  });
}
