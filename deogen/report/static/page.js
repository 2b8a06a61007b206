// What every page shares: details on hover, switches, copying, saving and printing.
"use strict";

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function clamp(value, lowest, highest) {
  return Math.max(lowest, Math.min(highest, value));
}

function pressOnly(button) {
  for (const other of button.parentElement.children) other.ariaPressed = other === button;
}

/** The JSON that `report/pages.py` packed into a script element. */
function unpacked(script) {
  const letters = atob(script.textContent);
  const bytes = new Uint8Array(letters.length).map((_, at) => letters.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function saveAs(name, blob) {
  const href = URL.createObjectURL(blob);
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Name the tab, and the head of each printed page, after the heading in sight. */
function entitle() {
  const heading = [...document.querySelectorAll("h1")].find((one) => one.offsetParent);
  const title = heading?.dataset.title ?? heading?.textContent;
  document.title = title ? `${title} · deogen` : "deogen";
  document.documentElement.style.setProperty("--title", `"${CSS.escape(document.title)}"`);
  return heading;
}

const tip = document.body.appendChild(make("div", { id: "tip", role: "status" }));

function showTip(words, x, y) {
  const [heading, ...lines] = words.split("\n");
  tip.replaceChildren(make("b", {}, heading), lines.join("\n"));
  const { offsetWidth: width, offsetHeight: height } = tip;
  tip.style.left = `${Math.max(4, Math.min(x + 14, innerWidth - width - 20))}px`;
  tip.style.top = `${y + height + 24 > innerHeight ? y - height - 12 : y + 18}px`;
}

function hideTip() {
  tip.replaceChildren();
}

document.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  const tipped = target.closest?.("[data-tip]");
  if (tipped) showTip(tipped.dataset.tip, clientX, clientY);
  else if (!target.closest?.(".strip .canvas, .viewer")) hideTip();
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && hideTip());
addEventListener("wheel", hideTip, { passive: true });

function switchView(button) {
  pressOnly(button);
  for (const view of button.closest(".card").querySelectorAll("[data-view]")) {
    view.hidden = view.dataset.view !== button.dataset.show;
  }
}

async function copyParagraph(button) {
  const paragraph = button.closest(".card").querySelector("blockquote");
  try {
    await navigator.clipboard.writeText(paragraph.textContent);
    button.textContent = "Copied";
  } catch {
    // Browsers keep the clipboard from frames, and from servers without encryption.
    getSelection().selectAllChildren(paragraph);
    button.textContent = "Selected: now copy it";
  }
}

document.addEventListener("click", ({ target }) => {
  if (target.matches("[data-show]")) switchView(target);
  if (target.matches("[data-copy]")) copyParagraph(target);
});
