// The 3D view, drawn by 3Dmol.js from what `report/structure.py` gives.
"use strict";

const MARK_COLOUR = "#12a150";

/** `onPick` is told the position of a residue that is clicked. */
function enlivenStructure(card, onPick = () => {}) {
  const { atoms, residues, first, marked, neighbours } = JSON.parse(card.querySelector("script").textContent);
  const box = card.querySelector(".viewer");
  if (!make("canvas").getContext("webgl2")) return box.replaceChildren("This browser has WebGL turned off, so it cannot draw in 3D.");

  const viewer = $3Dmol.createViewer(box, { backgroundAlpha: 0, antialias: true });
  const colorfunc = (atom) => residues[atom.resi].colour;
  viewer.addModel(atoms, "pdb");
  viewer.setViewStyle({ style: "outline", color: "#3b4652", width: 0.04 });
  viewer.setStyle({}, { cartoon: { colorfunc, arrows: true } });
  viewer.addStyle({ resi: neighbours, atom: "CA" }, { sphere: { radius: 0.9, colorfunc } });
  if (marked) {
    viewer.addStyle({ resi: marked, atom: "CA" }, { sphere: { radius: 1.7, color: MARK_COLOUR } });
    const look = { font: "Inter", fontSize: 13, backgroundColor: "#1c2733", screenOffset: { x: 12, y: 28 }, inFront: true };
    viewer.addLabel(residues[marked].name, look, { resi: marked, atom: "CA" });
  }
  const describe = (atom, _, event) => showTip(`${residues[atom.resi].name}\n${residues[atom.resi].words}`, event.clientX, event.clientY);
  viewer.setHoverDuration(80);
  viewer.setHoverable({}, true, describe, hideTip);
  viewer.setClickable({}, true, (atom) => onPick(first + atom.resi - 1));

  function frame(close) {
    viewer.zoomTo(close ? { resi: [marked, ...neighbours] } : {});
    viewer.zoom(close ? 0.55 : 1.2).setSlab(-200, 200);
    viewer.render();
  }
  for (const button of card.querySelectorAll("[data-frame]")) {
    button.onclick = () => {
      pressOnly(button);
      frame(button.dataset.frame === "residue");
    };
  }
  frame(Boolean(marked));
}
