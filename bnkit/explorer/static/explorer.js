// Holds the reader's view and shows the server's answers. Every probability is worked out there.

import { Camera } from "./camera.js";
import { byId, element, options, refill } from "./dom.js";
import { Drawing } from "./drawing.js";
import * as panels from "./panels.js";

const FILTERS = ["outcome", "lift", "length"];
const model = await (await fetch("model")).json();
const camera = new Camera(byId("canvas"));
let view = { findings: {}, selected: null, member: 0, drawsRules: false };
let drawing;
let queue = Promise.resolve();
let waiting = 0;

const actions = {
  choose: (changes) => inTurn(() => show({ ...view, ...changes })),
  select: (selected) => reveal({ selected, arc: null }),
  inspect: (arc) => reveal({ selected: null, arc }),
  toggle: (variable, code) =>
    inTurn(() => {
      const { [variable]: before, ...others } = view.findings;
      const findings = before === code ? others : { ...others, [variable]: code };
      return show({ ...view, findings });
    }),
  assume: (findings) =>
    findings
      ? reveal({ findings, selected: null, arc: null })
      : complain("This rule names a state that the network does not have."),
};

async function reveal(changes) {
  await actions.choose(changes);
  document.querySelector("aside").scrollTop = 0;
}

// Each change builds on the last one that was accepted, however fast the clicks come.
function inTurn(work) {
  document.body.ariaBusy = ++waiting > 0;
  queue = queue
    .then(work)
    .then(() => complain(""), (error) => complain(error.message))
    .then(() => (document.body.ariaBusy = --waiting > 0));
  return queue;
}

function complain(message) {
  Object.assign(byId("problem"), { textContent: message, hidden: !message });
}

async function ask(question, about) {
  const headers = { "Content-Type": "application/json" };
  const request = { method: "POST", headers, body: JSON.stringify(about) };
  const response = await fetch(question, request).catch(() => {
    throw new Error("The explorer has stopped. Start it again to go on.");
  });
  const answer = await response.json();
  if (answer.problem) throw new Error(answer.problem);
  return answer;
}

async function show(next) {
  const drawn = (about) => String(about.drawsRules && FILTERS.map((name) => about[name]));
  const answer = await ask("beliefs", next);
  if (!drawing || drawn(next) !== drawn(view)) {
    drawing = new Drawing(await ask("picture", next), actions);
    byId("canvas").replaceChildren(drawing.svg);
    const cards = drawing.svg.querySelectorAll(".rule");
    camera.watch(drawing.svg, cards[cards.length >> 1]);
  }
  view = next;
  drawing.show(answer, view.selected);
  byId("clear").disabled = !Object.keys(view.findings).length;
  byId("selected").value = view.selected ?? "";
  refill("evidence", panels.evidenceChips(model, view.findings, actions));
  if (answer.target) {
    refill("target", panels.beliefBars(model, model.target, answer.target, actions));
  }
  refill("details", details(answer.selected));
  byId("close").hidden = !byId("details").hasChildNodes();
  refill("rule-count", panels.ruleCount(model, answer.rules));
  refill("rule-list", answer.rules.rows.map((rule) => panels.ruleButton(rule, actions)));
}

function details(selected) {
  if (selected) return panels.variableDetails(model, view, selected, actions);
  return view.arc ? panels.arcDetails(view.arc) : [];
}

async function save() {
  const { svg } = await ask("snapshot", view);
  const href = URL.createObjectURL(new Blob([svg], { type: "image/svg+xml" }));
  element("a", { href, download: "view.svg" }).click();
  URL.revokeObjectURL(href);
}

const numberIn = (id) => (byId(id).value === "" ? null : Number(byId(id).value));

document.title = `${model.title} · bnkit`;
byId("rules").hidden = byId("rule-switch").hidden = !model.rules;
byId("selected").append(...options(model.variables.map(({ name }) => name)));
byId("outcome").append(...options(model.outcomes));
for (let most = 1; most < model.longest; most++) {
  byId("length").add(new Option(`Up to ${most}`, most));
}

for (const name of FILTERS) byId(name).oninput = () => actions.choose({ [name]: numberIn(name) });
byId("drawsRules").onchange = (event) => actions.choose({ drawsRules: event.target.checked });
byId("selected").onchange = async () => {
  await actions.select(numberIn("selected"));
  const box = drawing.boxOf(view.selected);
  if (box) camera.show(box);
};
byId("close").onclick = () => actions.select(null);
byId("clear").onclick = () => actions.choose({ findings: {} });
byId("save").onclick = () => inTurn(save);
byId("zoom-in").onclick = () => camera.zoom(1.4);
byId("zoom-out").onclick = () => camera.zoom(1 / 1.4);
byId("fit").onclick = () => camera.fit();
actions.choose({});
