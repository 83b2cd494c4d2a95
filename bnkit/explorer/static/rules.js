// The list of rules, with its filters.

import { button, choice, figure, h, pager, tick } from "./dom.js";

export function rulesTab(page) {
  const { model, view, answer, actions } = page;
  const filter = (name) => (value) => actions.filter({ [name]: value });
  const outcomes = [[null, "Any"], ...model.outcomes.map((label, at) => [at, label])];
  const lengths = Array.from({ length: model.longest }, (_, n) =>
    n ? [n, `Up to ${n}`] : [null, "Any"],
  );
  const lift = {
    id: "lift",
    type: "number",
    min: 0,
    step: "any",
    placeholder: "Any",
    value: view.lift,
  };
  const oninput = (event) => actions.filter({ lift: event.target.value });
  const met = `Only those that the evidence meets (${figure(answer.rules.met)})`;
  const title = model.outcomes[view.outcome] ?? "";
  return [
    h(
      "div",
      { id: "filters" },
      h(
        "label",
        {},
        "Outcome",
        choice(outcomes, view.outcome, filter("outcome"), { id: "outcome", title }),
      ),
      h("label", {}, "Least lift", h("input", { ...lift, oninput })),
      h(
        "label",
        {},
        "Conditions",
        choice(lengths, view.length, filter("length"), { id: "length" }),
      ),
      tick("onlyMet", met, view.onlyMet, filter("onlyMet")),
    ),
    pager(answer.rules, "rule", (rulePage) => actions.choose({ rulePage })),
    h(
      "div",
      { id: "rule-list" },
      answer.rules.rows.map((rule) => ruleButton(page, rule)),
    ),
  ];
}

// Its size does not depend on the evidence, so a click moves no rule from under the pointer.
function ruleButton({ view, actions }, rule) {
  const share = (name, className, value) =>
    value && h("span", {}, `${name} `, h("b", { className }, value));
  return button(
    [
      rule.conditions.map((words, n) => h("div", {}, `${n ? "and" : "If"} ${words}`)),
      h("b", {}, `then ${rule.outcome}`),
      h(
        "div",
        { className: "figures" },
        share("In the data", "confidence", rule.confidence),
        share(rule.lit ? "Network, all evidence" : "Network", "posterior", rule.posterior),
      ),
      h("small", {}, rule.facts, rule.missed && h("b", {}, " · missed by the network")),
    ],
    () => actions.pick(rule),
    {
      className: rule.lit ? "lit" : "",
      ariaPressed: rule.rule === view.rule,
      "--colour": rule.colour,
    },
  );
}
