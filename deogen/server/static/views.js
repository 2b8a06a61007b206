// Asking the server for the parts of the page, and putting them on it.
"use strict";

const main = document.querySelector("main");
const answered = new Set(); // The models that are known to be ready.
let loading = new AbortController();
let slow = null;

async function request(path, query, options) {
  const response = await fetch(`${path}?${new URLSearchParams(query)}`, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Error("The server did not answer. Check that deogen is still running, then try again.");
  });
  // Views report a refusal in a header, since a browser logs every 4xx address to its console.
  if (response.ok && !response.headers.has("Deogen-Refused")) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.reason ?? `The server answered ${response.status}.`, { cause: refusal.status });
}

async function viewText(name, query, options = {}) {
  const response = await request(`view/${name}`, query, { ...options, signal: loading.signal });
  if (name !== "model") answered.add(query.model);
  return response.text();
}

function parsed(html) {
  return document.adoptNode(make("template", { innerHTML: html }).content);
}

async function view(...asked) {
  const content = parsed(await viewText(...asked));
  relink(content);
  return content;
}

function template(name, words) {
  const content = document.importNode(document.querySelector(`#${name}-view`).content, true);
  if (words) content.querySelector("[data-words]").textContent = words;
  return content;
}

function waitingFor(model) {
  return answered.has(model) ? "" : `The first time that the model ${model} is used, it may have tables to download.`;
}

function display(...content) {
  hideTip();
  clearTimeout(slow);
  main.replaceChildren(...content);
  main.ariaBusy = false;
  relink();
  scrollTo(0, 0);
  const heading = entitle();
  if (!document.activeElement.matches("#query[data-typing]")) heading?.focus({ preventScroll: true });
}

/** Run what a control starts, and show a failure in the alert of its part of the page. */
async function attempt(control, alert, work) {
  control.disabled = alert.hidden = true;
  try {
    await work();
  } catch (error) {
    if (error.name !== "AbortError") Object.assign(alert, { textContent: error.message, hidden: false });
  }
  control.disabled = false;
}

/** `start` gives the file's name and the server's response. */
function onDownload(root, start) {
  for (const button of root.querySelectorAll("[data-download]")) {
    button.onclick = () =>
      attempt(button, root.querySelector("[data-download-problem]"), async () => {
        const [name, response] = await start(button.dataset.download);
        saveAs(name, await response.blob());
      });
  }
}
