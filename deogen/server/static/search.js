// The search box: a combobox that completes proteins.
"use strict";

function completeProteins(input, list, onPick) {
  let proteins = [];
  let active = -1;
  let pending = new AbortController();

  function close() {
    pending.abort();
    proteins = [];
    list.hidden = true;
    input.ariaExpanded = false;
    input.removeAttribute("aria-activedescendant");
    active = -1;
  }

  function pick(protein) {
    close();
    input.value = protein.accession;
    onPick(protein);
  }

  function highlight(index) {
    active = index;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === index));
    input.setAttribute("aria-activedescendant", list.children[index].id);
  }

  function option(protein, index) {
    const detail = `${protein.name} · ${protein.length.toLocaleString("en")} residues`;
    return make(
      "li",
      { id: `suggestion-${index}`, role: "option", onclick: () => pick(protein) },
      make("b", {}, protein.gene || protein.entry_name),
      ` ${protein.accession}`,
      make("span", {}, detail),
    );
  }

  async function suggest() {
    const q = input.value.trim();
    // Once a change has been typed after the protein, there is nothing to complete.
    if (!q || /:|\s(p\.\S*|[a-z]{1,3}\d+[a-z*=]{1,3})$/i.test(q)) return close();
    pending.abort();
    pending = new AbortController();
    try {
      const response = await fetch(`api/proteins?${new URLSearchParams({ q, limit: 8 })}`, pending);
      if (!response.ok) return close();
      proteins = await response.json();
    } catch {
      return; // Overtaken by the next key, or the server is gone, which submitting will report.
    }
    active = -1;
    const nothing = make("li", { className: "muted" }, "No human protein matches.");
    list.replaceChildren(...(proteins.length ? proteins.map(option) : [nothing]));
    list.hidden = false;
    input.ariaExpanded = true;
  }

  input.oninput = suggest;
  input.onblur = close;
  input.form.addEventListener("submit", close);
  list.onpointerdown = (event) => event.preventDefault(); // Keeps the focus in the box.
  input.onkeydown = (event) => {
    const count = proteins.length;
    // A protein's full name is found only by completion, so Enter takes the one that was typed out.
    const typed = input.value.trim().toLowerCase();
    const chosen = proteins[active] ?? proteins.find(({ name }) => /\s/.test(name) && name.toLowerCase() === typed);
    if (event.key === "ArrowDown" && count) highlight((active + 1) % count);
    else if (event.key === "ArrowUp" && count) highlight((Math.max(active, 0) + count - 1) % count);
    else if (event.key === "Enter" && chosen) pick(chosen);
    else if (event.key === "Escape") close();
    else return;
    event.preventDefault();
  };
  // A one-line box would run a FASTA header into its sequence.
  input.onpaste = (event) => {
    const pasted = event.clipboardData.getData("text");
    if (!pasted.startsWith(">")) return;
    event.preventDefault();
    input.value = pasted.replace(/^>.*/, "").replace(/\s/g, "");
    suggest();
  };
}
