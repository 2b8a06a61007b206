// The table of a file's results: sorted, filtered and paged in the browser.
"use strict";

const PAGE_ROWS = 100;
const naturally = new Intl.Collator("en", { numeric: true }).compare;

function inWords(code) {
  return (code ?? "").replaceAll("_", " ");
}

class ResultsTable {
  /** `linkTo` gives the address of a scored row's explanation. */
  constructor(section, linkTo) {
    this.section = section;
    this.linkTo = linkTo;
    this.rows = JSON.parse(section.querySelector("script").textContent);
    this.sorted = [...this.rows];
    this.page = 0;
    this.part = (name) => section.querySelector(`[data-part="${name}"]`);

    this.part("text").oninput = this.part("outcome").onchange = () => this.filter();
    this.part("previous").onclick = () => this.show(this.page - 1);
    this.part("next").onclick = () => this.show(this.page + 1);
    for (const heading of section.querySelectorAll("th[data-key]")) {
      heading.querySelector("button").onclick = () => this.sort(heading);
    }
    addEventListener("beforeprint", () => section.offsetParent && this.show(0, Infinity));
    addEventListener("afterprint", () => this.show(0));
    this.filter();
  }

  sort(heading) {
    const { key, first = "ascending" } = heading.dataset;
    const reversed = { ascending: "descending", descending: "ascending" };
    const order = reversed[heading.ariaSort] ?? first;
    for (const other of heading.parentElement.children) other.ariaSort = other === heading ? order : null;
    const sign = order === "ascending" ? 1 : -1;
    const compare = (a, b) => (typeof a === "number" ? a - b : naturally(a, b));
    this.sorted = this.rows.toSorted((a, b) => sign * compare(a[key], b[key]));
    this.filter();
  }

  filter() {
    const words = this.part("text").value.toLowerCase().split(/\s+/);
    const outcome = this.part("outcome").value;
    this.matching = this.sorted.filter((row) => {
      if (outcome && row.outcome !== outcome) return false;
      row.text ??= [row.input, row.accession, row.gene, row.variant, inWords(row.evidence), row.remark]
        .join(" ")
        .toLowerCase();
      return words.every((word) => row.text.includes(inWords(word)) || row.text.includes(word));
    });
    this.show(0);
  }

  show(page, size = PAGE_ROWS) {
    this.page = page;
    const total = this.matching.length;
    const start = page * PAGE_ROWS;
    const end = Math.min(total, start + size);
    const body = make("tbody");
    for (const row of this.matching.slice(start, end)) body.append(this.line(row));
    this.section.querySelector("tbody").replaceWith(body);
    const [from, to, all] = [start + 1, end, total].map((count) => count.toLocaleString("en"));
    this.part("count").textContent = total ? `Rows ${from} to ${to} of ${all}` : "No row matches.";
    this.part("previous").disabled = page === 0;
    this.part("next").disabled = end >= total;
  }

  line(row) {
    const cell = (className, content) => make("td", { className }, content);
    const link = row.score ? make("a", { href: this.linkTo(row) }, row.variant) : row.variant;
    return make(
      "tr",
      {},
      cell("row number muted", row.row),
      cell("input", row.input),
      cell("gene", row.gene || row.accession),
      cell("variant", link),
      cell("number", row.score),
      cell("outcome", make("span", { className: `tag ${row.outcome}` }, inWords(row.outcome))),
      cell("evidence", inWords(row.evidence)),
      cell("remark", (row.trained ? "A training variant. " : "") + row.remark),
    );
  }
}
