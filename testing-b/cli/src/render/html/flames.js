// @ts-check
// Draws the flame graphs. Names reach the page only as text, never as markup.

/**
 * @typedef {object} Graph
 * @property {number} benchmark index into `data.benchmarks`
 * @property {string} file
 * @property {string} metric pprof's sample type
 * @property {string} unit
 * @property {[number, number, number][]} frames function, depth and total; callers come first
 *
 * @typedef {object} Frame
 * @property {string} name
 * @property {number} total
 * @property {Frame | undefined} caller
 * @property {Frame[]} callees
 */

const ROW_PIXELS = 22;
/** Narrower frames, as a share of the view, appear only after a zoom. */
const LEAST_SHARE = 0.001;
/** How the functions of Rust's, Go's and C's libraries and of the harness start. */
const PLATFORM = [
  /^(std|core|alloc|hashbrown|testing_b|rayon|rayon_core|runtime|testing|internal)$/,
  /^(str|char|bool|[iuf](\d+|size)|[A-Z])$/,
  /^(_.*|0x.*|(m|c|re)alloc|c?free|mem(cpy|move|set|cmp)|start_thread|clone3?)$/,
];
/** @type {Map<string, [string, string]>} panel and description of each known metric, best first */
const METRICS = new Map([
  ["cpu", ["CPU", "time"]],
  ["samples", ["CPU", "samples"]],
  ["alloc_space", ["Heap", "bytes allocated"]],
  ["alloc_objects", ["Heap", "allocations"]],
  ["inuse_space", ["Heap", "bytes in use"]],
  ["inuse_objects", ["Heap", "objects in use"]],
]);

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** @type {{benchmarks: string[], functions: string[], graphs: Graph[]}} */
const data = JSON.parse(byId("profile-data").textContent ?? "");
const picker = /** @type {HTMLSelectElement} */ (byId("benchmark"));
const search = /** @type {HTMLInputElement} */ (byId("search"));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {HTMLElement} parent
 * @param {Tag} tag
 * @param {string} className
 * @param {string} text
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

/** @type {(value: number, unit: string) => string} */
function amount(value, unit) {
  const isBytes = unit === "bytes";
  if (!isBytes && unit !== "nanoseconds") return value.toLocaleString("en");
  const [step, names] = isBytes ? [1024, ["B", "KiB", "MiB", "GiB", "TiB"]] : [1000, ["ns", "µs", "ms", "s"]];
  let index = 0;
  for (; value >= step && index + 1 < names.length; index++) value /= step;
  return `${Number(value.toPrecision(4))} ${names[index]}`;
}

/** @type {(part: number, whole: number) => string} */
const percent = (part, whole) => `${((100 * part) / whole).toFixed(1)}%`;

/** The crate or Go package of a function. @type {(name: string) => string} */
const origin = (name) => /\w+/.exec(name.replace(/^[<&*]*(mut |const |dyn )?/, ""))?.[0] ?? "";

/** @type {(name: string) => boolean} */
const isPlatform = (name) => PLATFORM.some((pattern) => pattern.test(origin(name)));

/**
 * A Rust path cut to its last two parts, without type arguments: `Vec::push`.
 * @param {string} name
 */
function shorten(name) {
  let plain = name;
  for (let before = ""; plain !== before; ) {
    before = plain;
    plain = plain.replace(/(\w|\})(::)?<(->|[^<>])*>/g, "$1");
  }
  const parts = plain.replace(/^<(.*?)( as .*)?>::/, "$1::").split("::");
  const named = parts.filter((part) => !part.startsWith("{"));
  const isClosure = parts[parts.length - 1].startsWith("{");
  return named.slice(-2).join("::") + (isClosure ? "::{closure}" : "");
}

/** @type {(text: string) => number} */
const hash = (text) => [...text].reduce((sum, c) => (sum * 31 + c.charCodeAt(0)) % 9973, 7);

/** @type {(graph: Graph) => Frame} */
function buildTree(graph) {
  /** @type {Frame[]} */
  const stack = [];
  for (const [name, depth, total] of graph.frames) {
    const frame = { name: data.functions[name], total, caller: stack[depth - 1], callees: [] };
    frame.caller?.callees.push(frame);
    stack[depth] = frame;
  }
  return stack[0];
}

/** The CPU or the heap graphs of one file, for one benchmark. */
class Panel {
  /**
   * @param {string} title
   * @param {Graph[]} graphs
   */
  constructor(title, graphs) {
    const card = add(byId("panels"), "div", "card");
    const controls = add(card, "div", "controls");
    add(add(controls, "h3", "", `${title} `), "small", "", graphs[0].file);
    const metric = add(controls, "select");
    metric.ariaLabel = "Metric";
    metric.append(...graphs.map((graph) => new Option(METRICS.get(graph.metric)?.[1] ?? graph.metric)));
    this.reset = add(controls, "button", "", "Reset zoom");
    this.canvas = add(card, "div", "flames");
    this.detail = add(card, "p", "detail");
    this.unit = graphs[0].unit;
    this.root = this.focus = buildTree(graphs[0]);

    metric.onchange = () => {
      const graph = graphs[metric.selectedIndex];
      this.unit = graph.unit;
      this.root = buildTree(graph);
      this.zoom(this.root);
    };
    this.reset.onclick = () => this.zoom(this.root);
    this.canvas.onmouseleave = () => this.describe(this.focus);
    this.draw();
  }

