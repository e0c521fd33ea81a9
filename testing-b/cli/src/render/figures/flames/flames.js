// @ts-check
// Draws the flame graphs. Names reach the page only as text, never as markup.
//
// A graph has one side, or two: a base and a head. So every cost is a list with a number for each
// side. A frame is as wide as the larger side of each own cost beneath it, which keeps calls that
// have gone in sight along with new ones.

/**
 * @typedef {object} Graph
 * @property {string} metric
 * @property {string} unit as the tables spell it, such as `sec/op`
 * @property {"time" | "bytes" | "count"} prefixes what the unit measures
 * @property {"total" | "iteration" | "share"} basis what the divisors stand for
 * @property {number[]} divisors from each side's totals to its costs in `unit`
 * @property {[number, number, number[]][]} frames function, depth and totals; callers come first
 *
 * @typedef {{kind: string, files: string[], listed: boolean, graphs: Graph[]}} PanelData
 * @typedef {{name: string, path: string, label: string, ownName: string, isUsers: boolean, isHarness: boolean}} Func
 * @typedef {{functions: Func[], panels: PanelData[]}} Figure
 * @typedef {{func: Func, total: number[], own: number[], width: number, caller: Frame | undefined, callees: Frame[]}} Frame
 */

const ROW_PIXELS = 22;
/** Narrower frames, as a share of the view, appear only after a zoom. */
const LEAST_SHARE = 0.001;
/** A change of this share of the whole has full colour, unless there is a larger one. */
const STRONG_CHANGE = 0.1;
/** A cost or a change under this share of the whole is only what rounding has left. */
const RESIDUE = 1e-6;
const LISTED_FUNCTIONS = 10;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** What the reader chose in the panel of each kind and file. It outlasts a change of benchmark. */
const chosen = /** @type {Map<string, {metric: string, search: string, folds: boolean}>} */ (new Map());

/**
 * `path` has no type arguments, and `label` is its last two parts: `Vec::push`. `ownName` is the
 * label without a module.
 * @type {(name: string, isUsers: boolean, isHarness: boolean) => Func}
 */
function nameFunction(name, isUsers, isHarness) {
  let [path, depth] = ["", 0];
  for (const token of name.split(/(->|(?:::)?<|>)/)) {
    // A bracket that follows no name is that of `<Type as Trait>`.
    if (token.endsWith("<") && (depth > 0 || /[\w}]$/.test(path))) depth++;
    else if (depth === 0) path += token;
    else if (token === ">") depth--;
  }
  path = path.replace(/^<(.*?)( as .*)?>::/, "$1::");
  const parts = path.split("::");
  const named = parts.filter((part) => !part.startsWith("{"));
  const label = named.slice(-2).join("::") + (parts.at(-1)?.startsWith("{") ? "::{closure}" : "");
  const ownName = label.replace(/^[a-z_][\w]*::(?!\{)/, "");
  return { name, path, label, ownName, isUsers, isHarness };
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {HTMLElement} parent
 * @param {Tag} tag
 */
function add(parent, tag, className = "", text = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), { className, textContent: text });
}

/** Four digits and a prefix, as in the tables. @type {(value: number, graph: Graph) => string} */
function amount(value, { prefixes: kind, basis }) {
  if (basis === "share") return `${(100 * value).toFixed(1)}%`;
  // Things that are counted have no thousandths, and an estimate within 1% of a whole number stands for that.
  if (kind === "count" && Math.abs(value) < 999.5) {
    const isWhole = Math.abs(value - Math.round(value)) <= 0.01 * Math.abs(value);
    return `${isWhole ? Math.round(value) : Number(value.toPrecision(3))}`;
  }
  const step = kind === "bytes" ? 1024 : 1000;
  const [least, prefixes] = kind === "bytes" ? [0, ["", "Ki", "Mi", "Gi", "Ti"]] : [-3, ["n", "µ", "m", "", "k", "M", "G", "T"]];
  if (value === 0) return "0.000";
  let index = 0;
  for (value /= step ** least; Math.abs(value) >= 0.99995 * step && index + 1 < prefixes.length; index++) value /= step;
  return (Math.abs(value) < 999.95 ? value.toPrecision(4) : value.toFixed(1)) + prefixes[index];
}

