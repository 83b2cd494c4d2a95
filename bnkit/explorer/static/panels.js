// The side panel. Each function describes its part from { model, view, answer, actions }.

import { button, choice, counted, figure, h, hint } from "./dom.js";
import { arcAdder, arcEditor, editsTab } from "./editing.js";
import { rulesTab } from "./rules.js";

export function sidePanel(page) {
  const { model, view, answer, actions } = page;
  const tabs = [
    ["moved", "Moved", movedTab],
    ["variable", "Variable", variableTab],
    ["target", "Target", targetTab],
    model.rules > 0 && ["rules", "Rules", rulesTab],
    model.members === 1 && ["edits", "Edits", editsTab],
  ].filter(Boolean);
  const [open, title, content] = tabs.find(([tab]) => tab === view.tab) ?? tabs[0];
  const tabButton = ([tab, label]) =>
    button(label, () => actions.choose({ tab }), { id: `tab-${tab}`, ariaPressed: tab === open });
  const subject = { variable: [view.selected, view.arc], rules: view.rulePage }[open];
  const key = `${open} ${subject}`; // a new subject starts at the top
  return [
    h("section", { id: "target", hidden: !answer.target }, answer.target && targetBars(page)),
    h("nav", {}, tabs.map(tabButton)),
    h("section", { id: "panel", key, tabIndex: -1, ariaLabel: title }, content(page)),
  ];
}

const gauges = (...shares) =>
  h(
    "span",
    { className: "gauges" },
    shares.map((share) => h("i", { "--share": share })),
  );

function beliefBars({ model, view, actions }, at, bars) {
  const rest = model.variables[at].states.length - bars.length;
  const className = `bar ${at in view.interventions ? "intervened" : "observed"}`;
  const row = (bar) =>
    button(
      [
        h(
          "span",
          {},
          bar.label,
          model.rows !== null && h("small", { className: "count" }, tally(bar)),
        ),
        gauges(bar.share, bar.prior),
        h("span", { className: "percent" }, bar.percent),
        h("small", {}, bar.change),
      ],
      () => actions.toggle(at, bar.code),
      { className, ariaPressed: bar.is_observed },
    );
  return h(
    "div",
    { className: "bars" },
    bars.map(row),
    rest > 0 && hint(`Search for any of the ${counted(rest, "rarer state")}.`),
  );
}

const tally = ({ count, of, observed }) =>
  of ? `${figure(count)} of ${counted(of, "row")}, ${observed}` : "no rows";

function targetBars(page) {
  const { model, view, answer } = page;
  const source = model.isClassifier && h("small", {}, " by the unweighted network");
  const heading = h("h2", {}, model.variables[view.target].name, source);
  return [heading, beliefBars(page, view.target, answer.target)];
}

// A line of a ranking, which leads to its variable.
function ranked({ model, actions }, variable, words, ...figures) {
  const name = h("b", {}, model.variables[variable].name);
  const label = [h("span", {}, name, words), ...figures];
  return h(
    "li",
    {},
    button(label, () => actions.visit(variable), { className: "bar" }),
  );
}

const movement = (page, own, words) =>
  ranked(
    page,
    own.variable,
    words,
    gauges(own.share, own.prior),
    h("span", { className: "percent" }, own.percent),
    h("small", {}, own.change),
  );

function movedTab(page) {
  const { answer } = page;
  const total = Object.keys(answer.shifts).length;
  if (!total) {
    return [
      h("h3", {}, "Nothing has moved"),
      hint("Click a state, or search for one, and the variables that it moves are ranked here."),
      hint("Click a name for its links and table, and double-click it to see its neighbours."),
    ];
  }
  return [
    h("h3", {}, `${counted(total, "variable")} moved`),
    h(
      "ol",
      { id: "moved" },
      answer.moved.map((own) => movement(page, own, ` ${own.label}`)),
    ),
    hint(
      `Each with the state that changed most. Changes are in points, against ${answer.baseline}.`,
    ),
  ];
}

function targetTab(page) {
  const { model, view, answer, actions } = page;
  const names = [[null, "None"], ...model.variables.map(({ name }, at) => [at, name])];
  const picker = choice(names, view.target, (target) => actions.choose({ target }), { id: "aim" });
  const label = h("label", { className: "field" }, "Target", picker);
  if (view.target === null) return [label, hint("Choose the variable that you want to know.")];
  const settings = { ...view.findings, ...view.interventions };
  const impact = (own) => {
    const state = model.variables[own.variable].states[settings[own.variable]];
    const effect = h("small", { className: "count" }, `${own.label}: ${own.before} without it`);
    return movement(page, own, [` = ${state}`, effect]);
  };
  const worth = ({ variable, share, bits }) =>
    ranked(page, variable, "", gauges(share), h("span", { className: "wide" }, bits));
  return [
    label,
    h("h3", {}, "Which finding mattered most"),
    h("ol", { id: "impacts" }, answer.impacts.map(impact)),
    !answer.impacts.length && hint("There are no findings yet."),
    h("h3", {}, "What is most worth observing next"),
    h("ol", { id: "worth" }, answer.worth.map(worth)),
    hint(
      answer.worth.length
        ? "How much each is expected to tell about the target. 1 bit settles a coin toss."
        : "Nothing else can tell more about the target.",
    ),
  ];
}

function variableTab(page) {
  const { model, view, answer, actions } = page;
  if (answer.arc) return arcDetails(page);
  const at = view.selected;
  if (at === null) return hint("Click a variable's name or an arrow, or search for a variable.");
  const isOpen = view.tablePage !== null;
  return [
    h("h2", {}, model.variables[at].name),
    h(
      "div",
      { className: "buttons" },
      button("Probability table", () => actions.choose({ tablePage: isOpen ? null : 0 }), {
        id: "open-table",
        ariaPressed: isOpen,
      }),
      button("Focus", () => actions.focus(at), { id: "focus" }),
      button("Make target", () => actions.choose({ target: at, tab: "target" }), {
        id: "make-target",
      }),
    ),
    beliefBars(page, at, answer.selected),
    h("h3", {}, answer.links.length ? "Links, the strongest first" : "It has no links"),
    h(
      "ol",
      { id: "links" },
      answer.links.map((own) => link(page, own)),
    ),
    model.members === 1 && arcAdder(page),
  ];
}

function link({ model, view, actions }, { variable, isParent, isChild, strength, share }) {
  const ends = isParent ? [variable, view.selected] : [view.selected, variable];
  const role = isParent && isChild ? "either way" : isParent ? "parent" : "child";
  const name = [h("b", {}, model.variables[variable].name), h("small", {}, ` ${role}`)];
  const ariaLabel = `Arrow from ${ends.map((at) => model.variables[at].name).join(" to ")}: ${strength}`;
  return h(
    "li",
    {},
    button(name, () => actions.visit(variable)),
    button([gauges(share), strength], () => actions.inspect(ends), {
      className: "strength",
      ariaLabel,
    }),
  );
}

function arcDetails(page) {
  const { ends, strength, place, arcs } = page.answer.arc;
  const [parent, child] = ends.map((at) => page.model.variables[at].name);
  return [
    h("h2", {}, `${parent} → ${child}`),
    h("p", {}, `Strength: ${strength}, number ${place} of ${counted(arcs, "arrow")}.`),
    hint(
      `That is how much ${parent} tells about ${child}, beyond what its other arrows do. ` +
        "0 is nothing, and 1 bit settles a coin toss. It is an association, not always a cause.",
    ),
    page.model.members === 1 && arcEditor(page, ...ends),
  ];
}
