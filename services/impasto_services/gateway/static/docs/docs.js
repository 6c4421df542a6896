import { element } from "../page.js";

const { paths, components } = await (await fetch("../openapi.json")).json();

const kinds = (schema) => schema.anyOf?.flatMap(kinds) ?? schema.enum ?? [schema.const ?? schema.type];

function fields({ parameters = [], requestBody }) {
  const reference = requestBody && Object.values(requestBody.content)[0].schema.$ref;
  const body = reference ? components.schemas[reference.split("/").pop()].properties : {};
  return [...parameters.map(({ name, schema }) => [name, schema]), ...Object.entries(body)].flatMap(([name, schema]) => [
    element("dt", {}, `${name}: ${kinds(schema).filter((kind) => kind !== "null").join(" | ")}`),
    element("dd", {}, schema.description ?? ""),
  ]);
}

for (const [path, methods] of Object.entries(paths)) {
  for (const [method, operation] of Object.entries(methods)) {
    const title = element("h2", {}, `${method.toUpperCase()} ${path}`);
    document.querySelector("main").append(element("article", {}, title, element("p", {}, operation.description), element("dl", {}, ...fields(operation))));
  }
}
