// The catalog's web page. Names and values reach the document only as text nodes, never as markup.

const SEPARATOR = "\x1f";
const SNAPSHOTS_SHOWN = 200;
const ROW_HEIGHT = 30; // as in page.css
const LANE_WIDTH = 18;

// ---- Asking the server.

class NeedsCredentials extends Error {}

async function get(path) {
  const token = sessionStorage.getItem("token");
  const reply = await fetch(path, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (reply.status === 401) throw new NeedsCredentials();
  // Snapshot ids have 64 bits, which a number here cannot hold.
  const body = JSON.parse((await reply.text()).replace(/(snapshot-id"\s*:\s*)(-?\d+)/g, '$1"$2"'));
  if (!reply.ok) throw new Error(body.error.message);
  return body;
}

const namespacePath = (levels) => `namespaces/${encodeURIComponent(levels.join(SEPARATOR))}`;
const entryPath = ({ levels, kind, name }) => `${namespacePath(levels)}/${kind}/${encodeURIComponent(name)}`;
const link = ({ levels, kind, name }, tab = "Overview") =>
  `#${new URLSearchParams({ namespace: levels.join(SEPARATOR), kind, name, tab })}`;

async function inspect(entry, part) {
  return get(`page/${entryPath(entry)}/${part}`);
}

async function inspectRecords(entry, part) {
  const { columns, rows } = await inspect(entry, part);
  return rows.map((row) => Object.fromEntries(columns.map((column, i) => [column, row[i]])));
}

// ---- Building blocks.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) if (value) node.setAttribute(name, value);
  node.append(...children.flat());
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const faint = (text) => html("span", { class: "faint" }, text);
const problem = (error) => html("p", { class: "problem", role: "alert" }, error.message);
const section = (title, ...content) => html("section", {}, html("h2", {}, title), ...content);
const count = (number) => Number(number).toLocaleString("en");
const time = (ms) => new Date(ms).toISOString().slice(0, 19).replace("T", " ");
const fileName = (path) => path.slice(path.lastIndexOf("/") + 1);

function bytes(size) {
  const power = Math.min(Math.floor(Math.log2(Math.max(size, 1)) / 10), 4);
  return `${Number((size / 1024 ** power).toFixed(1))} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

function grid(headings, rows) {
  const cells = (tag, row) => html("tr", {}, row.map((cell) => html(tag, {}, cell ?? faint("null"))));
  const table = html("table", {}, headings ? cells("th", headings) : [], rows.map((row) => cells("td", row)));
  return html("div", { class: "scroll" }, table);
}

function chart(bars) {
  const most = Math.max(...bars.map(({ size }) => size), 1);
  const rows = bars.map(({ label, size, note }) => {
    const bar = html("div");
    bar.style.width = `${(100 * size) / most}%`;
    return [label, html("div", { class: "bar" }, bar), faint(note)];
  });
  return grid(null, rows);
}

// A node of a tree, which asks for its children when it is first opened.
function branch(label, children, open = false) {
  const node = html("details", { open }, html("summary", {}, label));
  const expand = () => children().then((nodes) => node.append(...nodes), (error) => node.append(problem(error)));
  node.addEventListener("toggle", expand, { once: true });
  return node;
}

// ---- The tabs of a table.

function fieldsOf(type, prefix = "") {
  const fields = {
    struct: () => type.fields,
    list: () => [{ id: type["element-id"], name: "element", type: type.element, required: type["element-required"] }],
    map: () => [
      { id: type["key-id"], name: "key", type: type.key, required: true },
      { id: type["value-id"], name: "value", type: type.value, required: type["value-required"] },
    ],
  }[type.type];
  return (fields?.() ?? []).flatMap((field) => [
    { ...field, path: prefix + field.name, kind: field.type.type ?? field.type },
    ...fieldsOf(field.type, `${prefix}${field.name}.`),
  ]);
}

function schemaGrid(schema) {
  const rows = fieldsOf(schema).map((f) => [faint(f.id), f.path, f.kind, f.required ? "required" : "", f.doc ?? ""]);
  return grid(["Id", "Column", "Type", "", ""], rows);
}

function schemaChanges(before, after) {
  const old = new Map(fieldsOf(before).map((field) => [field.id, field]));
  const changes = [];
  for (const field of fieldsOf(after)) {
    const was = old.get(field.id);
    old.delete(field.id);
    if (!was) changes.push(`added ${field.path}`);
    if (was && was.name !== field.name) changes.push(`renamed ${was.path} to ${field.name}`);
    if (was && was.kind !== field.kind) changes.push(`changed ${field.path} from ${was.kind} to ${field.kind}`);
    if (was && was.required !== field.required) changes.push(`made ${field.path} ${field.required ? "required" : "optional"}`);
  }
  return [...changes, ...[...old.values()].map((field) => `dropped ${field.path}`)].join(", ");
}

function schemasTab(entry, { metadata }) {
  const history = metadata.schemas.map((schema, i) => {
    const current = schema["schema-id"] === metadata["current-schema-id"];
    const changes = i ? schemaChanges(metadata.schemas[i - 1], schema) : "";
    return section(`Schema ${schema["schema-id"]}${current ? ", current" : ""}`, faint(changes), schemaGrid(schema));
  });
  return history.reverse();
}

// Newest first. Each snapshot takes the lane that its first child left for it.
function drawGraph(snapshots) {
  const lanes = [];
  const points = new Map();
  snapshots.forEach((snapshot, row) => {
    const id = snapshot["snapshot-id"];
    const lane = [lanes.indexOf(id), lanes.indexOf(null), lanes.length].find((index) => index >= 0);
    lanes.forEach((awaited, index) => awaited === id && (lanes[index] = null));
    lanes[lane] = snapshot["parent-snapshot-id"] ?? null;
    points.set(id, { x: (lane + 0.5) * LANE_WIDTH, y: (row + 1.5) * ROW_HEIGHT, parent: snapshot["parent-snapshot-id"] });
  });
  const edges = [...points.values()].filter(({ parent }) => points.has(parent)).map(({ x, y, parent }) => {
    const end = points.get(parent);
    return svg("path", { d: `M${x} ${y} V${end.y - ROW_HEIGHT} L${end.x} ${end.y}` });
  });
  const dots = [...points.values()].map(({ x, y }) => svg("circle", { cx: x, cy: y, r: 5 }));
  return svg("svg", { width: (lanes.length + 0.5) * LANE_WIDTH, height: (snapshots.length + 1) * ROW_HEIGHT }, edges, dots);
}

function snapshotGraph(metadata, limit) {
  const snapshots = metadata.snapshots.slice(-limit).reverse();
  const refs = Object.entries(metadata.refs);
  const rows = snapshots.map((snapshot) => [
    time(snapshot["timestamp-ms"]),
    snapshot.summary?.operation ?? "",
    `+${count(snapshot.summary?.["added-records"] ?? 0)} −${count(snapshot.summary?.["deleted-records"] ?? 0)}`,
    faint(snapshot["snapshot-id"]),
    refs
      .filter(([, ref]) => ref["snapshot-id"] === snapshot["snapshot-id"])
      .map(([name, ref]) => html("span", { class: `ref ${ref.type}`, title: ref.type }, name)),
  ]);
  const title = `Snapshots${metadata.snapshots.length > limit ? `: the newest ${limit} of ${count(metadata.snapshots.length)}` : ""}`;
  const table = grid(["Time (UTC)", "Operation", "Rows", "Id", "Branches and tags"], rows);
  return section(title, html("div", { class: "graph" }, drawGraph(snapshots), table));
}

function partitionLabel(text, metadata) {
  const transforms = new Map(metadata["partition-specs"].flatMap((spec) => spec.fields).map((f) => [f.name, f.transform]));
  const readable = {
    year: (n) => 1970 + n,
    month: (n) => new Date(Date.UTC(1970, n)).toISOString().slice(0, 7),
    hour: (n) => new Date(n * 3600000).toISOString().slice(0, 13),
  };
  try {
    const values = Object.entries(JSON.parse(text)).filter(([, value]) => value !== null);
    return values.map(([name, value]) => `${name}=${readable[transforms.get(name)]?.(value) ?? value}`).join("/") || "null";
  } catch {
    return text; // cut short by the server
  }
}

async function overviewTab(entry, { metadata }) {
  const [health, partitions] = await Promise.all([inspect(entry, "health"), inspectRecords(entry, "partitions")]);
  const figures = Object.entries(health.figures).map(([name, n]) => html("div", {}, html("strong", {}, count(n)), name));
  const largest = partitions.map((partition) => ({
    label: partitionLabel(partition.partition ?? "(unpartitioned)", metadata),
    size: Number(partition.total_data_file_size_in_bytes),
    note: `${bytes(partition.total_data_file_size_in_bytes)}, ${count(partition.record_count)} rows`,
  }));
  const sizes = health.sizes.map(({ limit, files }, i, all) => ({
    label: i < all.length - 1 ? `under ${bytes(limit)}` : "larger",
    size: files,
    note: count(files),
  }));
  const charts = [
    section("Largest partitions", chart(largest.sort((a, b) => b.size - a.size).slice(0, 12))),
    section("Data files by size", chart(sizes)),
  ];
  return [section("Health", html("div", { class: "figures" }, figures)), html("div", { class: "columns" }, charts), snapshotGraph(metadata, 8)];
}

function filesTab(entry, loaded) {
  const snapshot = loaded.metadata.snapshots.find((s) => s["snapshot-id"] === loaded.metadata["current-snapshot-id"]);
  const label = (path, note) => html("span", { title: path }, fileName(path), " ", faint(note));
  const filesOf = async (manifest) => {
    const listed = await inspect(entry, `files?manifest=${encodeURIComponent(manifest.path)}`);
    const leaves = listed.files.map((file) => label(file.path, `${count(file.records)} rows, ${bytes(file.bytes)}`));
    if (listed.count > leaves.length) leaves.push(faint(`and ${count(listed.count - leaves.length)} more`));
    return leaves.map((leaf) => html("div", { class: "leaf" }, leaf));
  };
  const manifests = async () =>
    (await inspectRecords(entry, "manifests")).map((manifest) =>
      branch(label(manifest.path, manifest.content === "0" ? "data manifest" : "delete manifest"), () => filesOf(manifest)),
    );
  const list = async () => (snapshot ? [branch(label(snapshot["manifest-list"] ?? "", "manifest list"), manifests, true)] : []);
  return [branch(label(loaded["metadata-location"], "metadata"), list, true)];
}

async function rowsTab(entry) {
  const { columns, rows } = await inspect(entry, "preview");
  return [section(`The first ${rows.length} rows`, grid(columns, rows))];
}

function definitionTab(entry, { metadata }) {
  const version = metadata.versions.find((v) => v["version-id"] === metadata["current-version-id"]);
  const queries = version.representations.map((query) => section(query.dialect, html("pre", {}, query.sql)));
  return [...queries, section("Columns", schemaGrid(metadata.schemas.find((s) => s["schema-id"] === version["schema-id"])))];
}

const propertiesTab = (entry, { metadata }) => [grid(["Property", "Value"], Object.entries(metadata.properties))];

const TABS = {
  tables: {
    Overview: overviewTab,
    Schemas: schemasTab,
    Snapshots: (entry, { metadata }) => [snapshotGraph(metadata, SNAPSHOTS_SHOWN)],
    Files: filesTab,
    Rows: rowsTab,
    Properties: propertiesTab,
  },
  views: { Overview: definitionTab, Properties: propertiesTab },
};

// ---- The whole page.

async function namespaceNodes(parent) {
  const { namespaces } = await get(`v1/namespaces?parent=${encodeURIComponent(parent.join(SEPARATOR))}`);
  return namespaces.map((levels) => branch(levels.at(-1), () => namespaceContent(levels), namespaces.length <= 10));
}

async function namespaceContent(levels) {
  const nodes = await namespaceNodes(levels);
  for (const kind of Object.keys(TABS)) {
    // A caller may see a namespace only because of a grant further in.
    const { identifiers } = await get(`v1/${namespacePath(levels)}/${kind}`).catch(() => ({ identifiers: [] }));
    nodes.push(...identifiers.map(({ name }) => html("a", { href: link({ levels, kind, name }) }, name)));
  }
  return nodes;
}

async function entryContent(place) {
  const kind = place.get("kind") === "views" ? "views" : "tables";
  const entry = { levels: place.get("namespace").split(SEPARATOR), kind, name: place.get("name") };
  const tab = Object.hasOwn(TABS[kind], place.get("tab")) ? place.get("tab") : "Overview";
  const loaded = await get(`v1/${entryPath(entry)}`);
  const tabs = Object.keys(TABS[kind]).map((name) => html("a", { href: link(entry, name), "aria-current": name === tab }, name));
  return [
    html("h1", {}, [...entry.levels, entry.name].join(".")),
    faint(`Format version ${loaded.metadata["format-version"]} · ${loaded.metadata.location}`),
    html("div", { class: "tabs" }, tabs),
    ...(await Promise.resolve(TABS[kind][tab](entry, loaded)).catch((error) => [problem(error)])),
  ];
}

async function tokenFor(credential) {
  const colon = credential.indexOf(":");
  if (colon < 0) return credential;
  const form = { grant_type: "client_credentials", client_id: credential.slice(0, colon), client_secret: credential.slice(colon + 1) };
  const reply = await fetch("v1/oauth/tokens", { method: "POST", body: new URLSearchParams(form) });
  return (await reply.json()).access_token ?? "refused";
}

function signInForm() {
  const input = html("input", { type: "password", required: true, size: 50 });
  const refusal = sessionStorage.getItem("token") ? [problem(new Error("That was not accepted, or has expired."))] : [];
  const form = html("form", {}, refusal, html("label", {}, "A token, or CLIENT:SECRET", input), html("button", {}, "Sign in"));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    sessionStorage.setItem("token", await tokenFor(input.value.trim()));
    showAll();
  });
  return form;
}

async function showMain() {
  const hash = location.hash;
  const place = new URLSearchParams(hash.slice(1));
  const content = await (place.has("name") ? entryContent(place) : get("v1/config").then(() => [faint("Choose a table.")])).catch(
    (error) => [error instanceof NeedsCredentials ? signInForm() : problem(error)],
  );
  if (hash === location.hash) document.querySelector("main").replaceChildren(...content);
}

async function showAll() {
  showMain();
  document.querySelector("#sign-out").hidden = !sessionStorage.getItem("token");
  document.querySelector("#catalog").replaceChildren(...(await namespaceNodes([]).catch(() => [])));
}

document.querySelector("#sign-out").addEventListener("click", () => {
  sessionStorage.removeItem("token");
  showAll();
});
addEventListener("hashchange", showMain);
showAll();
