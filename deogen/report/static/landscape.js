// The figures of a whole protein: details on hover, zooming, and a cursor over the sequence.
"use strict";

const NARROWEST_TARGET = 10; // pixels

/** The numbers behind the figures, as `packed_cells` in `report/figures/sequence.py` gives them. */
class Cells {
  constructor(packed) {
    Object.assign(this, packed);
    this.bytes = atob(packed.codes);
  }

  /** A cell's value and its call, or null where there is no substitution. */
  cell(position, row) {
    const at = 2 * ((position - 1) * this.rows.length + row);
    const code = this.bytes.charCodeAt(at) | (this.bytes.charCodeAt(at + 1) << 8);
    return code === 0xffff ? null : { value: (code & 0x3ff) / 1000, ...this.calls[code >> 10] };
  }

  residue(position) {
    return this.sequence[position - 1] + position;
  }

  /** The highest cell of the first position after this one that has a harmful call. */
  nextHarmful(after) {
    for (let step = 0; step < this.sequence.length; step++) {
      const position = ((after + step) % this.sequence.length) + 1;
      const values = [...this.rows].map((_, row) => this.cell(position, row)).map((cell) => (cell?.harmful ? cell.value : -1));
      if (Math.max(...values) >= 0) return { position, row: values.indexOf(Math.max(...values)) };
    }
  }

  describe({ position, row }) {
    const residue = this.residue(position);
    const cell = row === null ? null : this.cell(position, row);
    const [mean, conservation, burial] = [this.means, this.conservation, this.burial].map((track) => track[position - 1]);
    const known = (this.known[position] ?? []).filter(([mutant]) => !cell || mutant === this.rows[row]);
    return [
      cell ? residue + this.rows[row] : residue,
      cell && `${this.title} ${cell.value.toFixed(3)}${cell.words && `, ${cell.words}`}`,
      mean === null ? "Not scored" : `Mean of the position ${mean.toFixed(3)}`,
      conservation !== null && `Conservation ${conservation.toFixed(2)}`,
      burial !== null && `Burial ${burial.toFixed(2)}`,
      ...this.domains.map(([start, end, name]) => start <= position && position <= end && name),
      ...known.map(([mutant, words]) => `UniProt: ${residue}${mutant} is ${words}`),
    ]
      .filter(Boolean)
      .join("\n");
  }
}

/** A figure along the sequence. `onChoose` is given the place of the cursor. */
class Strip {
  constructor(figure, cells, at, onChoose) {
    Object.assign(this, { figure, cells, at, onChoose });
    this.length = cells.sequence.length;
    this.hasRows = at.row !== null;
    this.scroller = figure.querySelector(".scroller");
    this.canvas = figure.querySelector(".canvas");
    this.cursor = this.canvas.appendChild(make("div", { className: "cursor", hidden: true }));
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

  get view() {
    return { zoomed: this.figure.classList.contains("zoomed"), left: this.scroller.scrollLeft, at: this.at };
  }

  set view({ zoomed, left, at = this.at }) {
    this.at = at;
    this.zoom(zoomed);
    if (left !== undefined) this.scroller.scrollLeft = left;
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
    const row = Math.floor((event.clientY - top - this.cells.top) / this.cells.cell_size);
    return { position, row: this.hasRows && this.cells.rows[row] ? row : null };
  }

  mark({ position, row }) {
    const { top, cell_size: size } = this.cells;
    this.cursor.hidden = false;
    Object.assign(this.cursor.style, {
      left: `${(position - 1) * this.cellWidth}px`,
      width: `${this.cellWidth}px`,
      top: `${top + (row ?? 0) * size}px`,
      height: `${row === null ? this.canvas.offsetHeight - top - 4 : size}px`,
    });
  }

  point(event) {
    if (event.target.closest("[data-tip]")) return void (this.cursor.hidden = true);
    const at = this.under(event);
    this.mark(at);
    showTip(this.cells.describe(at), event.clientX, event.clientY);
  }

  leave() {
    this.cursor.hidden = true;
    hideTip();
  }

  click(event) {
    // The first click of two has zoomed, and so has moved another cell under the pointer.
    if (event.detail > 1) return;
    this.at = this.under(event);
    if (this.cellWidth < NARROWEST_TARGET) this.moveTo(this.at, true);
    else if (this.at.row !== null) this.onChoose(this.at);
  }

  moveTo(at, close = false) {
    this.at = at;
    this.scroller.focus({ preventScroll: true });
    if (close) this.zoom(true);
    this.mark(at);
    this.cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
    const { right, top } = this.cursor.getBoundingClientRect();
    showTip(this.cells.describe(at), right, top);
  }

  key(event) {
    if (event.key === "Enter") return this.onChoose(this.at);
    const along = { ArrowLeft: -1, ArrowRight: 1, PageUp: -50, PageDown: 50, Home: -Infinity, End: Infinity };
    const down = this.hasRows ? { ArrowUp: -1, ArrowDown: 1 } : {};
    if (event.altKey || event.metaKey || !(event.key in along || event.key in down)) return;
    event.preventDefault();
    const position = clamp(this.at.position + (along[event.key] ?? 0), 1, this.length);
    const row = clamp((this.at.row ?? 0) + (down[event.key] ?? 0), 0, this.cells.rows.length - 1);
    this.moveTo({ position, row: this.hasRows ? row : null });
  }
}

/**
 * Brings one `.landscape` element to life. `load` gives that of another measure, and `onChoose`
 * is told of a chosen change, such as "N45S".
 */
class Landscape {
  constructor(element, load, onChoose = () => {}) {
    Object.assign(this, { load, onChoose });
    this.enliven(element);
  }

  enliven(element) {
    this.element = element;
    const cells = new Cells(JSON.parse(element.querySelector("script").textContent));
    const [position, row] = [element.dataset.position, element.dataset.row].map(Number);
    const choose = (at) => at.row !== null && cells.cell(at.position, at.row) && this.onChoose(cells.residue(at.position) + cells.rows[at.row]);
    const map = new Strip(element.querySelector(".heat-map"), cells, { position, row }, choose);
    const showInMap = (at) => map.moveTo({ position: at.position, row: map.at.row ?? 0 }, true);
    this.strips = [new Strip(element.querySelector(".profile"), cells, { position, row: null }, showInMap), map];

    element.querySelector("[data-next]")?.addEventListener("click", () => map.moveTo(cells.nextHarmful(map.at.position), true));
    for (const button of element.querySelectorAll("button[value]")) button.onclick = () => this.show(button.value);
  }

  async show(measure) {
    const next = await this.load((this.wanted = measure));
    if (!next || measure !== this.wanted) return;
    const { view } = this;
    this.element.replaceWith(next);
    this.enliven(next);
    this.view = view;
    next.querySelector(`button[value="${measure}"]`).focus({ preventScroll: true });
  }

  get view() {
    return { measure: this.element.dataset.measure, strips: this.strips.map((strip) => strip.view) };
  }

  set view({ strips }) {
    strips.forEach((view, index) => (this.strips[index].view = view));
  }
}
