// The table of a file's results: filtered, sorted and paged in the browser.
"use strict";

const PAGE_ROWS = 100;
const LONG_CELL = 28; // characters; a longer text may be cut short
const naturally = new Intl.Collator("en", { numeric: true }).compare;
const counted = (count) => count.toLocaleString("en");
const inWords = (code) => code.replaceAll("_", " ");

/** Numbers as numbers, also in the user's own columns. */
function compare(a, b) {
  return Number.isNaN(a - b) ? naturally(a, b) : a - b;
}

class ResultsTable {
  /**
   * `linkTo` gives the address of a scored row's explanation. `state` holds the filters, the
   * order, the columns and the page; tables of the same file share it.
   */
  static async of(section, linkTo, state = {}) {
    return new ResultsTable(section, await unpacked(section.querySelector("script")), linkTo, state);
  }

  constructor(section, columns, linkTo, state) {
    Object.assign(this, { section, linkTo, state });
    const keys = Object.keys(columns);
    this.rows = columns.input.map((_, at) => {
      const row = { number: at + 1 };
      for (const key of keys) row[key] = columns[key][at];
      return row;
    });
    this.genes = new Set(this.rows.flatMap((row) => row.genes));
    this.form = section.querySelector("form");
    this.headings = [...section.querySelectorAll("th[data-key]")];
    this.part = (name) => section.querySelector(`[data-part="${name}"]`);
    state.filters ??= {};
    state.shown ??= {};
    state.sort ??= { key: "number", order: "ascending" };
    state.page ??= 0;

    this.form.onsubmit = (event) => event.preventDefault();
    this.form.oninput = ({ target }) => {
      if (target.type === "checkbox") this.change({ shown: { ...state.shown, [target.value]: target.checked } });
      else this.change({ filters: { ...state.filters, [target.name]: target.value }, page: 0 });
    };
    this.part("clear").onclick = () => this.change({ filters: {}, page: 0 });
    this.part("previous").onclick = () => this.turn(-1);
    this.part("next").onclick = () => this.turn(1);
    for (const button of section.querySelectorAll("button[data-filter]")) {
      button.onclick = () => this.change({ filters: { [button.dataset.filter]: button.value }, page: 0 });
    }
    for (const heading of this.headings) heading.querySelector("button").onclick = () => this.sortBy(heading);
    addEventListener("beforeprint", () => section.offsetParent && this.show(0, Infinity));
    addEventListener("afterprint", () => this.change());
    this.change();
  }

  /** Alter the state, and bring the controls and the rows into line with it. */
  change(changes) {
    const { filters, shown, sort, page } = Object.assign(this.state, changes);
    for (const field of this.form.querySelectorAll("[name]")) field.value = filters[field.name] ?? "";
    for (const box of this.form.querySelectorAll("[type=checkbox]")) box.checked = shown[box.value] ?? box.defaultChecked;
    for (const heading of this.headings) {
      heading.hidden = this.form.querySelector(`[type=checkbox][value="${heading.dataset.key}"]`)?.checked === false;
      heading.ariaSort = (heading.dataset.order ?? heading.dataset.key) === sort.key ? sort.order : null;
    }
    const applied = Object.values(filters).filter(Boolean);
    this.part("clear").hidden = !applied.length;
    this.part("filters").textContent = applied.length ? `Filtered by: ${applied.map(inWords).join("; ")}` : "";

    const sign = sort.order === "ascending" ? 1 : -1;
    const empty = (row) => row[sort.key] === "";
    this.matching = this.rows.filter(this.test(filters));
    this.matching.sort((a, b) => empty(a) - empty(b) || sign * compare(a[sort.key], b[sort.key]));
    this.state.page = clamp(page, 0, Math.ceil(this.matching.length / PAGE_ROWS) - 1);
    this.show(this.state.page * PAGE_ROWS, PAGE_ROWS);
  }

