// The search box: a combobox that completes the protein, and keeps the change that is typed with it.
"use strict";

/** The proteins that a text may mean, each with the `text` to search for in its place. */
async function suggestionsFor(q, signal) {
  const response = await fetch(`view/suggestions?${new URLSearchParams({ q })}`, { signal });
  return response.ok ? response.json() : [];
}

function suggestionLabel({ text, detail }) {
  return [make("b", {}, text), " ", make("span", {}, detail)];
}

function enlivenSearch(input, list) {
  let suggestions = [];
  let active = -1;
  let pending = new AbortController();

  function offer(found) {
    suggestions = found;
    active = -1;
    list.replaceChildren(
      ...found.map((one, index) => make("li", { id: `suggestion-${index}`, role: "option", onclick: () => pick(one) }, ...suggestionLabel(one))),
    );
    list.hidden = !found.length;
    input.ariaExpanded = found.length > 0;
    input.removeAttribute("aria-activedescendant");
  }

  function close() {
    pending.abort();
    offer([]);
  }

  function pick({ text }) {
    input.value = text;
    input.form.requestSubmit();
  }

  /** Take a suggestion, and leave the cursor where the change goes. */
  function complete({ text }) {
    input.value = `${text} `;
    close();
  }

  function highlight(index) {
    active = index;
    [...list.children].forEach((option, at) => (option.ariaSelected = at === index));
    input.setAttribute("aria-activedescendant", list.children[index].id);
  }

  function suggest() {
    pending.abort();
    pending = new AbortController();
    active = -1;
    // It fails if overtaken by the next key, or if the server is gone, which submitting will report.
    suggestionsFor(input.value, pending.signal).then(offer, () => {});
  }

  input.oninput = suggest;
  input.onblur = close;
  input.onfocus = () => input.select(); // So that what is pasted takes the place of the last search.
  input.form.addEventListener("submit", close);
  list.onpointerdown = (event) => event.preventDefault(); // Keeps the focus in the box.
  input.onkeydown = (event) => {
    const count = suggestions.length;
    if (event.key === "ArrowDown" && count) highlight((active + 1) % count);
    else if (event.key === "ArrowUp" && count) highlight((Math.max(active, 0) + count - 1) % count);
    else if (event.key === "Enter" && active >= 0) pick(suggestions[active]);
    else if (event.key === "Tab" && active >= 0) complete(suggestions[active]);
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
