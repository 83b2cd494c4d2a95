// One view, from which the whole page is drawn. Every probability is worked out by the server.

import { addressOf, viewInAddress } from "./address.js";
import { Camera } from "./camera.js";
import { byId, patch } from "./dom.js";
import { Drawing } from "./drawing.js";
import { sidePanel } from "./panels.js";
import { startSearch } from "./search.js";
import { ask, connect, download } from "./server.js";
import { tableDrawer } from "./table.js";
import { key, scenario, tools } from "./toolbar.js";

const BLANK = {
  ...{ findings: {}, interventions: {}, intervening: false, edits: [], pinned: null },
  ...{ selected: null, arc: null, tablePage: null, row: null, member: 0, camera: null },
  ...{ outcome: null, lift: "", length: null, onlyMet: false, rulePage: 0 },
  ...{ drawsRules: false, rule: null },
};
const SETTLED = 250; // ms after the camera stops, when its place joins the address

const camera = new Camera(byId("canvas"), onCameraMove);
let model, opening, view, answer, drawing, cameraTimer;
let [queue, waiting] = [Promise.resolve(), 0];

const without = ({ ...settings }, variable) => (delete settings[variable], settings);
const cleared = (variable) => ({
  findings: without(view.findings, variable),
  interventions: without(view.interventions, variable),
});
const kind = () => (view.intervening ? "interventions" : "findings");
const setting = (variable, code) => ({
  ...cleared(variable),
  [kind()]: { ...view[kind()], [variable]: code },
});
const selecting = (selected) => {
  const tablePage = view.tablePage === null ? null : 0;
  return { selected, arc: null, tab: "variable", tablePage, row: null };
};

const actions = {
  choose: (changes) => change(() => changes),
  set: (variable, code) => change(() => setting(variable, code)),
  toggle: (variable, code) =>
    change(() => (view[kind()][variable] === code ? cleared(variable) : setting(variable, code))),
  clear: (variable) => change(() => cleared(variable)),
  pin: () =>
    change(({ pinned, findings, interventions, edits }) => ({
      pinned: pinned ? null : { findings, interventions, edits },
    })),

  select: (variable) =>
    change(
      () => selecting(variable),
      () => camera.isFar && reveal(variable),
    ),
  inspect: (arc) => change(() => ({ arc, tab: "variable" })),
  visit: (variable) =>
    change(
      ({ scope }) => {
        const isDrawn = scope === "all" && drawing.boxes.has(variable);
        return isDrawn ? selecting(variable) : focusing(variable);
      },
      () => reveal(variable),
    ),
  focus: (variable) => change(() => focusing(variable)),

  filter: (changes) => change(() => ({ ...changes, rulePage: 0, rule: null })),
  assume: (findings) => change(() => assuming(findings)),
  pick: ({ rule, findings }) => change(() => ({ rule, ...assuming(findings) })),

  edit: (edit) => change(({ edits }) => ({ edits: [...edits, edit], row: null })),
  undo: () => change(({ edits }) => ({ edits: edits.slice(0, -1), row: null })),
  openRow: (row) =>
    change(
      () => ({ row }),
      () => byId("table").querySelector("input")?.select(),
    ),
  download: (name) => inTurn(() => download(name, view)),

  zoomIn: camera.zoomIn,
  zoomOut: camera.zoomOut,
  fit: () => camera.fit(),
};

function focusing(focus) {
  const scope = view.scope === "all" ? "near" : view.scope;
  return { ...selecting(focus), focus, scope, drawsRules: false };
}

function assuming(findings) {
  if (!findings) throw new Error("This rule names a state that the network does not have.");
  return { findings, interventions: {} };
}

function reveal(variable) {
  if (drawing.boxes.has(variable)) camera.reveal(drawing.boxes.get(variable).group);
}

// A step that Back undoes. If the server refuses it, the view stays as it was.
function change(changesTo, then) {
  return inTurn(async () => {
    const before = { ...view, camera: null };
    const changes = changesTo(view);
    const isTyping = "lift" in changes && view.lift !== ""; // a number is one step, not one a digit
    await show({ ...view, ...changes });
    const isSame = JSON.stringify(before) === JSON.stringify({ ...view, camera: null });
    record(isSame || isTyping ? "replaceState" : "pushState");
    return then;
  });
}

