// A saved report. That of a file holds its explanations compressed, and unpacks one when asked.
"use strict";

async function storedExplanation(row) {
  const block = [...document.querySelectorAll("script[data-rows]")].find((script) =>
    script.dataset.rows.split(" ").includes(row),
  );
  if (!block) return null;
  const bytes = Uint8Array.from(atob(block.textContent), (letter) => letter.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const { tags, pages } = await new Response(stream).json();
  return pages[row].map((index) => tags[index]).join("<");
}

function followRows(results) {
  const explanation = document.querySelector("#explanation");
  const back = document.querySelector("#back");
  let last = null;
  new ResultsTable(results, ({ row }) => `#row-${row}`);

  async function follow() {
    const address = location.hash;
    const html = await storedExplanation(address.replace("#row-", ""));
    if (address !== location.hash) return;
    hideTip();
    results.hidden = Boolean(html);
    back.hidden = explanation.hidden = !html;
    explanation.innerHTML = html ?? "";
    enlivenFigures(explanation);
    if (html) {
      last = address;
      explanation.querySelector("h1").focus();
      scrollTo(0, 0);
    } else results.querySelector(`a[href="${last}"]`)?.focus();
  }
  addEventListener("hashchange", follow);
  follow();
}

const storedResults = document.querySelector(".results");
if (storedResults) followRows(storedResults);
else enlivenFigures(document);
