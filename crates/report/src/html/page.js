"use strict";
const data = JSON.parse(document.getElementById("data").textContent);

// Keys that begin with "on" are listeners. Children that are strings become text.
function filled(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (key.startsWith("on")) node.addEventListener(key.slice(2), value);
    else if (value != null) node.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) if (child != null && child !== false) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const refill = (node, ...children) => (node.replaceChildren(), filled(node, {}, children));
const section = (id, title, ...children) => html("section", { id }, html("h2", {}, title), children);

function show(...parts) {
  document.title = data.title;
  const verdict = data.verdict && html("span", { class: `verdict ${data.verdict}` }, data.verdict);
  const header = html("header", {},
    data.file && html("div", { class: "quiet" }, data.file),
    html("h1", {}, verdict, data.title),
    data.summary ? html("pre", {}, data.summary) : null,
    data.command ? html("code", { id: "command", class: "quiet" }, data.command) : null);
  document.body.prepend(header, html("main", {}, parts));
}

// A cell is a string, a number, or { text, key, class, title }. A click on a heading sorts by it.
function table(headings, rows) {
  const cellOf = (cell) => (cell !== null && typeof cell === "object" ? cell : {
    text: typeof cell === "number" && !Number.isInteger(cell) ? cell.toPrecision(3).replace(/.*e\+.*/, Math.round(cell)) : cell,
    key: cell ?? "",
    class: typeof cell === "number" ? "number" : null,
  });
  const lines = rows.map((row) => row.map(cellOf)).map((cells) => ({
    cells,
    node: html("tr", {}, cells.map((cell) => html("td", { class: cell.class, title: cell.title }, cell.text))),
  }));
  const body = html("tbody", {}, lines.map((line) => line.node));
  const order = (a, b) =>
    typeof a === "number" && typeof b === "number" ? (a > b) - (a < b) : `${a}`.localeCompare(`${b}`, "en", { numeric: true });
  const sort = (column) => {
    const sign = heads[column].getAttribute("aria-sort") === "ascending" ? -1 : 1;
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[column].setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    lines.sort((a, b) => sign * order(a.cells[column].key, b.cells[column].key));
    refill(body, lines.map((line) => line.node));
  };
  const heads = headings.map((text, column) =>
    html("th", { class: lines[0]?.cells[column].class?.includes("number") ? "number" : null },
      html("button", { onclick: () => sort(column) }, text)));
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, heads)), body));
}
