// Questions to the server, each with the token from the address.

const token = new URLSearchParams(location.search).get("token") ?? "";

async function request(path, view, query = {}) {
  const headers = { "Content-Type": "application/json" };
  const sending = view && { method: "POST", headers, body: JSON.stringify(view) };
  return fetch(`${path}?${new URLSearchParams({ token, ...query })}`, sending).catch(() => {
    throw new Error("The explorer has stopped. Start it again to go on.");
  });
}

async function accepted(response) {
  if (response.status === 403) location.reload(); // another explorer has taken this port
  if (response.ok) return response;
  const { problem } = await response.json().catch(() => ({}));
  throw new Error(problem ?? `The explorer could not answer (${response.statusText}).`);
}

// A tab that was opened with the right token leaves it for this browser's older tabs and bookmarks.
export async function connect() {
  const response = await request("model");
  if (response.ok) {
    stored((storage) => storage.setItem("token", token));
    return response.json();
  }
  const latest = stored((storage) => storage.getItem("token"));
  if (latest && latest !== token) location.replace(`?token=${latest}${location.hash}`);
  throw new Error("This address is out of date. Open the one that the explorer printed.");
}

function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null; // a browser may deny storage to a frame
  }
}

export async function ask(view, shown = "") {
  const answer = await (await accepted(await request("answer", view, { shown }))).json();
  if (answer.problem) throw new Error(answer.problem);
  return answer;
}

export async function download(name, view) {
  const href = URL.createObjectURL(await (await accepted(await request(name, view))).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}