/** @type {(a: number[], b: number[]) => number[]} */
const plus = (a, b) => a.map((value, side) => value + b[side]);

/** The frames with the root first, and each before its callees. @type {(graph: Graph, functions: Func[]) => Frame[]} */
function buildFrames(graph, functions) {
  /** @type {Frame[]} */
  const stack = [];
  const frames = graph.frames.map(([func, depth, total]) => {
    const caller = stack[depth - 1];
    stack[depth] = { func: functions[func], total, own: total, width: 0, caller, callees: [] };
    caller?.callees.push(stack[depth]);
    if (caller) caller.own = caller.own.map((cost, side) => cost - total[side]);
    return stack[depth];
  });
  for (const frame of [...frames].reverse()) {
    [frame.total, frame.own] = [frame.total, frame.own].map((cost) => cost.map((c, side) => c / graph.divisors[side]));
    frame.width += Math.max(...frame.own);
    if (frame.caller) frame.caller.width += frame.width;
  }
  return frames;
}

/**
 * Makes the buttons in `group` one tab stop, which the arrow keys move.
 * @param {HTMLElement} group
 * @param {(from: HTMLElement, key: string) => Element | null | undefined} neighbour
 */
function rove(group, neighbour) {
  group.addEventListener("focusin", ({ target }) => {
    group.querySelectorAll("button").forEach((button) => (button.tabIndex = button === target ? 0 : -1));
  });
  group.addEventListener("keydown", (event) => {
    if (!event.key.startsWith("Arrow") || event.altKey || event.metaKey) return;
    event.preventDefault();
    /** @type {HTMLElement | undefined} */ (neighbour(/** @type {HTMLElement} */ (event.target), event.key))?.focus();
  });
}

/** The CPU or the heap graphs of one file, or of the change from one file to another. */
class Panel {
  /** The frames on show, each row from left to right. @type {Map<HTMLElement, Frame>} */
  drawn = new Map();
  /** The path of the function that was picked from the list. */
  picked = "";
  /** What is searched for, and what to tell the reader of that. */
  wanted = "";
  hint = "";

  /**
   * @param {HTMLElement} parent
   * @param {PanelData} data
   * @param {Func[]} functions
   */
  constructor(parent, data, functions) {
    const key = JSON.stringify([data.kind, data.files]);
    const card = add(parent, "div", "card panel");
    const bar = add(card, "div", "bar");
    const controls = add(bar, "div", "controls");
    const title = add(controls, "h3", "", data.files.length > 1 ? `${data.kind} change ` : `${data.kind} `);
    add(title, "small", "", data.files.join(" → "));
    this.metric = Object.assign(add(controls, "select"), { ariaLabel: "Metric", hidden: data.graphs.length < 2 });
    this.metric.append(...data.graphs.map(({ metric }) => new Option(metric, metric, false, metric === chosen.get(key)?.metric)));
    this.search = Object.assign(add(controls, "input"), { type: "search", value: chosen.get(key)?.search ?? "" });
    this.search.placeholder = this.search.ariaLabel = "Find a function";
    this.reset = add(controls, "button", "", "Reset zoom");
    this.found = add(bar, "output", "found-cost");
    const body = add(card, "div", "panel-body");
    const side = Object.assign(add(body, "div", "functions"), { hidden: !data.listed });
    const foldLabel = add(side, "label", "", "Count library code to your function above it");
    this.fold = Object.assign(add(foldLabel, "input"), { type: "checkbox", checked: chosen.get(key)?.folds ?? false });
    foldLabel.prepend(this.fold);
    this.list = add(side, "table");
    const figure = add(body, "div");
    this.key = add(figure, "div", "legend");
    this.canvas = add(figure, "div", "flames");
    this.detail = add(figure, "p", "detail");

    this.graph = data.graphs[this.metric.selectedIndex];
    this.frames = buildFrames(this.graph, functions);
    this.zoomed = this.frames[0];
    const remember = () => chosen.set(key, { metric: this.metric.value, search: this.search.value, folds: this.fold.checked });
    this.fold.onchange = () => {
      remember();
      this.drawList();
      this.highlight();
    };
    this.metric.onchange = () => {
      remember();
      this.graph = data.graphs[this.metric.selectedIndex];
      this.frames = buildFrames(this.graph, functions);
      this.drawList();
      this.zoom(this.frames[0], false);
    };
    this.search.oninput = () => {
      remember();
      this.drawList();
      this.highlight();
    };
    this.reset.onclick = () => this.zoom(this.frames[0], true);
    this.canvas.onmouseleave = () => this.describe(this.zoomed);
    this.canvas.onkeydown = ({ key }) => void (key === "Escape" && this.zoom(this.frames[0], true));
    rove(this.canvas, (from, key) => this.neighbour(from, key));
    rove(this.list, (from, key) => from.closest("tr")?.[key === "ArrowUp" ? "previousElementSibling" : "nextElementSibling"]?.querySelector("button"));
    this.drawList();
    this.zoom(this.zoomed, false);
  }

