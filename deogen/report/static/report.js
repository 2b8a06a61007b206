// A saved report. That of a file holds its explanations compressed, and unpacks one when asked.
"use strict";

function enliven(root) {
  const landscape = root.querySelector(".landscape");
  if (landscape) {
    const first = landscape.cloneNode(true);
    const stored = (measure) => root.querySelector(`template[data-for="${measure}"]`)?.content.firstElementChild;
    new Landscape(landscape, (measure) => (stored(measure) ?? first).cloneNode(true));
  }
  if (root.querySelector(".viewer")) enlivenStructure(root.querySelector(".structure"));
}

async function storedExplanation(number) {
  const block = document.querySelector(`script[data-rows~="${number}"]`);
  const { tags, pages } = await unpacked(block);
  return pages[number].map((index) => tags[index]).join("<");
}

/** The rows and columns on screen. Text that a spreadsheet would run as a formula is kept as text. */
function asCsv(table) {
  const shown = table.headings.filter((heading) => !heading.hidden);
  const field = (text) => `"${(/^\s*[=+\-@]/.test(text) && isNaN(text) ? `'${text}` : text).replaceAll('"', '""')}"`;
  const lines = table.matching.map((row) => [...shown.map(({ dataset }) => String(row[dataset.key])), row.remark]);
  lines.unshift([...shown.map((heading) => heading.textContent), "Reason or note"]);
  return new Blob(["\ufeff", ...lines.map((line) => `${line.map(field).join(",")}\r\n`)], { type: "text/csv" });
}

async function followRows(results) {
  const explanation = document.querySelector("#explanation");
  const table = await ResultsTable.of(results, ({ number }) => `#row-${number}`);
  results.querySelector("[data-download]").onclick = () => saveAs(table.fileName("csv"), asCsv(table));
  let last = null;

  async function follow() {
    const address = location.hash;
    const row = table.rows[address.replace("#row-", "") - 1];
    const html = row?.score ? await storedExplanation(row.number) : "";
    if (address !== location.hash) return;
    hideTip();
    results.hidden = Boolean(html);
    explanation.hidden = !html;
    explanation.innerHTML = html;
    const heading = entitle();
    if (!html) return results.querySelector(`a[href="${last}"]`)?.focus();
    last = address;
    explanation.prepend(table.about(row, "#table"));
    enliven(explanation);
    heading.focus();
    scrollTo(0, 0);
  }
  addEventListener("hashchange", follow);
  follow();
}

const storedResults = document.querySelector(".results");
entitle();
if (storedResults) followRows(storedResults);
else enliven(document);
