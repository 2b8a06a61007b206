// The view of a variant or a protein.
"use strict";

const structures = new Map(); // By accession, the form fields that name the structure which the user chose.
let shown = null; // The accession and the Landscape on the page.
let viewerScript = null;

async function explain(query, ...above) {
  const before = shown;
  display(...above, await view("explanation", query));
  const card = main.querySelector(".navigator");
  const { accession, change, stem } = card.dataset;
  const subject = { protein: accession, change, model: query.model };
  const linkTo = (chosen) => address(["explain", accession, chosen]);
  const select = enlivenNavigator(card, linkTo);

  onDownload(main, async (what) =>
    what === "report"
      ? [`${stem}${change && `-${change}`}.html`, await request("api/report", query, formOf({ fields: structures.get(accession) }))]
      : [`${stem}.tsv`, await request("api/scan", { protein: accession, model: query.model, format: "tsv" })],
  );
  offerStructure(subject, select);

  // A long protein takes seconds to score, so its figures follow the variant's.
  const slot = main.querySelector("[data-landscape]");
  const load = async (measure = "score") => (await view("landscape", { ...subject, measure })).firstElementChild;
  const returned = visit().landscape;
  const carried = before?.accession === accession ? before.view : null;
  try {
    const element = await load((returned ?? carried)?.measure);
    slot.replaceWith(element);
    const another = (measure) => load(measure).catch((error) => void (error.name === "AbortError" || display(template("problem", error.message))));
    const landscape = new Landscape(element, another, (chosen) => go(linkTo(chosen)));
    if (returned) landscape.view = returned;
    else if (carried?.strips[1].zoomed) landscape.strips[1].zoom(true);
    shown = { accession, landscape };
  } catch (error) {
    if (error.name === "AbortError") throw error;
    slot.replaceWith(template("notice", error.message));
  }
}

function offerStructure(subject, select) {
  const card = main.querySelector(".structure");
  const [chooser, fetchButton] = card.querySelectorAll("input, [data-alphafold]");
  const [alert, waiting] = card.querySelectorAll("[role=alert], [role=status]");

  async function show(fields) {
    waiting.hidden = false;
    viewerScript ??= new Promise((onload) => document.head.append(make("script", { src: "shared/3dmol/3Dmol-min.js", onload })));
    const [content] = await Promise.all([view("structure", subject, formOf({ fields })), viewerScript]).finally(() => (waiting.hidden = true));
    structures.set(subject.protein, fields);
    card.querySelector("[data-model]").replaceChildren(content);
    card.classList.remove("screen-only");
    enlivenStructure(card, select);
  }

  fetchButton.onclick = () => attempt(fetchButton, alert, () => show({ alphafold: true }));
  chooser.onchange = () =>
    attempt(chooser, alert, async () => {
      const [file] = chooser.files;
      const structure = new File([await file.arrayBuffer()], file.name);
      chooser.value = "";
      await show({ structure });
    });
  if (structures.has(subject.protein)) attempt(chooser, alert, () => show(structures.get(subject.protein)));
}