  /** @param {number} value */
  withoutResidue(value) {
    return Math.abs(value) > RESIDUE * this.frames[0].width ? value : 0;
  }

  /** The change between two sides, or the cost of the only one. @param {number[]} cost */
  headline(cost) {
    return this.withoutResidue(cost.length > 1 ? cost[1] - cost[0] : cost[0]);
  }

  /** A cost in words: with its share of the whole, or as a change. @param {number[]} cost */
  spell(cost) {
    const [first, second] = cost.map((value) => amount(this.withoutResidue(value), this.graph));
    if (second) return `≈${first} → ≈${second} (${this.signed(cost)})`;
    return `≈${first} (${((100 * cost[0]) / this.frames[0].total[0]).toFixed(1)}%)`;
  }

  /** @param {number[]} cost */
  signed(cost) {
    return (this.headline(cost) > 0 ? "+" : "") + amount(this.headline(cost), this.graph);
  }

  /**
   * A word is looked for in functions' own names, and else as a crate or a module. A path is looked for
   * in their paths. The harness stands above everything, so a match in it would find the whole profile.
   * @param {Func} func
   */
  isFound({ name, path, ownName, isHarness }) {
    const { wanted } = this;
    if (this.picked) return path === this.picked;
    const texts = wanted.includes("::") ? [path, name.toLowerCase() === wanted ? name : ""] : [ownName];
    return wanted !== "" && !isHarness && texts.some((text) => text.toLowerCase().includes(wanted));
  }

  /** Reads the search box. A word that is in no function's own name, but is a crate or a module, becomes a path. */
  readSearch() {
    const typed = this.search.value.trim().toLowerCase();
    const has = (/** @type {string} */ wanted) => {
      this.wanted = wanted;
      return this.frames.some(({ func }) => this.isFound(func));
    };
    const asPath = `${typed.replaceAll("-", "_")}::`;
    const [isPath, isName] = [typed !== "" && !typed.includes("::") && has(asPath), has(typed)];
    if (isPath && !isName) this.wanted = asPath;
    if (isName) this.hint = isPath ? ` For the crate or module, type “${asPath}”.` : "";
    else this.hint = isPath ? "" : " No function, type, module or crate has that name here, outside the harness.";
  }

  /** Lists the functions with the largest own cost, or change of it, summed over all their frames. */
  drawList() {
    this.picked = "";
    this.readSearch();
    /** @type {Map<string, {func: Func, own: number[]}>} */
    const sums = new Map();
    for (const frame of this.frames.slice(1)) {
      /** @type {Frame | undefined} */
      let payer = frame;
      while (this.fold.checked && payer && !payer.func.isUsers) payer = payer.caller;
      const [{ func }, { own }] = [payer ?? frame, frame];
      const sum = sums.get(func.path);
      if (!this.search.value.trim() || this.isFound(func)) sums.set(func.path, { func, own: sum ? plus(sum.own, own) : own });
    }
    const size = (/** @type {{own: number[]}} */ { own }) => Math.abs(this.headline(own));
    const isChange = this.graph.divisors.length > 1;
    this.list.replaceChildren();
    const heading = add(add(this.list, "thead"), "tr");
    add(heading, "th", "name", "function");
    add(heading, "th", "", isChange ? "≈ change of own cost" : "own cost");
    const body = add(this.list, "tbody");
    const ranked = [...sums.values()].filter((sum) => size(sum) > 0).sort((a, b) => size(b) - size(a));
    ranked.slice(0, LISTED_FUNCTIONS).forEach(({ func, own }, index) => {
      const row = add(body, "tr");
      const button = add(add(row, "td", "name"), "button", "", func.label);
      Object.assign(button, { title: func.name, value: func.path, tabIndex: index ? -1 : 0 });
      add(row, "td", "", isChange ? this.signed(own) : this.spell(own));
      button.onclick = () => {
        this.picked = this.picked === func.path ? "" : func.path;
        this.highlight();
      };
    });
  }

