// The controls that change arcs, and the list of edits.

import { button, figure, h, hint } from "./dom.js";

const signed = (nats) => `${nats < 0 ? "−" : "+"}${figure(Math.abs(nats))}`;
const scored = ({ words, gain }) => (gain === null ? words : `${words}: BIC ${signed(gain)}`);

export function arcAdder({ model, view, answer, actions }) {
  const linked = new Set([view.selected, ...answer.links.map(({ variable }) => variable)]);
  const options = model.variables.map(
    ({ name }, value) => !linked.has(value) && h("option", { value }, name),
  );
  const add = (own, other) => (event) => {
    const chosen = Number(event.target.parentNode.querySelector("select").value);
    actions.edit({ kind: "add", [own]: view.selected, [other]: chosen });
  };
  return (
    linked.size < model.variables.length && [
      h("h3", {}, "Add an arrow"),
      h(
        "div",
        { className: "buttons" },
        h("select", { id: "other", ariaLabel: "The arrow's other end" }, options),
        button("As parent", add("child", "parent"), { id: "add-parent" }),
        button("As child", add("parent", "child"), { id: "add-child" }),
      ),
    ]
  );
}

export function arcEditor({ actions }, parent, child) {
  const edit = (label, kind) =>
    button(label, () => actions.edit({ kind, parent, child }), { id: kind });
  return h("div", { className: "buttons" }, edit("Reverse", "reverse"), edit("Remove", "remove"));
}

export function lastEdit({ answer, actions }) {
  const step = answer.steps.at(-1);
  const undo = button("Undo", actions.undo, { id: "undo" });
  return step && [h("b", { id: "last-edit", title: scored(step) }, scored(step)), undo];
}

export function editsTab({ model, answer, actions }) {
  const { steps } = answer;
  const hasData = model.rows !== null;
  const total = steps.reduce((sum, { gain }) => sum + gain, 0);
  const save = (format) =>
    button(`.${format}`, () => actions.download(`edited-network.${format}`), {
      id: `save-${format}`,
    });
  return [
    h(
      "ol",
      { id: "edits" },
      steps.map((step) => h("li", {}, scored(step))),
    ),
    !steps.length &&
      hint(
        "Click an arrow to reverse or remove it. Click a variable to add one, or to edit its table.",
      ),
    hasData &&
      steps.length > 0 &&
      h("p", { id: "gain" }, `BIC ${signed(total)} in all. Higher is better.`),
    hint(
      hasData
        ? "A variable whose parents change has its table refitted to the data. BIC scores the arcs alone."
        : "There are no data, so a new arrow has no effect until you edit its child's table.",
    ),
    h(
      "div",
      { className: "buttons" },
      button("Undo", actions.undo, { ariaDisabled: !steps.length }),
      hasData &&
        button("Refit every table", () => actions.edit({ kind: "refit" }), { id: "refit" }),
    ),
    h("h3", {}, "Save the network as a new file"),
    h("div", { className: "buttons" }, model.formats.map(save)),
    (model.isClassifier || model.rules > 0) &&
      hint("It is saved as a plain network, without weights or rules."),
  ];
}