  test({ text = "", gene = "", sample, evidence, outcome }) {
    const panel = new Set(gene.toUpperCase().match(/[^\s,;]+/g));
    const words = text.toUpperCase().match(/\S+/g) ?? [];
    // As mere text, MET would be found in every "methionine".
    const has = (row, word) => (this.genes.has(word) ? row.genes.includes(word) : this.textOf(row).includes(word));
    return (row) =>
      (!outcome || row.outcome === outcome) &&
      (!evidence || row.evidence.startsWith(evidence)) &&
      (!sample || row.samples.includes(sample)) &&
      (!panel.size || row.genes.some((name) => panel.has(name))) &&
      words.every((word) => has(row, word));
  }

  textOf(row) {
    return (row.text ??= [...this.headings.map(({ dataset }) => row[dataset.key]), row.remark].join("\n").toUpperCase());
  }

  sortBy({ dataset, ariaSort }) {
    const order = { ascending: "descending", descending: "ascending" }[ariaSort] ?? dataset.first ?? "ascending";
    this.change({ sort: { key: dataset.order ?? dataset.key, order }, page: 0 });
  }

  turn(pages) {
    this.change({ page: this.state.page + pages });
    this.form.scrollIntoView();
  }

  show(start, size) {
    const total = this.matching.length;
    const end = Math.min(total, start + size);
    const shown = this.headings.filter((heading) => !heading.hidden);
    const table = this.section.querySelector("table");
    table.replaceChildren(table.tHead);
    for (const row of this.matching.slice(start, end)) table.append(this.entry(row, shown));
    const filtered = total < this.rows.length ? `, filtered from ${counted(this.rows.length)}` : "";
    this.part("count").textContent = total ? `Rows ${counted(start + 1)} to ${counted(end)} of ${counted(total)}${filtered}` : "No row matches.";
    this.part("previous").disabled = start === 0;
    this.part("next").disabled = end >= total;
  }

  entry(row, headings) {
    const cells = headings.map(({ className, dataset, textContent }) => {
      const cell = make("td", { className }, this.content(row, dataset.key));
      cell.dataset.label = textContent;
      if (cell.textContent.length > LONG_CELL) cell.dataset.tip = `${textContent}\n${cell.textContent}`;
      return cell;
    });
    const entry = make("tbody", {}, make("tr", {}, ...cells));
    if (row.remark && row.remark !== this.part("failure")?.textContent) entry.append(make("tr", {}, make("td", { className: "remark", colSpan: cells.length }, make("p", {}, row.remark))));
    return entry;
  }

  content(row, key) {
    if (key === "variant" && row.score) return make("a", { href: this.linkTo(row) }, row.variant);
    if (key === "outcome" || (key === "evidence" && row.evidence)) {
      return make("span", { className: `tag ${row[key].split("_")[0]}` }, inWords(row[key]));
    }
    return row[key];
  }

  /** What stands above a row's explanation: where it came from, and the way to its neighbours. */
  about(row, back) {
    const scored = this.matching.filter((one) => one.score);
    const at = scored.indexOf(row);
    const link = (words, other) => (at >= 0 && other ? make("a", { className: "button", href: this.linkTo(other) }, words) : "");
    const facts = this.headings
      .filter(({ hidden, dataset }) => !hidden && "own" in dataset && row[dataset.key] !== "")
      .map(({ textContent, dataset }) => make("div", {}, make("dt", {}, textContent), make("dd", {}, row[dataset.key])));
    const links = [make("a", { className: "button", href: back }, "Back to the table"), link("Previous", scored[at - 1]), link("Next", scored[at + 1])];
    return make("div", { className: "origin" }, make("div", { className: "actions" }, ...links), make("dl", {}, ...facts));
  }

  /** A name for a download, after the file and the filters. */
  fileName(suffix) {
    const stem = this.section.querySelector("h1").textContent.replace(/(\.\w+)?(\.b?gz)?$/, "");
    const filters = suffix === "vcf" ? [] : Object.values(this.state.filters).filter(Boolean);
    return `${[stem, "deogen", ...filters].join("-").replace(/[^\p{L}\d_.-]+/gu, "_").slice(0, 100)}.${suffix}`;
  }
}