  /** Marks the frames that are searched for, and sums their cost, counting nested ones once. */
  highlight() {
    this.drawn.forEach((frame, button) => button.classList.toggle("found", this.isFound(frame.func)));
    this.list.querySelectorAll("button").forEach((button) => (button.ariaPressed = `${button.value === this.picked}`));
    let total = this.graph.divisors.map(() => 0);
    const pending = [this.frames[0]];
    for (let frame; (frame = pending.pop()); ) {
      if (this.isFound(frame.func)) total = plus(total, frame.total);
      else frame.callees.forEach((callee) => pending.push(callee));
    }
    const { unit } = this.graph;
    const basis = { total: `in ${unit} over the whole profile`, iteration: `in ${unit}`, share: "shares, as the number of iterations is not known" };
    this.found.textContent = this.picked || this.search.value.trim() ? `Found: ${this.spell(total)}${this.picked ? "" : this.hint}` : `Costs are ${basis[this.graph.basis]}, estimated (≈) from samples.`;
  }

  /**
   * Draws `zoomed` at full width, below its callers.
   * @param {Frame} zoomed
   * @param {boolean} takesFocus
   */
  zoom(zoomed, takesFocus) {
    const root = this.frames[0];
    this.zoomed = zoomed;
    this.reset.disabled = zoomed === root;
    this.drawn.clear();
    this.canvas.replaceChildren();
    const strongest = this.frames.reduce((most, { total }) => Math.max(most, Math.abs(this.headline(total))), STRONG_CHANGE * root.width);
    const callers = [];
    for (let frame = zoomed.caller; frame; frame = frame.caller) callers.unshift(frame);
    callers.forEach((frame, row) => this.place(frame, row, 0, 1, strongest).classList.add("caller"));
    const pending = [{ frame: zoomed, row: callers.length, left: 0 }];
    for (let { frame, row, left } of pending) {
      if (frame.width < LEAST_SHARE * zoomed.width) continue;
      this.place(frame, row, left, frame.width / zoomed.width, strongest);
      this.canvas.style.height = `${(row + 1) * ROW_PIXELS}px`;
      for (const callee of frame.callees) {
        pending.push({ frame: callee, row: row + 1, left });
        left += callee.width / zoomed.width;
      }
    }
    const entry = /** @type {HTMLElement} */ (this.canvas.children[callers.length]);
    entry.tabIndex = 0;
    if (takesFocus) entry.focus();
    const key = root.total.length > 1 ? { rise: "costs more", fall: "costs less", steady: "the same" } : { users: "your code", library: "libraries and the harness" };
    this.key.replaceChildren();
    for (const [className, text] of Object.entries({ ...key, found: "found" })) {
      add(this.key, "span", "", text).prepend(add(this.key, "span", `swatch ${className}`));
    }
    this.highlight();
    this.describe(zoomed);
  }

  /** @type {(frame: Frame, row: number, left: number, share: number, strongest: number) => HTMLElement} */
  place(frame, row, left, share, strongest) {
    const change = this.headline(frame.total);
    const color = frame.total.length > 1 ? (change > 0 ? "rise" : "fall") : frame.func.isUsers ? "users" : "library";
    const button = add(this.canvas, "button", `frame ${color}`, share > 0.02 ? frame.func.label : "");
    button.style.cssText = `top:${row * ROW_PIXELS}px;left:${100 * left}%;width:${100 * share}%;--strength:${Math.min(100, (100 * Math.abs(change)) / strongest).toFixed(1)}%`;
    button.title = `${frame.func.name}\n${this.spell(frame.total)}`;
    button.ariaLabel = `${frame.func.label} ${this.spell(frame.total)}`;
    button.tabIndex = -1;
    button.onmouseenter = button.onfocus = () => this.describe(frame);
    button.onclick = () => this.zoom(frame, true);
    this.drawn.set(button, frame);
    return button;
  }

