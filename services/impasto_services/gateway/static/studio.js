import { openPaint } from "./paint.js";
import { openSearch } from "./search.js";
import "./tag.js";

function show() {
  const name = ["tag", "search"].find((each) => location.hash === `#${each}`) ?? "paint";
  for (const view of document.querySelectorAll("main > section")) view.hidden = view.id !== `${name}-view`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  if (name === "search") openSearch();
}

addEventListener("hashchange", show);
show();
openPaint(new URLSearchParams(location.search));
