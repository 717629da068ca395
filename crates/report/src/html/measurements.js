// Okabe and Ito's colours, which stay apart under colour blindness; dashes keep them apart in print.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"];
const DASHES = ["none", "7 3", "2 3", "9 3 2 3"];
const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [520, 380, 64, 490, 16, 330];

const timeOf = (row, index) => (row.cells[index]?.solved ? Math.max(row.cells[index].seconds, 1e-6) : null);
const timesOf = (index) => data.rows.map((row) => timeOf(row, index)).filter((time) => time !== null).sort((a, b) => a - b);
const duration = (seconds) =>
  seconds >= 1 ? `${+seconds.toPrecision(3)} s`
    : seconds >= 1e-3 ? `${+(seconds * 1e3).toPrecision(3)} ms` : `${+(seconds * 1e6).toPrecision(3)} µs`;

// An axis has ticks, and a place between 0 and 1 for each value.
function timeAxis(title, room = 1) {
  const ends = data.names.map((_, index) => timesOf(index)).flatMap((times) => times.length ? [times[0], times.at(-1)] : []);
  const low = ends.length ? Math.floor(Math.log10(Math.min(...ends))) : -3;
  const high = Math.max(low + 1, Math.ceil(Math.log10(Math.max(...ends, 1e-6))));
  const place = (time) => (time === null ? 1 : room * (Math.log10(time) - low) / (high - low));
  const ticks = Array.from({ length: high - low + 1 }, (_, step) => 10 ** (low + step)).map((time) => [place(time), duration(time)]);
  return { title, place, ticks: room < 1 ? [...ticks, [1, "no"]] : ticks };
}

function countAxis(title, most) {
  const step = [1, 2, 5, 10].map((own) => own * 10 ** Math.max(0, Math.floor(Math.log10(most / 8)))).find((own) => most / own <= 8);
  const ticks = Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => [index * step / most, `${index * step}`]);
  return { title, place: (count) => count / most, ticks };
}

const [across, up] = [(place) => LEFT + place * (RIGHT - LEFT), (place) => BOTTOM - place * (BOTTOM - TOP)];
const label = (x, y, text, more = {}) => svg("text", { x, y, "text-anchor": "middle", ...more }, text);

// Styles are attributes, so that a saved plot looks the same.
function plot(x, y, marks) {
  const grid = (x1, y1, x2, y2) => svg("line", { x1, y1, x2, y2, stroke: "#e2e2e2" });
  return svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, width: WIDTH, "font-family": "sans-serif", "font-size": 12 },
    x.ticks.map(([at, text]) => [grid(across(at), TOP, across(at), BOTTOM), label(across(at), BOTTOM + 16, text)]),
    y.ticks.map(([at, text]) => [grid(LEFT, up(at), RIGHT, up(at)), label(LEFT - 6, up(at) + 4, text, { "text-anchor": "end" })]),
    svg("path", { d: `M${LEFT} ${TOP}V${BOTTOM}H${RIGHT}`, fill: "none", stroke: "#444" }),
    label(across(0.5), HEIGHT - 10, x.title),
    label(-up(0.5), 12, y.title, { transform: "rotate(-90)" }),
    data.caption ? label(RIGHT, TOP - 4, data.caption, { "text-anchor": "end", class: "caption" }) : null,
    marks);
}

function cactus() {
  const [x, y] = [countAxis(`${data.input}s ${data.success}`, Math.max(1, data.rows.length)), timeAxis("time for each")];
  return plot(x, y, data.names.map((name, index) => {
    const stroke = COLOURS[index % COLOURS.length];
    const pen = { stroke, "stroke-dasharray": DASHES[index % DASHES.length], "stroke-width": 2, fill: "none" };
    const points = timesOf(index).map((time, rank) => [across(x.place(rank + 1)), up(y.place(time))]);
    const height = TOP + 12 + 17 * index;
    return [
      svg("polyline", { points: points.join(" "), ...pen }),
      points.slice(-1).map(([cx, cy]) => svg("circle", { cx, cy, r: 3, fill: stroke })),
      svg("path", { d: `M${LEFT + 10} ${height}h28`, ...pen }),
      label(LEFT + 44, height + 4, `${name} (${points.length})`, { "text-anchor": "start" }),
    ];
  }));
}

