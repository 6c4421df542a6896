import { call, element, frame, latest, percent, tell } from "./page.js";

const view = document.querySelector("#search-view");
const form = view.querySelector("form");

const search = latest(view, async (signal, query, heading) => {
  const grid = view.querySelector(".grid");
  tell(view, "Searching…", "waiting");
  grid.replaceChildren();
  const { data } = await (await call(`v1/search?${new URLSearchParams(query)}`, { signal })).json();
  grid.append(...data.map(card));
  tell(view, data.length ? heading : "No picture was found.");
  // Fetched rather than linked, since an image element cannot send the key.
  const waiting = data.entries();
  const fetchSome = async () => {
    for (const [place, { id }] of waiting) {
      const image = grid.children[place].querySelector("img");
      const response = await call(`v1/thumbnail?${new URLSearchParams({ id })}`, { signal }).catch(() => signal.throwIfAborted());
      image.src = response ? URL.createObjectURL(await response.blob()) : "";
      image.onload = () => URL.revokeObjectURL(image.src);
    }
  };
  await Promise.all([fetchSome(), fetchSome(), fetchSome()]);
});

function card({ id, path, score }) {
  const more = element("button", { className: "link", onclick: () => search({ like: id }, `Pictures like ${path}:`) }, "More like this");
  const actions = element("div", { className: "actions" }, element("span", {}, percent(score)), more);
  return element("figure", {}, frame(element("img", { alt: path })), element("figcaption", {}, path, actions));
}

export const openSearch = latest(view, async (signal) => {
  if (form.dataset.loaded) return;
  const collection = await (await call("v1/collection", { signal })).json();
  for (const kind of ["theme", "emotion"]) form.elements[kind].append(...collection[`${kind}s`].map((value) => element("option", { value }, value)));
  form.dataset.loaded = true;
  tell(view, `Search ${collection.pictures.toLocaleString()} pictures by text, theme or emotion.`);
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  search(new FormData(form), "The best fits come first:");
});
