import { call, chip, element, frame, percent, tell } from "./page.js";

const view = document.querySelector("#tag-view");
const drop = view.querySelector(".drop");
let queue = Promise.resolve();

async function ask(file, explain) {
  const body = new FormData();
  body.append("file", file);
  body.append("explain", explain);
  return (await (await call("v1/tags", { method: "POST", body })).json()).data[0];
}

function meter({ label, score }) {
  const bar = element("progress", { value: score, ariaLabel: label });
  return element("label", { className: "meter" }, element("span", {}, label), bar, element("span", {}, percent(score)));
}

const figure = (src, caption) => element("figure", {}, frame(element("img", { src, alt: caption })), element("figcaption", {}, caption));

async function showTags(card, file) {
  const tags = await ask(file, false);
  const picture = figure(URL.createObjectURL(file), file.name);
  picture.querySelector("img").onerror = () => picture.remove(); // browsers do not show TIFF
  card.append(
    element("ul", { className: "chips" }, ...[...tags.themes, tags.sentiment].filter(Boolean).map(chip)),
    element("div", { className: "grid" }, picture, element("div", {}, ...tags.emotions.map(meter))),
  );
  tell(card, "Finding what drove the tags…", "waiting");
}

async function showHeatMaps(card, file) {
  const tags = await ask(file, true);
  for (const [kind, jpeg] of Object.entries(tags.heat_maps)) {
    card.querySelector(".grid").append(figure(`data:image/jpeg;base64,${jpeg}`, `What drove the ${kind} ${tags[`${kind}s`][0].label}`));
  }
  tell(card, tags.description);
}

// One request at a time, and every picture's tags before the first of the slow heat maps.
function tag(files) {
  const cards = [...files].map((file) => [element("article", {}, element("h2", {}, file.name), element("p", { className: "status", role: "status" })), file]);
  view.querySelector(".reports").prepend(...cards.map(([card]) => card));
  for (const [card] of cards) tell(card, "Tagging…", "waiting");
  for (const step of [showTags, showHeatMaps]) {
    for (const [card, file] of cards) {
      queue = queue.then(() => card.querySelector(".error") || step(card, file)).catch((error) => tell(card, error.message, "error"));
    }
  }
}

drop.querySelector("input").addEventListener("change", ({ target }) => {
  tag(target.files);
  target.value = "";
});
for (const name of ["dragover", "dragleave", "drop"]) {
  view.addEventListener(name, (event) => {
    event.preventDefault();
    drop.classList.toggle("over", name === "dragover");
    if (name === "drop") tag(event.dataTransfer.files);
  });
}
