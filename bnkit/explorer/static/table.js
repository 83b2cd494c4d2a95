// The selected variable's conditional probability table, whose rows can be edited.

import { button, choice, counted, figure, h, pager } from "./dom.js";

export function tableDrawer(page) {
  const { model, view, answer, actions } = page;
  const { table } = answer;
  const parents = table.family.slice(0, -1).map((at) => model.variables[at]);
  const { name, states } = model.variables[view.selected];
  const members = Array.from({ length: model.members }, (_, n) => [n, `Mixture member ${n + 1}`]);
  const heading = (className, label, title) => h("th", { className, title }, h("div", {}, label));
  const head = h(
    "tr",
    {},
    parents.map((parent) => heading("given", parent.name, parent.name)),
    states.map((state, code) => heading("", table.labels.at(-1)[code], state)),
    model.rows !== null && heading("", "Rows", "Rows of the data with these parents"),
    model.members === 1 && h("th", { className: "control" }),
  );
  const onsubmit = (event) => {
    event.preventDefault();
    const typed = [...event.target.querySelectorAll("input")].map((input, code) => [code, input]);
    const changed = typed.filter(([, input]) => input.value !== input.defaultValue);
    const percents = Object.fromEntries(
      changed.map(([code, input]) => [code, Number(input.value)]),
    );
    if (!changed.length) return actions.choose({ row: null });
    actions.edit({ kind: "row", child: view.selected, row: view.row, percents });
  };
  const note =
    view.row !== null
      ? "Type percentages. The cells that you leave are rescaled."
      : table.total < table.unfiltered &&
        `The evidence picks these of ${counted(table.unfiltered, "row")}.`;
  return [
    h(
      "header",
      {},
      h("h2", { title: name }, name),
      h("small", {}, note),
      model.members > 1 &&
        choice(members, view.member, (member) => actions.choose({ member }), {
          ariaLabel: "Network",
        }),
      pager(table, "row", (tablePage) => actions.choose({ tablePage, row: null })),
      button("Close", () => actions.choose({ tablePage: null, row: null }), { id: "close-table" }),
    ),
    h(
      "form",
      { onsubmit, key: `${view.selected} ${table.page}`, "--parents": Math.max(parents.length, 1) },
      h(
        "table",
        {},
        h("thead", {}, head),
        h(
          "tbody",
          {},
          table.rows.map((row) => tableRow(page, parents, row)),
        ),
      ),
    ),
  ];
}

function tableRow(
  { model, view, answer, actions },
  parents,
  { row, given, shares, percents, count },
) {
  const isOpen = row === view.row;
  const { states } = model.variables[view.selected];
  const condition = (code, place) => {
    const title = `${parents[place].name} = ${parents[place].states[code]}`;
    return h("th", { className: "given", title }, h("div", {}, answer.table.labels[place][code]));
  };
  const input = (share, code) => {
    const defaultValue = Number((100 * share).toPrecision(4));
    const limits = { type: "number", min: 0, max: 100, step: "any", required: true };
    return h("input", { ...limits, defaultValue, key: `${row} ${share}`, ariaLabel: states[code] });
  };
  const cell = (share, code) =>
    h("td", { className: "share", "--share": share }, isOpen ? input(share, code) : percents[code]);
  const control = isOpen
    ? h("button", { type: "submit" }, "Apply")
    : button("Edit", () => actions.openRow(row));
  return h(
    "tr",
    {},
    given.map(condition),
    shares.map(cell),
    count !== null && h("td", { className: "count" }, figure(count)),
    model.members === 1 && h("td", { className: "control" }, control),
  );
}
