const nameOf = (region) => data.locations[region.at].name;
const locationNamed = new Map(data.locations.map((location, index) => [location.name, index]));

// The source, with room above each line for what is true there.
const lines = (data.listing ?? data.source).map((text) => html("div", { class: "line" }, text));
if (data.listing) {
  let next = 0;
  data.listing.forEach((text, index) => text === data.source[next] ? next++ : (lines[index].className = "note"));
}
const listing = html("div", { class: "listing scroll" }, lines);

function annotate(regions, describe) {
  listing.querySelectorAll(".note").forEach((note) => note.remove());
  for (const region of regions) {
    const note = html("div", { class: "note" }, `at ${nameOf(region)}: `, describe(region));
    // A location that no block leaves has no line.
    listing.insertBefore(note, lines[data.locations[region.at].line - 1] ?? null);
  }
}

// The drawing has one box for each location, in order.
const graph = html("div", { class: "scroll" });
if (data.graph) {
  const picture = document.adoptNode(new DOMParser().parseFromString(data.graph, "image/svg+xml").documentElement);
  graph.append(picture);
} else {
  graph.append("The graph is too large to lay out here, or the time ran out. `absint graph` writes it for Graphviz.");
}
const boxes = graph.querySelectorAll("g > rect");

// A graph that is too wide for its column gets a row to itself.
function placeGraph() {
  const picture = graph.querySelector("svg");
  if (!picture) return;
  const { x, y, width, height } = picture.getBBox();
  if (width * 0.6 > graph.clientWidth) {
    document.querySelector(".narrow").after(filled(graph.parentNode, { class: "wide" }, []));
  }
  const viewBox = [x - 8, y - 8, width + 16, height + 16].join(" ");
  filled(picture, { viewBox, width: width + 16, style: `min-width: ${width * 0.6}px` }, []);
  picture.removeAttribute("height");
  const [start, pane] = [graph.querySelector('rect[stroke-width="3"]'), graph].map((own) => own?.getBoundingClientRect());
  if (start) graph.scrollLeft += start.left - pane.left - pane.width / 2;
}

function mark(node, pane) {
  pane.querySelector(".current")?.classList.remove("current");
  if (!node) return;
  node.classList.add("current");
  const [inner, outer] = [node, pane].map((own) => own.getBoundingClientRect());
  if (inner.top < outer.top || inner.bottom > outer.bottom) pane.scrollTop += inner.top - outer.top - outer.height / 2;
  if (pane === graph) pane.scrollLeft += inner.left - outer.left - outer.width / 2;
}

// Only a location that a run is known to reach gets a colour.
function truth({ holds, fails, reached }) {
  if (holds === "false" && fails === "false") return "not settled";
  const part = (word, when) =>
    when !== "false" && html("span", { class: reached ? word : null }, when === "true" ? `${word} ` : `${word} when ${when} `);
  return [!reached && "if it is reached, ", part("holds", holds), holds !== "false" && fails !== "false" && "· ", part("fails", fails)];
}

function formulaSection() {
  const regions = html("div", { id: "regions" });
  const select = (part, button) => {
    tree.querySelector(".current")?.classList.remove("current");
    button.classList.add("current");
    annotate(part.regions, truth);
    const rows = part.regions.map((region) =>
      [nameOf(region) + (region.reached ? "" : ", if it is reached"), ...[region.holds, region.fails].map((when) => when === "false" ? "–" : when)]);
    refill(regions, table(["reachable states at", "proved to hold when", "proved to fail when"], rows),
      html("div", { class: "quiet" }, "A state in neither column is not settled, or its history decides."));
  };
  const item = (part) => html("li", {},
    part.regions
      ? html("button", { onclick: (event) => select(part, event.currentTarget) }, part.text)
      : [html("code", {}, part.text), html("span", { class: "quiet" }, ` ${part.remark}`)],
    part.operands.length > 0 && html("ul", {}, part.operands.map(item)));
  const tree = html("ul", { class: "tree" }, item(data.tree));
  tree.querySelector("button")?.click();
  return section("formula", "Formula", tree, regions);
}

