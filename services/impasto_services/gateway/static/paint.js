import { call, chip, element, frame, latest, tell } from "./page.js";

const view = document.querySelector("#paint-view");
const form = view.querySelector("form");
let vocabulary = [];

async function* lines(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const parts = (rest + chunk.value).split("\n");
    rest = parts.pop();
    yield* parts.map((line) => JSON.parse(line));
  }
}

function understood({ typed, word, how }) {
  const text = { exact: word, ignored: `${typed}: ignored` }[how] ?? `${typed} → ${word} (${how})`;
  return element("li", { className: how }, text);
}

function blankCard() {
  const caption = element("figcaption", {}, element("ul", { className: "chips" }), element("div", { className: "actions" }));
  return element("figure", {}, frame(element("img")), caption);
}

function fill(card, step, request) {
  if (!step.b64_json) {
    const tags = step.tags ? [...step.tags.themes.slice(0, 2), ...step.tags.emotions.slice(0, 1)].map(chip) : [];
    const missing = element("li", { className: "ignored", title: step.tags_missing }, "tags are missing");
    return card.querySelector(".chips").replaceChildren(...(step.tags ? tags : [missing]));
  }
  const src = `data:image/png;base64,${step.b64_json}`;
  Object.assign(card.querySelector("img"), { src, alt: `${step.revised_prompt}, seed ${step.seed}` });
  if (step.size < 256) return;
  card.querySelector(".actions").replaceChildren(
    element("span", {}, `Seed ${step.seed}`),
    element("a", { href: src, download: `${step.revised_prompt.replaceAll(", ", "-").slice(0, 80)}-${step.seed}.png` }, "Download"),
    element("a", { href: `?${new URLSearchParams({ ...request, seed: step.seed, n: 1 })}` }, "Link"),
  );
}

const paint = latest(view, async (signal) => {
  const request = Object.fromEntries(new FormData(form));
  const blanks = Array.from({ length: request.n }, blankCard);
  const cards = new Map();
  view.querySelector(".grid").replaceChildren(...blanks);
  view.querySelector(".words").replaceChildren();
  tell(view, "Painting…", "waiting");
  const body = JSON.stringify({ ...request, seed: request.seed || null, tags: true });
  const response = await call("v1/paintings", { method: "POST", headers: { "Content-Type": "application/json" }, body, signal });
  for await (const step of lines(response)) {
    if (step.error) throw new Error(step.error.message);
    if (!cards.has(step.seed)) cards.set(step.seed, blanks[cards.size]);
    view.querySelector(".words").replaceChildren(...step.words.map(understood));
    fill(cards.get(step.seed), step, request);
  }
  tell(view, "Painted from these words:");
});

function complete({ target: { value } }) {
  const [, before, typed] = value.match(/^(.*?)(\p{L}*)$/su);
  const words = typed ? vocabulary.filter((word) => word.startsWith(typed.toLowerCase())).slice(0, 8) : [];
  view.querySelector("datalist").replaceChildren(...words.map((word) => element("option", { value: before + word })));
}

export const openPaint = latest(view, async (signal, link) => {
  const words = await (await call("v1/words", { signal })).json();
  vocabulary = words.vocabulary;
  const choice = (value) => element("label", {}, element("input", { type: "radio", name: "emotion", value }), element("span", {}, value));
  view.querySelector(".moods").append(...words.emotions.map(choice));
  for (const name of new FormData(form).keys()) if (link.has(name)) form.elements[name].value = link.get(name);
  if (link.has("prompt")) form.requestSubmit();
});

form.elements.prompt.addEventListener("input", complete);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  paint();
});