  /** Up is the caller, down the widest callee, and left and right stay in the row. @type {(from: HTMLElement, key: string) => Element | null | undefined} */
  neighbour(from, key) {
    const [frame, drawn] = [this.drawn.get(from), [...this.drawn]];
    if (key === "ArrowUp") return drawn.find(([, other]) => other === frame?.caller)?.[0];
    if (key === "ArrowDown") return drawn.filter(([, other]) => other.caller === frame).sort(([, a], [, b]) => b.width - a.width)[0]?.[0];
    const beside = key === "ArrowLeft" ? from.previousElementSibling : from.nextElementSibling;
    return beside instanceof HTMLElement && beside.style.top === from.style.top ? beside : null;
  }

  /** @param {Frame} frame */
  describe({ func, total, own }) {
    this.detail.replaceChildren();
    add(this.detail, "strong", "", func.name);
    add(this.detail, "span", "", `total ${this.spell(total)}`);
    add(this.detail, "span", "", `own ${this.spell(own)}`);
  }
}

/** @type {(parent: HTMLElement, source: HTMLElement, figure: Figure) => void} */
function fill(parent, source, { functions, panels }) {
  parent.replaceChildren();
  source.dataset.panels?.split(",").forEach((index) => new Panel(parent, panels[Number(index)], functions));
}

/** @param {string} address */
function decoded(address) {
  try {
    return decodeURIComponent(address);
  } catch {
    return address;
  }
}

/**
 * Keeps the benchmark on show in step with the address. An entry of the browser's history whose
 * address names no benchmark remembers its own.
 * @param {HTMLSelectElement} picker
 * @param {Figure} figure
 */
function followAddress(picker, figure) {
  const [view, link] = [byId("view"), document.querySelector("a[href='#profiles']")];
  let shown = "";
  const show = () => {
    const ids = [...picker.options].map((option) => option.value);
    const named = location.hash.startsWith("#profile") && decoded(location.hash.slice(1));
    const wanted = named && named.startsWith("profile:") ? named : decoded(history.state?.profile ?? (shown || ids[0]));
    const index = ids.map(decoded).indexOf(wanted);
    const [id, hadFocus] = [ids[index] ?? wanted, view.contains(document.activeElement)];
    picker.selectedIndex = index;
    view.ariaLabel = picker.options[index]?.text ?? "No profile";
    if (index >= 0) {
      history.replaceState({ ...history.state, profile: id }, "");
      link?.setAttribute("href", `#${id}`);
      if (id !== shown) fill(view, picker.options[index], figure);
    } else {
      view.replaceChildren();
      add(view, "p", "card fails", `This page has no profile of “${wanted.replace(/^profile::?/, "")}”. Choose one from the list.`);
    }
    // The browser finds no anchor for an address that is spelt in another way.
    if (hadFocus || (named === wanted && location.hash !== `#${ids[index]}`)) view.focus();
    shown = index >= 0 ? id : "";
  };
  picker.onchange = () => {
    history.pushState(null, "", `#${picker.value}`);
    show();
  };
  addEventListener("popstate", show);
  // A link lands on an empty anchor above the picker, which hands the focus on.
  byId("anchors").addEventListener("focusin", () => view.focus({ preventScroll: true }));
  show();
}

for (const element of document.querySelectorAll(".flame-graphs")) {
  /** @type {[[string, boolean, boolean][], PanelData[]]} */
  const [names, panels] = JSON.parse(element.querySelector("script")?.textContent ?? "");
  const figure = { functions: names.map(([name, isUsers, isHarness]) => nameFunction(name || "all", isUsers, isHarness)), panels };
  const [picker, only] = [element.querySelector("select"), element.querySelector("div[data-panels]")];
  if (picker) followAddress(picker, figure);
  if (only instanceof HTMLElement) fill(only, only, figure);
}
