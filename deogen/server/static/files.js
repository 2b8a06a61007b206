// Uploaded files and their tables. The open tabs hold them in memory; the server never does.
"use strict";

const uploads = new Map(); // By id: {id, fields, state, views, tables}, the last two by model.
const otherTabs = new BroadcastChannel("uploads");
const uploadView = template("upload").firstElementChild; // One for good, so that it keeps what was typed.
const uploadForm = uploadView.querySelector("form");

function formOf({ fields }, more = {}) {
  const body = new FormData();
  for (const [name, value] of Object.entries({ ...fields, ...more })) body.set(name, value);
  return { method: "POST", body };
}

function tableAddress(upload, number, model) {
  return address(["results", number], { file: upload.id, model });
}

async function tableOf(upload, model) {
  if (!upload.views[model]) {
    display(template("loading", `Scoring ${upload.fields.file.name}. ${waitingFor(model)}`));
    upload.views[model] = await viewText("results", { model }, formOf(upload));
  }
  if (!upload.tables[model]) {
    const section = parsed(upload.views[model]).firstElementChild;
    const table = await ResultsTable.of(section, ({ number }) => tableAddress(upload, number, model), upload.state);
    onDownload(section, async (format) => {
      const rows = format === "vcf" ? {} : { rows: table.matching.map((row) => row.number).join(" ") || "none" };
      return [table.fileName(format), await request("api/file", { model, format }, formOf(upload, rows))];
    });
    upload.tables[model] = table;
  }
  upload.tables[model].change();
  return upload.tables[model];
}

/** A row that is opened in a new tab gets its file from the tab that has it. */
function fromOtherTab(id) {
  return new Promise((resolve) => {
    otherTabs.addEventListener("message", ({ data }) => {
      if (data.id !== id) return;
      if (!uploads.has(id)) uploads.set(id, { ...data, tables: {} });
      resolve(uploads.get(id));
    });
    otherTabs.postMessage({ wanted: id });
    setTimeout(resolve, 1000);
  });
}

otherTabs.onmessage = ({ data }) => {
  if (uploads.has(data.wanted)) otherTabs.postMessage({ ...uploads.get(data.wanted), tables: null });
};

function fileLinks(current) {
  const links = [...uploads.values()].map((upload) =>
    make("a", { className: "button", href: tableAddress(upload), ariaCurrent: upload === current ? "page" : null }, upload.fields.file.name),
  );
  return links.length > (current ? 1 : 0) ? make("nav", { className: "actions files", ariaLabel: "Scored files" }, ...links) : "";
}

function askForFile(...problems) {
  display(fileLinks(), ...problems.map((words) => template("notice", words)), uploadView);
}

let lastUpload = null;

async function showResults({ model, file }, number) {
  const { signal } = loading;
  const upload = file ? (uploads.get(file) ?? (await fromOtherTab(file))) : lastUpload;
  if (!upload) return signal.aborted || askForFile("Results are not stored. Choose the file again to see them.");
  const table = await tableOf((lastUpload = upload), model);
  signal.throwIfAborted();
  if (!file) history.replaceState(history.state, "", tableAddress(upload, number));
  document.querySelector("[data-to=results]").hidden = false;
  const row = table.rows[number - 1];
  if (row?.score) {
    table.last = table.linkTo(row);
    return explain({ protein: row.accession, change: row.variant, model, note: row.remark, transcript: row.transcript, coding_change: row.coding_change }, table.about(row, tableAddress(upload)));
  }
  display(fileLinks(upload), table.section);
  table.section.querySelector(`a[href="${table.last}"]`)?.focus();
}

uploadForm.ondragover = (event) => event.preventDefault();
uploadForm.ondrop = (event) => {
  event.preventDefault();
  uploadForm.elements.file.files = event.dataTransfer.files;
};
uploadForm.onsubmit = async (event) => {
  event.preventDefault();
  const fields = Object.fromEntries(new FormData(uploadForm));
  const [scored, problems] = [[], []];
  let anyScore = false;
  for (const chosen of [...uploadForm.elements.file.files]) {
    try {
      if (chosen.size > uploadForm.dataset.mostBytes) throw new Error(`${chosen.name}: ${uploadForm.dataset.tooLarge}`);
      // A copy, since the browser refuses to read a file again once it has changed on disk.
      const bytes = await chosen.arrayBuffer().catch(() => Promise.reject(new Error(`${chosen.name}: has changed on disk; choose it again.`)));
      const file = new File([bytes], chosen.name);
      const upload = { id: Math.random().toString(36).slice(2, 10), fields: { ...fields, file }, state: {}, views: {}, tables: {} };
      const { rows } = await tableOf(upload, currentPlace().model);
      anyScore ||= rows.some((row) => row.score);
      uploads.set(upload.id, upload);
      scored.push(upload);
    } catch (error) {
      if (error.name === "AbortError") return;
      problems.push(error.message);
    }
  }
  if (problems.length) {
    uploadForm.querySelector("details").open = true;
    return askForFile(...problems);
  }
  if (anyScore) uploadForm.reset(); // An offset or a protein would quietly misread the next file.
  go(tableAddress(scored[0]));
};
