// The sequence navigator: choose a residue, then what it becomes.
"use strict";

const BLOCK = 10;

/** `linkTo` gives the address of a change such as "N45S". Gives a function that opens at a position. */
function enlivenNavigator(card, linkTo) {
  const residues = card.querySelector(".residues");
  const input = card.querySelector("input");
  const prompt = card.querySelector("[role=status]");
  const mutants = [...card.querySelectorAll(".mutants a")];
  const sequence = residues.textContent;
  const invitation = prompt.textContent;
  let position = 0;

  const blockOf = (at) => residues.children[Math.floor((at - 1) / BLOCK)];

  function unselect() {
    if (position) blockOf(position).replaceChildren(blockOf(position).textContent);
    for (const link of mutants) link.hidden = true;
    position = 0;
  }

  function typed() {
    unselect();
    input.ariaInvalid = !input.validity.valid;
    if (!input.validity.valid) prompt.textContent = `There is no such position: this protein runs from 1 to ${input.max}.`;
    else if (input.value) select(input.valueAsNumber);
    else prompt.textContent = invitation;
  }

  function select(wanted) {
    unselect();
    input.ariaInvalid = false;
    position = clamp(wanted, 1, sequence.length);
    const block = blockOf(position);
    const letters = block.textContent;
    const offset = (position - 1) % BLOCK;
    const residue = letters[offset];
    block.replaceChildren(letters.slice(0, offset), make("mark", {}, residue), letters.slice(offset + 1));
    const { offsetTop, offsetHeight } = block;
    residues.scrollTop = clamp(residues.scrollTop, offsetTop + offsetHeight - residues.clientHeight, offsetTop);
    if (document.activeElement !== input) input.value = position;

    const standard = mutants.some((link) => link.dataset.mutant === residue);
    prompt.textContent = standard
      ? `Change ${residue}${position} to:`
      : `${residue}${position} is not a standard amino acid, so its changes are not scored.`;
    for (const link of mutants) {
      link.hidden = !standard || link.dataset.mutant === residue;
      link.href = linkTo(residue + position + link.dataset.mutant);
    }
  }

  function under({ target, clientX }) {
    const block = target.closest("[data-start]");
    if (!block) return null;
    const { left, width } = block.getBoundingClientRect();
    const offset = Math.floor(((clientX - left) / width) * BLOCK);
    return Number(block.dataset.start) + clamp(offset, 0, block.textContent.length - 1);
  }

  residues.onclick = (event) => under(event) && select(under(event));
  residues.onpointermove = (event) => {
    const at = under(event);
    if (at) residues.dataset.tip = sequence[at - 1] + at;
    else delete residues.dataset.tip;
  };
  residues.onkeydown = (event) => {
    if (event.key === "Enter" && position) return mutants.find((link) => !link.hidden)?.focus();
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -BLOCK, ArrowDown: BLOCK, Home: -Infinity, End: Infinity };
    if (event.altKey || event.metaKey || !(event.key in step)) return;
    event.preventDefault();
    select(position + step[event.key]);
  };
  input.oninput = card.ontoggle = typed;
  return (at) => {
    card.open = true;
    input.value = at;
    select(at);
    card.scrollIntoView();
  };
}
