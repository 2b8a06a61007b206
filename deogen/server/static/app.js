// The application's views. Addresses keep the variant after "#", which browsers do not send.
"use strict";

const main = document.querySelector("main");
const search = document.querySelector("#search");
const modelSwitch = document.querySelector("#models");
const firstModel = modelSwitch.firstElementChild.value;

let loading = new AbortController();
let upload = null; // The chosen file and its options: held by this page, never by the server.
let results = null; // Its table, for one model.

function currentPlace() {
  const [path, query] = location.hash.slice(2).split("?");
  const model = new URLSearchParams(query).get("model") ?? firstModel;
  const decoded = (part) => new URLSearchParams(`part=${part}`).get("part");
  return { parts: path.split("/").filter(Boolean).map(decoded), model };
}

function address(parts, model = currentPlace().model) {
  const query = model === firstModel ? "" : `?${new URLSearchParams({ model })}`;
  return `#/${parts.filter(Boolean).map(encodeURIComponent).join("/")}${query}`;
}

function go(parts, model) {
  const next = address(parts, model);
  if (next === location.hash) route();
  else location.hash = next;
}

async function request(path, query, options) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("The server did not answer. Check that deogen serve is still running.");
  });
  // Views report a refusal in a header, since a browser logs every 4xx address to its console.
  if (response.ok && !response.headers.has("Deogen-Refused")) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.reason ?? `The server answered ${response.status}.`);
}

async function view(name, query, options = {}) {
  const response = await request(`view/${name}`, query, { ...options, signal: loading.signal });
  return make("template", { innerHTML: await response.text() }).content;
}

function template(name, words) {
  const content = document.querySelector(`#${name}-view`).content.cloneNode(true);
  if (words) content.querySelector("[data-words]").textContent = words;
  return content;
}

function display(...content) {
  hideTip();
  main.replaceChildren(...content);
  main.ariaBusy = false;
  relink();
  scrollTo(0, 0);
  main.querySelector("h1")?.focus({ preventScroll: true });
}

/** Keep the chosen model in the links between views. */
function relink() {
  for (const link of document.querySelectorAll("a[data-to]")) link.href = address(link.dataset.to.split("/"));
}

function onDownload(root, start) {
  for (const button of root.querySelectorAll("[data-download]")) {
    button.onclick = async () => {
      const notice = root.querySelector("[data-download-problem]");
      button.disabled = notice.hidden = true;
      try {
        const response = await start(button.dataset.download);
        const download = response.headers.get("Content-Disposition").match(/filename="(.*)"/)[1];
        const href = URL.createObjectURL(await response.blob());
        make("a", { href, download }).click();
        setTimeout(() => URL.revokeObjectURL(href), 60_000);
      } catch (error) {
        Object.assign(notice, { textContent: error.message, hidden: false });
      }
      button.disabled = false;
    };
  }
}

async function explain(query, ...above) {
  display(...above, await view("explanation", query));
  const card = main.querySelector(".navigator");
  const { accession, change } = card.dataset;
  enlivenNavigator(card, (chosen) => address(["explain", accession, chosen]));
  onDownload(main, (what) =>
    what === "report"
      ? request("api/report", query)
      : request("api/scan", { protein: accession, model: query.model, format: "tsv" }),
  );

  // A long protein takes seconds to score, so its figures follow the variant's.
  const slot = main.querySelector("[data-landscape]");
  try {
    slot.replaceWith(await view("landscape", { protein: accession, change, model: query.model }));
  } catch (error) {
    if (error.name === "AbortError") throw error;
    return slot.replaceWith(template("problem", error.message));
  }
  enlivenFigures(main);
  main.querySelector(".heat-map").addEventListener("choose", ({ detail }) => go(["explain", accession, detail]));
}

function askForFile(...above) {
  display(...above, template("upload"));
  const form = main.querySelector("#upload");
  form.ondragover = (event) => event.preventDefault();
  form.ondrop = (event) => {
    event.preventDefault();
    form.elements.file.files = event.dataTransfer.files;
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    upload = new FormData(form);
    results = null;
    go(["results"]);
  };
}

async function scoreFile(model) {
  const posted = { method: "POST", body: upload };
  display(template("loading", `Scoring ${upload.get("file").name}`));
  const section = (await view("results", { model }, posted)).querySelector(".results");
  const table = new ResultsTable(section, ({ row }) => address(["results", row], model));
  onDownload(section, (format) => request("api/file", { model, format }, posted));
  return { model, section, table };
}

async function showResults(model, number) {
  if (!upload) {
    return askForFile(template("notice", "Results are not stored. Choose the file again to see them."));
  }
  try {
    if (results?.model !== model) results = await scoreFile(model);
  } catch (error) {
    if (error.name === "AbortError") throw error;
    return askForFile(template("notice", error.message));
  }
  const row = results.table.rows[number - 1];
  if (row?.score) {
    results.last = location.hash;
    const { accession: protein, variant: change, evidence, remark: note } = row;
    return explain({ protein, change, model, evidence, note }, template("back"));
  }
  display(results.section);
  results.section.querySelector(`a[href="${results.last}"]`)?.focus();
}

async function route() {
  loading.abort();
  loading = new AbortController();
  main.ariaBusy = true;
  const { parts, model } = currentPlace();
  const [name, first = "", second = ""] = parts;
  for (const button of modelSwitch.children) button.ariaPressed = button.value === model;
  search.elements.protein.value = name === "explain" ? first : "";
  search.elements.change.value = name === "explain" ? second : "";
  try {
    if (!name) display(template("welcome"));
    else if (name === "explain") await explain({ protein: first, change: second, model });
    else if (name === "file") askForFile();
    else if (name === "results") await showResults(model, first);
    else if (name === "model") display(await view("model", { model }));
    else throw new Error("There is no view at this address. Search for a protein above.");
  } catch (error) {
    if (error.name !== "AbortError") display(template("problem", error.message));
  }
}

search.onsubmit = (event) => {
  event.preventDefault();
  go(["explain", search.elements.protein.value.trim(), search.elements.change.value.trim()]);
};
completeProteins(search.elements.protein, document.querySelector("#suggestions"), ({ accession }) =>
  go(["explain", accession]),
);
for (const button of modelSwitch.children) button.onclick = () => go(currentPlace().parts, button.value);
document.querySelector(".skip").onclick = () => main.querySelector("h1")?.focus();
addEventListener("hashchange", route);
route();
