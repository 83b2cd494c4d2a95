// What stands round the drawing: its controls, the scenario and the key.

import { button, choice, counted, figure, h, tick } from "./dom.js";
import { lastEdit } from "./editing.js";

const SCOPES = [
  ["near", "Nearest"],
  ["blanket", "Markov blanket"],
  ["all", "Whole network"],
];

export function tools({ model, view, actions }) {
  const narrow = (scope) =>
    actions.choose({ scope, rule: null, focus: view.selected ?? view.focus });
  const draw = (drawsRules) => actions.choose({ drawsRules });
  return [
    choice(SCOPES, view.scope, narrow, { id: "scope", ariaLabel: "What is drawn" }),
    model.rules > 0 && tick("drawsRules", "Draw the rules", view.drawsRules, draw),
    button("−", actions.zoomOut, { id: "zoom-out", ariaLabel: "Zoom out" }),
    button("+", actions.zoomIn, { id: "zoom-in", ariaLabel: "Zoom in" }),
    button("Fit", actions.fit, { id: "fit" }),
    button("Save as SVG", () => actions.download("view.svg"), { id: "save" }),
  ];
}

export function scenario({ model, view, actions }) {
  const mode = (label, intervening, title) =>
    button(label, () => actions.choose({ intervening }), {
      id: label.toLowerCase(),
      ariaPressed: view.intervening === intervening,
      title,
    });
  const chips = (settings, className, wording) =>
    Object.entries(settings).map(([at, code]) => {
      const { name, states } = model.variables[at];
      const words = wording(`${name} = ${states[code]}`);
      return button(h("span", {}, words), () => actions.clear(at), {
        className,
        title: `Clear ${words}`,
      });
    });
  const evidence = [
    ...chips(view.findings, "observed", (words) => words),
    ...chips(view.interventions, "intervened", (words) => `do(${words})`),
  ];
  const prompt = `Click a state to ${view.intervening ? "force" : "observe"} it.`;
  const clear = () => actions.choose({ findings: {}, interventions: {}, rule: null });
  return [
    model.members === 1 &&
      h(
        "div",
        { className: "modes", role: "group", ariaLabel: "What a click on a state does" },
        mode("Observe", false, "Learn that it is so"),
        mode(
          "Intervene",
          true,
          "Make it so, whatever its causes. This takes the arrows to be causes",
        ),
      ),
    h("div", { id: "evidence", tabIndex: -1 }, evidence.length ? evidence : h("small", {}, prompt)),
    button("Clear", clear, { id: "clear", ariaDisabled: !evidence.length }),
    button(view.pinned ? "Unpin" : "Pin", actions.pin, {
      id: "pin",
      ariaPressed: view.pinned !== null,
      title: "Measure changes from this scenario",
    }),
  ];
}

export function key(page) {
  const { model, view, answer, actions } = page;
  const swatch = (className, words) => h("span", { title: words }, h("i", { className }), words);
  const matching =
    answer.matching === null
      ? "No rows can show an intervention"
      : `${figure(answer.matching)} of ${counted(model.rows, "row")} match`;
  return [
    h(
      "div",
      {},
      swatch("share", "now"),
      swatch("prior", `${view.pinned ? "pinned: " : ""}${answer.baseline}`),
      swatch("moved", "moved"),
      model.isClassifier && swatch("relevance", "what it adds about the class"),
      model.rows !== null && h("b", { id: "matching" }, matching),
    ),
    h(
      "div",
      {},
      h("span", { id: "note", title: answer.note }, answer.note),
      view.drawsRules &&
        view.rule !== null &&
        button("Draw the top rules", () => actions.choose({ rule: null }), { id: "top-rules" }),
      model.members > 1 && h("span", {}, "Lines are the mixture's strongest links."),
      lastEdit(page),
    ),
  ];
}
