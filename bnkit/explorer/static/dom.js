// Text enters the page as text nodes alone, so that no label is ever read as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const options = (labels) => labels.map((label, position) => new Option(label, position));

export const counted = (count, noun) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// Replacing a part's children would otherwise drop a keyboard user's place in it.
export function refill(id, children) {
  const controls = () => [...byId(id).querySelectorAll("button, select")];
  const place = controls().indexOf(document.activeElement);
  byId(id).replaceChildren(...children);
  controls()[place]?.focus({ preventScroll: true });
}
