// The view in the address: each field that differs from the opening view, as JSON after the #.

export function addressOf(view, opening, model) {
  const fields = Object.entries(view)
    .map(([name, value]) => [name, JSON.stringify(value)])
    .filter(([name, json]) => json !== JSON.stringify(opening[name]));
  const fragment = fields.length ? `#${new URLSearchParams([["model", model.id], ...fields])}` : "";
  return location.pathname + location.search + fragment;
}

export function viewInAddress(opening, model) {
  const fields = new URLSearchParams(location.hash.slice(1));
  if (fields.size && fields.get("model") !== model.id) {
    throw new Error("That view was of another model, so this one opens afresh.");
  }
  const read = (name) => (fields.has(name) ? JSON.parse(fields.get(name)) : opening[name]);
  try {
    return Object.fromEntries(Object.keys(opening).map((name) => [name, read(name)]));
  } catch {
    throw new Error("That address is damaged, so the model opens afresh.");
  }
}
