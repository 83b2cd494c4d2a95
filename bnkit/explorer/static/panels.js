// The parts of the page around the drawing. Each returns the children of its place.

import { counted, element, options } from "./dom.js";

const hint = (words) => element("p", { className: "hint" }, words);

export function evidenceChips(model, findings, actions) {
  return Object.entries(findings).map(([at, code]) => {
    const { name, states } = model.variables[at];
    const onclick = () => actions.toggle(Number(at), code);
    return element("button", { onclick, title: "Clear" }, `${name} = ${states[code]}`);
  });
}

export function beliefBars(model, at, bars, actions) {
  const { name, states } = model.variables[at];
  const parts = [element("h2", {}, name), ...bars.map((bar) => beliefBar(at, bar, actions))];
  if (bars.length === states.length) return parts;
  const onchange = (event) => actions.toggle(at, Number(event.target.value));
  const prompt = new Option(`Set any of its ${counted(states.length, "state")}…`, "");
  const list = element("select", { onchange, ariaLabel: "State" }, prompt, ...options(states));
  return [...parts, list];
}

function beliefBar(at, bar, actions) {
  const gauges = [bar.share, bar.prior].map((share) => {
    const gauge = element("div");
    gauge.style.width = `${100 * share}%`;
    return gauge;
  });
  const onclick = () => actions.toggle(at, bar.code);
  return element(
    "button",
    { className: "bar", onclick, disabled: bar.code === null, ariaPressed: bar.is_observed },
    element("span", {}, bar.label),
    element("div", { className: "gauges" }, ...gauges),
    element("span", {}, bar.percent),
    element("small", {}, bar.change),
  );
}

export function variableDetails(model, view, { bars, table, arcs }, actions) {
  const parts = beliefBars(model, view.selected, bars, actions);
  parts.push(element("h3", {}, "Probability table"));
  if (model.members > 1) {
    const names = Array.from({ length: model.members }, (_, n) => `Mixture member ${n + 1}`);
    const onchange = (event) => actions.choose({ member: Number(event.target.value) });
    const members = element("select", { onchange, ariaLabel: "Network" }, ...options(names));
    members.value = view.member;
    parts.push(members);
  }
  parts.push(element("div", { className: "scroller" }, probabilityTable(table)));
  if (table.rows.length < table.total) {
    const shown = `${table.rows.length} of ${counted(table.total, "row")}`;
    parts.push(hint(`Showing ${shown}. Evidence on the left-hand columns picks the rows.`));
  }
  if (arcs.length) parts.push(element("h3", {}, "Arrows into it"));
  return [...parts, ...arcs.map((arc) => element("div", {}, `${arc.parent}: ${arc.strength}`))];
}

function probabilityTable({ parents, states, rows }) {
  const row = (given, tag, values) =>
    element(
      "tr",
      {},
      ...given.map((label) => element("th", { className: "given" }, label)),
      ...values.map((value) => element(tag, {}, value)),
    );
  const body = rows.map(({ given, shares }) => row(given, "td", shares));
  const head = element("thead", {}, row(parents, "th", states));
  return element("table", {}, head, element("tbody", {}, ...body));
}

export function arcDetails({ parent, child, strength, place, arcs }) {
  return [
    element("h2", {}, `${parent} → ${child}`),
    element("p", {}, `Strength: ${strength}, number ${place} of ${counted(arcs, "arrow")}.`),
    hint(
      `That is how much ${parent} tells about ${child}, beyond what its other arrows do. ` +
        "0 is nothing, and 1 bit settles a coin toss. It is an association, not always a cause.",
    ),
  ];
}

export function ruleCount(model, { rows, passing, met }) {
  const shown = `Showing ${rows.length} of ${counted(passing, "rule")}`;
  const filtered = passing < model.rules ? ` (${model.rules.toLocaleString("en")} unfiltered)` : "";
  const lit = met ? `The evidence meets ${met.toLocaleString("en")}.` : "Click one to try it.";
  return [`${shown}${filtered}. ${lit}`];
}

export function ruleButton(rule, actions) {
  const figure = (name, className, value) =>
    value ? element("span", {}, `${name} `, element("b", { className }, value)) : "";
  const missed = rule.missed ? element("b", {}, " · missed by the network") : "";
  const button = element(
    "button",
    { className: rule.lit ? "lit" : "", onclick: () => actions.assume(rule.findings) },
    ...rule.conditions.map((words, n) => element("div", {}, `${n ? "and" : "If"} ${words}`)),
    element("b", {}, `then ${rule.outcome}`),
    element(
      "div",
      { className: "figures" },
      figure("In the data", "confidence", rule.confidence),
      figure(rule.lit ? "Network, all evidence" : "Network", "posterior", rule.posterior),
    ),
    element("small", {}, rule.facts, missed),
  );
  button.style.setProperty("--colour", rule.colour);
  return button;
}