function scatter(first, second) {
  const [x, y] = [first, second].map((index) => timeAxis(data.names[index], 0.88));
  const dot = (row) => svg("circle",
    { cx: across(x.place(timeOf(row, first))), cy: up(y.place(timeOf(row, second))), r: 4, fill: COLOURS[0], "fill-opacity": 0.55 },
    svg("title", {}, row.name));
  const diagonal = svg("path", { d: `M${LEFT} ${BOTTOM}L${RIGHT} ${TOP}`, stroke: "#888", "stroke-dasharray": "4 4" });
  const wasRun = (row) => [first, second].every((index) => row.cells[index]?.seconds !== undefined);
  return plot(x, y, [diagonal, data.rows.filter(wasRun).map(dot)]);
}

function saveButton(name, frame) {
  const save = () => {
    const text = new XMLSerializer().serializeToString(frame.firstChild);
    html("a", { download: `${name}.svg`, href: `data:image/svg+xml,${encodeURIComponent(text)}` }).click();
  };
  return html("button", { onclick: save }, "Save as SVG");
}

function cactusSection() {
  const frame = html("div", {}, cactus());
  return section("cactus", "Cactus plot", frame, html("div", { class: "controls" }, saveButton("cactus", frame)));
}

function scatterSection() {
  const frame = html("div");
  const draw = () => refill(frame, scatter(...choices.map((choice) => choice.selectedIndex)));
  const choices = ["across", "up"].map((axis) =>
    html("select", { onchange: draw, "aria-label": axis }, data.names.map((name) => html("option", {}, name))));
  choices[1].selectedIndex = data.names.length - 1;
  draw();
  const legend = html("span", { class: "quiet" }, `“no” is not ${data.success}`);
  return section("scatter", "Scatter plot", frame, html("div", { class: "controls" }, choices, saveButton("scatter", frame), legend));
}

function matrixSection() {
  const most = Math.max(1, ...data.matrix.flat());
  const cell = (count, isOwn) =>
    html("td", { class: "number", style: `background: rgb(0 114 178 / ${0.45 * count / most})` }, isOwn ? "–" : count);
  return section("matrix", "Precision matrix", html("div", { class: "scroll" }, html("table", {},
    html("tr", {}, html("th"), data.names.map((name) => html("th", { class: "number" }, name))),
    data.matrix.map((counts, row) =>
      html("tr", {}, html("th", {}, data.names[row]), counts.map((count, column) => cell(count, row === column)))))),
  html("p", { class: "quiet" }, data.meaning));
}

function runsSection() {
  const hasRemarks = data.rows.some((row) => row.remark);
  // The folder that all the files share is said once.
  const folder = data.input !== "file" ? "" : data.rows.map((row) => row.name).reduce((shared, name) => {
    while (!name.startsWith(shared)) shared = shared.replace(/[^/]*\/$/, "");
    return shared;
  }, data.rows[0]?.name.replace(/[^/]*$/, "") ?? "");
  const cell = (own = { status: "" }) => ({
    text: [own.status === "done" ? "" : own.status, own.seconds === undefined ? "" : duration(own.seconds)].join(" ").trim(),
    key: own.solved ? own.seconds : Infinity,
    class: `number ${own.wrong ? "wrong" : own.solved ? "" : "unknown"}`,
    title: own.detail,
  });
  const rows = data.rows.map((row) =>
    [row.name.slice(folder.length), ...(hasRemarks ? [row.remark] : []), ...data.names.map((_, index) => cell(row.cells[index]))]);
  const headings = [folder ? `file in ${folder}` : data.input, ...(hasRemarks ? [data.remark ?? "remark"] : []), ...data.names];
  return filled(section("runs", "Runs", table(headings, rows)), { class: "wide" }, []);
}

const records = (list) => table(Object.keys(list[0]), list.map(Object.values));

show(
  section("totals", "Totals", records(data.totals)),
  matrixSection(),
  cactusSection(),
  scatterSection(),
  data.pairs && filled(section("pairs", "Loop heads at which the first domain is", records(data.pairs)), { class: "wide" }, []),
  runsSection());
