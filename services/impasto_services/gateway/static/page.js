// What the views share. Text only ever enters the page as a text node or a property, never as markup.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export function tell(place, message, state = "") {
  Object.assign(place.querySelector(".status"), { textContent: message, className: `status ${state}` });
}

export const frame = (image) => element("div", { className: "frame" }, image);
export const percent = (score) => `${Math.round(100 * score)}%`;
export const chip = ({ label, score }) => element("li", {}, `${label.replaceAll("-", " ")} ${percent(score)}`);

let askingForKey;

function askForKey(reason) {
  const dialog = document.querySelector("dialog");
  return (askingForKey ??= new Promise((resolve) => {
    tell(dialog, reason.split(":")[0], "error");
    dialog.returnValue = "";
    dialog.onclose = () => {
      if (dialog.returnValue === "use") sessionStorage.key = dialog.querySelector("input").value.trim();
      askingForKey = undefined;
      resolve(dialog.returnValue === "use");
    };
    dialog.showModal();
  }));
}

export async function call(path, options = {}) {
  const headers = { ...options.headers, ...(sessionStorage.key && { Authorization: `Bearer ${sessionStorage.key}` }) };
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server cannot be reached.");
  });
  if (response.ok) return response;
  const message = await response.json().then((body) => body.error.message, () => `The server answered ${response.status}.`);
  if (response.status === 401 && (await askForKey(message))) return call(path, options);
  throw new Error(message);
}

// Runs work that a newer run of the same view cancels, and shows its failure.
export function latest(view, work) {
  let running;
  return async (...inputs) => {
    running?.abort();
    const { signal } = (running = new AbortController());
    try {
      await work(signal, ...inputs);
    } catch (error) {
      if (signal.aborted) return;
      view.querySelectorAll("figure:not(:has(img[src]))").forEach((empty) => empty.remove());
      tell(view, error.message, "error");
    }
  };
}