  /** @param {Frame} frame */
  zoom(frame) {
    this.focus = frame;
    this.draw();
  }

  draw() {
    this.canvas.replaceChildren();
    this.reset.disabled = this.focus === this.root;
    const callers = [];
    for (let frame = this.focus.caller; frame; frame = frame.caller) callers.unshift(frame);
    callers.forEach((frame, row) => this.place(frame, row, 0, 1).classList.add("caller"));

    let rows = 0;
    const pending = [{ frame: this.focus, row: callers.length, left: 0 }];
    for (let next; (next = pending.shift()); ) {
      const share = next.frame.total / this.focus.total;
      if (share < LEAST_SHARE) continue;
      this.place(next.frame, next.row, next.left, share);
      rows = Math.max(rows, next.row + 1);
      let left = next.left;
      for (const frame of next.frame.callees) {
        pending.push({ frame, row: next.row + 1, left });
        left += frame.total / this.focus.total;
      }
    }
    this.canvas.style.height = `${rows * ROW_PIXELS}px`;
    this.describe(this.focus);
  }

  /**
   * @param {Frame} frame
   * @param {number} row
   * @param {number} left
   * @param {number} share
   */
  place(frame, row, left, share) {
    const name = frame.caller ? frame.name : `all (${amount(frame.total, this.unit)})`;
    const button = add(this.canvas, "button", "frame", share > 0.02 ? shorten(name) : "");
    button.classList.toggle("found", this.isFound(frame));
    button.ariaLabel = name;
    button.title = `${name}\n${amount(frame.total, this.unit)} (${percent(frame.total, this.root.total)})`;
    // The user's own code is warm, and the platform's cool.
    const [hue, saturation] = !frame.caller || isPlatform(name) ? [205, 32] : [10, 78];
    button.style.cssText = `top:${row * ROW_PIXELS}px;left:${100 * left}%;width:${100 * share}%;
      --hue:${hue + (hash(name) % 30)};--saturation:${saturation}%`;
    button.onmouseenter = button.onfocus = () => this.describe(frame);
    button.onclick = () => {
      this.zoom(frame);
      // The clicked button is gone; keep the keyboard on its successor.
      const successor = this.canvas.querySelector(".frame:not(.caller)");
      /** @type {HTMLElement} */ (successor).focus({ preventScroll: true });
    };
    return button;
  }

  /** @param {Frame} frame */
  isFound(frame) {
    const wanted = search.value.toLowerCase();
    return wanted !== "" && frame.name.toLowerCase().includes(wanted);
  }

  /** The cost of the functions that match the search, counting nested ones once. */
  foundTotal() {
    let total = 0;
    const pending = [this.root];
    for (let frame; (frame = pending.pop()); ) {
      if (this.isFound(frame)) total += frame.total;
      else frame.callees.forEach((callee) => pending.push(callee));
    }
    return total;
  }

  /** @param {Frame} frame */
  describe(frame) {
    const own = frame.callees.reduce((rest, callee) => rest - callee.total, frame.total);
    const cost = (/** @type {number} */ value) => `${amount(value, this.unit)} (${percent(value, this.root.total)})`;
    const parts = frame.caller ? [frame.name, `total ${cost(frame.total)}`, `self ${cost(own)}`] : [];
    if (search.value) parts.push(`found ${cost(this.foundTotal())}`);
    this.detail.textContent = parts.join(" · ") || "Point at a frame to see its cost.";
  }
}

/** @type {Panel[]} */
let panels = [];

function showBenchmark() {
  const order = [...METRICS.keys()];
  const graphs = data.graphs.filter((graph) => graph.benchmark === picker.selectedIndex);
  graphs.sort((a, b) => order.indexOf(a.metric) - order.indexOf(b.metric));
  const title = (/** @type {Graph} */ graph) => METRICS.get(graph.metric)?.[0] ?? "Profile";
  /** @type {Map<string, Graph[]>} */
  const groups = new Map();
  for (const graph of graphs) {
    const key = `${title(graph)} ${graph.file}`;
    groups.set(key, [...(groups.get(key) ?? []), graph]);
  }
  byId("panels").replaceChildren();
  panels = [...groups.values()].map((group) => new Panel(title(group[0]), group));
}

/** Shows the benchmark that a link from the tables names. @param {string} fragment */
function follow(fragment) {
  const index = Number(/^#profile-(\d+)$/.exec(fragment)?.[1]);
  if (!(index < data.benchmarks.length)) return;
  picker.selectedIndex = index;
  showBenchmark();
  byId("profiles").scrollIntoView();
}

data.benchmarks.forEach((name) => picker.add(new Option(name)));
picker.onchange = showBenchmark;
search.oninput = () => panels.forEach((panel) => panel.draw());
addEventListener("keydown", (event) => event.key === "Escape" && panels.forEach((panel) => panel.zoom(panel.root)));
addEventListener("click", ({ target }) => target instanceof HTMLAnchorElement && follow(target.hash));
showBenchmark();
follow(location.hash);