const record = (how) => history[how](null, "", addressOf(view, opening, model));

function followAddress() {
  return inTurn(async () => {
    try {
      const wanted = viewInAddress(opening, model);
      await show(wanted);
      const [x, y, scale] = wanted.camera ?? [];
      if (scale > 0) camera.move({ x, y, scale });
    } catch (error) {
      await show(opening);
      record("replaceState");
      throw error;
    }
  });
}

// Each piece of work builds on the last, however fast the clicks come. It may return a function,
// to be called once the page is drawn.
function inTurn(work) {
  document.body.ariaBusy = ++waiting > 0;
  queue = queue
    .then(async () => {
      let [then, problem] = [null, ""];
      try {
        then = await work();
      } catch (error) {
        problem = error.message;
      }
      Object.assign(byId("problem"), { textContent: problem, hidden: !problem });
      if (--waiting === 0 && answer) drawPanels(); // sooner would overwrite what is being typed
      then?.();
      document.body.ariaBusy = waiting > 0;
    })
    .catch(reportError);
  return queue;
}

async function show(next) {
  answer = await ask(next, answer?.scene);
  // A large network is shown whole, as a map, unless the reader was looking at it closely.
  const isLarge = opening.scope !== "all";
  const isMap =
    isLarge && next.scope === "all" && !next.drawsRules && (view?.scope !== "all" || camera.isFar);
  view = { ...next };
  if (!drawing) drawPanels(); // they decide how much room the drawing has
  if (answer.picture) {
    const hadFocus = byId("picture").contains(document.activeElement);
    drawing = new Drawing(answer.picture, model, actions);
    byId("picture").replaceChildren(drawing.svg);
    if (hadFocus) byId("canvas").focus();
  }
  drawing.show(view, answer);
  if (answer.picture) {
    camera.watch(drawing.svg, !isMap && drawing.highlight(view));
    clearTimeout(cameraTimer);
    view.camera = null;
  }
  patch(byId("names"), drawing.names(camera));
}

function drawPanels() {
  const page = { model, view, answer, actions };
  const focused = document.activeElement;
  const home = focused.closest("[data-focus]")?.dataset.focus;
  patch(byId("tools"), tools(page));
  patch(byId("scenario"), scenario(page));
  patch(byId("side"), sidePanel(page));
  patch(byId("key"), key(page));
  patch(byId("table"), answer.table && tableDrawer(page));
  if (focused.isConnected || !home) return;
  // A control that has gone hands the keyboard to its like, or else to the part that it was in.
  const places = [byId(focused.id), byId(home), byId("panel")];
  places.find((place) => place?.offsetParent)?.focus({ preventScroll: true });
}

function onCameraMove(isResize) {
  patch(byId("names"), drawing.names(camera));
  if (isResize) return;
  clearTimeout(cameraTimer);
  cameraTimer = setTimeout(() => {
    if (waiting) return onCameraMove();
    view.camera = camera.place;
    record("replaceState");
  }, SETTLED);
}

// The second click of a double click would land on whatever the first one brought there. It counts
// only on what stays put and is meant to be clicked again.
const REPEATABLE = ".row, .bars, .pager, #tools, #undo, input, label, select";
document.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || event.target.closest(REPEATABLE)) return;
    event.stopPropagation();
    event.preventDefault();
  },
  { capture: true },
);

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && answer?.table && event.target.id !== "search") {
    actions.choose(view.row === null ? { tablePage: null } : { row: null });
  }
  if (event.key === "z" && (event.ctrlKey || event.metaKey) && !event.target.matches("input")) {
    actions.undo();
  }
});

inTurn(async () => {
  model = await connect();
  opening = { ...BLANK, ...model.opening };
  document.title = `${model.title} · bnkit`;
  startSearch(model, actions);
  addEventListener("popstate", followAddress);
  followAddress();
});