// Each frame is a state of the run, with the step that led to it and what is true of it.
function framesOf(run) {
  const frames = [];
  const add = (state, depth, label, more = {}) =>
    frames.push({ state, depth, label, changes: {}, notes: [], ...more });
  const note = (text) => frames.at(-1).notes.push(text);
  const walk = (state, steps, depth) => steps.reduce((before, step) => {
    const after = { location: step.to ?? before.location, values: { ...before.values, ...step.changes } };
    const first = (own) => own.line ?? first(own.round[0]);
    const label = step.times ? `line ${first(step)}, ${step.times} times` : `line ${step.line}, to ${step.to}`;
    add(after, depth, label, { line: first(step), changes: step.changes });
    return after;
  }, state);
  const returnTo = (state, depth) => frames.at(-1).state === state || add(state, depth, `back at ${state.location}`);
  const explain = (state, reasons, depth) => {
    for (const reason of reasons) {
      returnTo(state, depth);
      if (reason.by !== "run") {
        note(`here ${reason.formula}${reason.by === "proof" ? ", which is proved of every path" : ""}`);
        continue;
      }
      if (run.named) note(`here ${reason.formula}, by this run:`);
      const end = walk(state, reason.stem, depth + 1);
      explain(end, reason.reasons, depth + 1);
      const { kind, round } = reason.then;
      if (kind === "anything") continue;
      returnTo(end, depth + 1);
      note({
        ranked: "and so on: a ranking function shows that the run gets there",
        terminated: "the run has ended",
        loop: "this loop for ever, back to the same state:",
        recurrent: "for ever within a recurrent set; the first round:",
      }[kind]);
      walk(end, round ?? [], depth + 2);
    }
  };
  add(run.start, 0, `start at ${run.start.location}`);
  explain(run.start, run.reasons, 0);
  return frames;
}

function runSection(run) {
  const title = run.title[0].toUpperCase() + run.title.slice(1);
  if (run.missing) return section("run", title, `None is shown: ${run.missing}.`);
  const frames = framesOf(run);
  const assignment = ([name, value]) => `${name} = ${value ?? "?"}`;
  const [state, position] = [html("div", { id: "state" }), html("span", { class: "quiet" })];
  let current = 0;
  const go = (index) => {
    current = Math.max(0, Math.min(frames.length - 1, index));
    const frame = frames[current];
    refill(position, `step ${current} of ${frames.length - 1}, at ${frame.state.location}`);
    refill(state, Object.entries(frame.state.values).map((entry) =>
      html("code", { class: Object.hasOwn(frame.changes, entry[0]) ? "changed" : null }, assignment(entry))));
    [back.disabled, next.disabled] = [current === 0, current === frames.length - 1];
    mark(steps.children[current], steps);
    mark(lines[frame.line - 1], listing);
    mark(boxes[locationNamed.get(frame.state.location)], graph);
  };
  const back = html("button", { id: "back", onclick: () => go(current - 1) }, "← Back");
  const next = html("button", { id: "next", onclick: () => go(current + 1) }, "Next →");
  const steps = html("div", { class: "steps scroll" }, frames.map((frame, index) =>
    html("div", { style: `padding-left: ${0.4 + frame.depth}em`, onclick: () => go(index) },
      frame.label, "  ", html("b", {}, Object.entries(frame.changes).map(assignment).join(", ")),
      frame.notes.map((text) => html("div", { class: "quiet" }, text)))));
  document.addEventListener("keydown", (event) => {
    const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (move && !event.altKey) go(current + move);
  });
  go(0);
  return section("run", title, html("div", { class: "controls" }, back, next, position), state, steps, folded("As text", run.text));
}

const folded = (title, text) => text ? html("details", {}, html("summary", {}, title), html("pre", {}, text)) : null;

function invariantsSection() {
  if (!data.listing) annotate(data.invariants, (own) => own.invariant);
  const remarks = (own) => [own.head && "loop head", own.coarsened && "coarsened"].filter(Boolean).join(", ");
  const rows = data.invariants.map((own) => [nameOf(own), own.invariant, remarks(own)]);
  return section("invariants", "Invariants", table(["location", "invariant", "remark"], rows), folded("The iteration", data.iteration));
}

show(
  html("div", { class: "column" },
    section("source", "Source", listing),
    data.tree && formulaSection(),
    data.invariants && invariantsSection()),
  html("div", { class: "column narrow" },
    data.answer ? section("answer", "Answer", html("pre", {}, data.answer)) : null,
    data.run && runSection(data.run),
    section("graph", data.locations.length > 0 ? "Control-flow graph" : "Model", graph)),
  data.proof ? html("section", { class: "wide" }, folded("The proof in words", data.proof)) : null);
placeGraph();
document.querySelector(".column:empty")?.remove();
