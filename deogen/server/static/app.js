// From the address to a view. Addresses keep the variant after "#", which browsers do not send.
"use strict";

const search = document.querySelector("#query");
const modelSwitch = document.querySelector("#models");
const usualModel = new URLSearchParams(location.search).get("model") ?? modelSwitch.firstElementChild.value;
const visits = new Map(); // How each entry of the history was left, for Back to restore.
let current = { visit: {}, model: usualModel };

function currentPlace() {
  const [path, query] = location.hash.slice(2).split("?");
  const decoded = (part) => new URLSearchParams(`part=${part.replaceAll("+", "%2B")}`).get("part");
  return { model: usualModel, ...Object.fromEntries(new URLSearchParams(query)), parts: path.split("/").filter(Boolean).map(decoded) };
}

function address(parts, { model = currentPlace().model, file } = {}) {
  const query = String(new URLSearchParams({ ...(file && { file }), ...(model !== usualModel && { model }) }));
  return `#/${parts.filter(Boolean).map(encodeURIComponent).join("/")}${query && `?${query}`}`;
}

function go(next) {
  if (next === location.hash) route();
  else location.hash = next;
}

/** Keep the chosen model in the links between views. */
function relink(root = document) {
  for (const link of root.querySelectorAll("a[data-to]")) link.href = address(link.dataset.to.split("/"));
}

function visit() {
  if (!visits.has(history.state)) history.replaceState(Math.random(), "");
  if (!visits.has(history.state)) visits.set(history.state, {});
  return visits.get(history.state);
}

function rememberView() {
  const view = shown?.landscape?.element.isConnected ? shown.landscape.view : null;
  Object.assign(current.visit, { scroll: scrollY, landscape: view });
  shown = view && { accession: shown.accession, view };
}

async function showProblem(error, typed) {
  display(template("problem", error.message));
  // Where the protein was understood, the same change in others of like name would only mislead.
  if (["reference_mismatch", "out_of_range", "not_missense", "needs_sequence"].includes(error.cause)) return;
  const list = main.querySelector(".choices");
  for (const one of typed ? await suggestionsFor(typed).catch(() => []) : []) {
    if (one.text !== typed) list.append(make("a", { href: address(["explain", one.text]) }, ...suggestionLabel(one)));
  }
}

async function route() {
  loading.abort();
  loading = new AbortController();
  rememberView();
  const place = currentPlace();
  const { model, parts: [name, first = "", second = ""] } = place;
  const { scroll } = visit();
  const wait = () => display(template("loading", waitingFor(model) || "Scoring"));
  clearTimeout(slow);
  // One model's score must never stand under another's button.
  if (model !== current.model) wait();
  else slow = setTimeout(wait, 700);
  current = { visit: visit(), model };
  main.ariaBusy = true;
  for (const button of modelSwitch.children) button.ariaPressed = button.value === model;
  const typed = name === "explain" ? `${first} ${second}`.trim() : "";
  search.value = typed;
  delete search.dataset.typing;
  try {
    if (!name) display(template("welcome"));
    else if (name === "explain") await explain({ protein: first, change: second, model });
    else if (name === "file") askForFile();
    else if (name === "results") await showResults(place, first);
    else if (name === "model") display(await view("model", { model }));
    else throw new Error("There is no view at this address. Search for a protein above.");
    if (scroll) scrollTo(0, scroll);
  } catch (error) {
    if (error.name !== "AbortError") showProblem(error, typed);
  }
}

enlivenSearch(search, document.querySelector("#suggestions"));
search.addEventListener("input", () => (search.dataset.typing = ""));
search.form.onsubmit = (event) => {
  event.preventDefault();
  go(address(["explain", search.value.trim()]));
};
for (const button of modelSwitch.children) {
  button.onclick = () => go(address(currentPlace().parts, { ...currentPlace(), model: button.value }));
}
document.querySelector(".skip").onclick = () => main.querySelector("h1")?.focus();
history.scrollRestoration = "manual";
addEventListener("hashchange", route);
route();
