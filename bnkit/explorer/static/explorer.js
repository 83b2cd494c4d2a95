// One view, from which the whole page is drawn. Every probability is worked out by the server.

import { actionsOn } from "./actions.js";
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

const actions = actionsOn({
  change,
  camera,
  download: (name) => inTurn(() => download(name, view)),
  boxOf: (variable) => drawing.boxes.get(variable)?.group,
});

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
const REPEATABLE = ".row, .bars, .pager, #tools, #undo, #filters, td input";
let clicked;
function guardDoubleClick(event) {
  const [first, second] = [clicked, (clicked = event.target.closest(REPEATABLE))];
  if (event.detail < 2 || (second && second === first)) return;
  event.stopPropagation();
  event.preventDefault();
}
document.addEventListener("click", guardDoubleClick, { capture: true });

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
