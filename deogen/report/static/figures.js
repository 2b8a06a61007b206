// What makes the figures respond: details on hover, zooming, and a cursor over the sequence.
"use strict";

function make(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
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

function pressOnly(button) {
  for (const other of button.parentElement.children) other.ariaPressed = other === button;
}

function clamp(value, lowest, highest) {
  return Math.max(lowest, Math.min(highest, value));
}

/** The numbers behind a protein's figures, as `report/cells.py` packs them. */
class Cells {
  constructor(packed) {
    Object.assign(this, packed);
    this.bytes = atob(packed.scores);
  }

  /** A cell's score in words, or null for a residue that has none. */
  verdict(position, row) {
    const at = 2 * ((position - 1) * this.rows.length + row);
    const code = this.bytes.charCodeAt(at) | (this.bytes.charCodeAt(at + 1) << 8);
    if (code === 0xffff) return null;
    return `${((code & 0x7fff) / 1000).toFixed(3)}, ${code & 0x8000 ? "deleterious" : "benign"}`;
  }

  residue(position) {
    return this.sequence[position - 1] + position;
  }

  describe(position, row) {
    const residue = this.residue(position);
    const mean = this.means[position - 1];
    const conservation = this.conservation[position - 1];
    const verdict = row === null ? null : this.verdict(position, row);
    const lines = verdict ? [residue + this.rows[row], `Score ${verdict}`] : [residue];
    lines.push(mean === null ? "Not scored" : `Mean of the position ${mean.toFixed(3)}`);
    if (conservation !== null) lines.push(`Conservation ${conservation.toFixed(2)}`);
    for (const [start, end, name] of this.domains) {
      if (start <= position && position <= end) lines.push(name);
    }
    return lines.join("\n");
  }
}

/** A figure along the sequence. Choosing a heat map's cell sends a "choose" event. */
class Strip {
  constructor(figure, cells) {
    this.figure = figure;
    this.cells = cells;
    this.length = cells.sequence.length;
    this.hasRows = figure.classList.contains("heat-map");
    this.scroller = figure.querySelector(".scroller");
    this.canvas = figure.querySelector(".canvas");
    this.cursor = this.canvas.appendChild(make("div", { className: "cursor", hidden: true }));
    this.at = { position: cells.position, row: this.hasRows ? cells.row : null };
    this.centre();

    this.canvas.onpointermove = (event) => this.point(event);
    this.canvas.onpointerleave = this.scroller.onblur = () => this.leave();
    this.canvas.onclick = (event) => this.click(event);
    this.scroller.onkeydown = (event) => this.key(event);
    this.buttons = figure.closest(".card").querySelectorAll("[data-zoom]");
    for (const button of this.buttons) button.onclick = () => this.zoom(button.dataset.zoom === "in");
  }

  get cellWidth() {
    return this.canvas.getBoundingClientRect().width / this.length;
  }

  zoom(close) {
    this.figure.classList.toggle("zoomed", close);
    pressOnly(this.buttons[Number(close)]);
    this.centre();
  }

  centre() {
    this.scroller.scrollLeft = (this.at.position - 0.5) * this.cellWidth - this.scroller.clientWidth / 2;
  }

  under(event) {
    const { left, top } = this.canvas.getBoundingClientRect();
    const position = clamp(Math.ceil((event.clientX - left) / this.cellWidth), 1, this.length);
    const row = Math.floor((event.clientY - top - this.cells.top) / this.cells.cell);
    return { position, row: this.hasRows && this.cells.rows[row] ? row : null };
  }

  mark({ position, row }) {
    const { top, cell } = this.cells;
    this.cursor.hidden = false;
    Object.assign(this.cursor.style, {
      left: `${(position - 1) * this.cellWidth}px`,
      width: `${this.cellWidth}px`,
      top: `${top + (row ?? 0) * cell}px`,
      height: `${row === null ? this.canvas.offsetHeight - top - 20 : cell}px`,
    });
  }

  point(event) {
    if (event.target.closest("[data-tip]")) return void (this.cursor.hidden = true);
    const at = this.under(event);
    this.mark(at);
    showTip(this.cells.describe(at.position, at.row), event.clientX, event.clientY);
  }

  leave() {
    this.cursor.hidden = true;
    hideTip();
  }

  click(event) {
    this.at = this.under(event);
    // A cell narrower than this cannot be aimed at, so the first click goes closer.
    if (this.at.row === null || this.cellWidth < 1.5) {
      if (!this.figure.classList.contains("zoomed")) this.zoom(true);
    } else this.choose();
    if (this.figure.isConnected) this.point(event);
  }

  choose() {
    const { position, row } = this.at;
    if (row === null || !this.cells.verdict(position, row)) return;
    const detail = this.cells.residue(position) + this.cells.rows[row];
    this.figure.dispatchEvent(new CustomEvent("choose", { detail, bubbles: true }));
  }

  key(event) {
    if (event.key === "Enter") return this.choose();
    const along = { ArrowLeft: -1, ArrowRight: 1, PageUp: -50, PageDown: 50, Home: -Infinity, End: Infinity };
    const down = this.hasRows ? { ArrowUp: -1, ArrowDown: 1 } : {};
    if (event.altKey || event.metaKey || !(event.key in along || event.key in down)) return;
    event.preventDefault();
    const position = clamp(this.at.position + (along[event.key] ?? 0), 1, this.length);
    const row = clamp((this.at.row ?? 0) + (down[event.key] ?? 0), 0, this.cells.rows.length - 1);
    this.at = { position, row: this.hasRows ? row : null };
    this.mark(this.at);
    this.cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
    const { right, top } = this.cursor.getBoundingClientRect();
    showTip(this.cells.describe(position, this.at.row), right, top);
  }
}

/** Bring to life the sequence figures that were just put under `root`. */
function enlivenFigures(root) {
  for (const landscape of root.querySelectorAll(".landscape")) {
    const cells = new Cells(JSON.parse(landscape.querySelector("script").textContent));
    for (const figure of landscape.querySelectorAll(".strip")) new Strip(figure, cells);
  }
}

document.addEventListener("pointermove", ({ target, clientX, clientY }) => {
  const tipped = target.closest?.("[data-tip]");
  if (tipped) showTip(tipped.dataset.tip, clientX, clientY);
  else if (!target.closest?.(".strip .canvas")) hideTip();
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && hideTip());
addEventListener("wheel", hideTip, { passive: true });

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-show]");
  if (!button) return;
  pressOnly(button);
  for (const view of button.closest(".card").querySelectorAll("[data-view]")) {
    view.hidden = view.dataset.view !== button.dataset.show;
  }
});

addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open], .screen-only)")];
  const open = (state) => closed.forEach((details) => (details.open = state));
  open(true);
  addEventListener("afterprint", () => open(false), { once: true });
});
