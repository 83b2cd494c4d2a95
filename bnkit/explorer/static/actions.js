// What the reader can do. Each action says which fields of the view it changes.

function cleared({ findings, interventions }, variable) {
  const rest = { findings: { ...findings }, interventions: { ...interventions } };
  delete rest.findings[variable];
  delete rest.interventions[variable];
  return rest;
}

const kindIn = (view) => (view.intervening ? "interventions" : "findings");

function setting(view, variable, code) {
  const rest = cleared(view, variable);
  rest[kindIn(view)][variable] = code;
  return rest;
}

function toggling(view, variable, code) {
  const isSet = view[kindIn(view)][variable] === code;
  return isSet ? cleared(view, variable) : setting(view, variable, code);
}

function pinning({ pinned, findings, interventions, edits }) {
  return { pinned: pinned ? null : { findings, interventions, edits } };
}

function selecting(view, selected) {
  const tablePage = view.tablePage === null ? null : 0;
  return { selected, arc: null, tab: "variable", tablePage, row: null };
}

function focusing(view, focus) {
  const scope = view.scope === "all" ? "near" : view.scope;
  return { ...selecting(view, focus), focus, scope, drawsRules: false };
}

function assuming(findings) {
  if (!findings) throw new Error("This rule names a state that the network does not have.");
  return { findings, interventions: {} };
}

// `change` takes a function from the view to its changes, and one to call when they are drawn.
// `boxOf` finds a variable in the drawing, if it is there.
export function actionsOn({ change, download, camera, boxOf }) {
  const reveal = (variable) => boxOf(variable) && camera.reveal(boxOf(variable));
  const visiting = (view, variable) =>
    (view.scope === "all" && boxOf(variable) ? selecting : focusing)(view, variable);
  const selectFirstCell = () => document.querySelector("#table input")?.select();
  return {
    choose: (changes) => change(() => changes),
    set: (variable, code) => change((view) => setting(view, variable, code)),
    toggle: (variable, code) => change((view) => toggling(view, variable, code)),
    clear: (variable) => change((view) => cleared(view, variable)),
    pin: () => change(pinning),

    select: (variable) =>
      change(
        (view) => selecting(view, variable),
        () => camera.isFar && reveal(variable),
      ),
    visit: (variable) =>
      change(
        (view) => visiting(view, variable),
        () => reveal(variable),
      ),
    focus: (variable) => change((view) => focusing(view, variable)),
    inspect: (arc) => change(() => ({ arc, tab: "variable" })),

    filter: (changes) => change(() => ({ ...changes, rulePage: 0, rule: null })),
    assume: (findings) => change(() => assuming(findings)),
    pick: ({ rule, findings }) => change(() => ({ rule, ...assuming(findings) })),

    edit: (edit) => change(({ edits }) => ({ edits: [...edits, edit], row: null })),
    undo: () => change(({ edits }) => ({ edits: edits.slice(0, -1), row: null })),
    openRow: (row) => change(() => ({ row }), selectFirstCell),
    download,

    zoomIn: camera.zoomIn,
    zoomOut: camera.zoomOut,
    fit: () => camera.fit(),
  };
}
