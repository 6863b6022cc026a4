// The list of shapes beside the scene: their names, which can be edited, and their totals.

import { byId, duration, html, number, sum } from "./dom.js";
import { waysOf } from "./draft.js";
import { colourOf } from "./scene.js";

const ARROWS = { right: "→", left: "←", down: "↓", up: "↑" };
const cards = new Map();

/** `onRename` is called for a change that leaves the list as it is, and `onChange` for any other. */
export function listShapes(editor, onRename, onChange) {
  const { draft } = editor;
  cards.clear();
  for (const shape of [...draft.of("line"), ...draft.of("zone"), ...draft.of("ground")]) {
    const remove = () => {
      draft.remove(shape);
      onChange();
    };
    const [head, ...rest] = PARTS[shape.kind](shape, onRename, draft);
    const button = html("button", { class: "remove", "aria-label": "Delete", title: "Delete", onclick: remove }, "×");
    const settings = { class: `shape ${shape.kind}`, "--colour": colourOf(shape, draft), onfocusin: () => editor.select(shape) };
    cards.set(shape, html("div", settings, html("div", { class: "row" }, head, button), rest));
  }
  const empty = html("p", { class: "empty" }, "Nothing is counted yet. Add a line across the tracks in the picture.");
  byId("shapes").replaceChildren(...(cards.size ? cards.values() : [empty]));
  markSelected(draft);
}

export function markSelected(draft) {
  for (const [shape, card] of cards) card.classList.toggle("selected", shape === draft.selected);
  // Only where the list scrolls by itself: on a phone, the scene must stay in view.
  const list = byId("shapes");
  if (list.scrollHeight > list.clientHeight) cards.get(draft.selected)?.scrollIntoView({ block: "nearest" });
}

/** `summary.lines` and `summary.zoneShapes` are the shapes that it was made for. */
export function showTotals(summary) {
  for (const [shape, card] of cards) {
    const figures = shape.kind === "line" ? lineFigures(summary, shape) : zoneFigures(summary, shape);
    card.querySelectorAll("output").forEach((output, index) => (output.value = figures?.[index] ?? "–"));
    card.querySelectorAll(".speed").forEach((note, index) => (note.textContent = figures?.[index + 2] ?? ""));
  }
}

function lineFigures({ lines, counts, speeds }, line) {
  const index = lines.indexOf(line);
  if (!counts?.[index]) return null;
  const means = speeds[index].map((speed) => (speed === null ? "" : `mean ${number(speed, 1)} km/h`));
  return [...counts[index].map((byClass) => number(sum(byClass))), ...means];
}

function zoneFigures({ zoneShapes, zones }, zone) {
  const byClass = zones?.[zoneShapes.indexOf(zone)];
  if (!byClass) return null;
  const [entries, , , dwell] = byClass[0].map((_, index) => sum(byClass.map((figures) => figures[index])));
  return [number(entries), entries ? duration(dwell / entries) : "–"];
}

const PARTS = {
  line: (line, onRename) => [
    nameField(line, onRename),
    html("div", { class: "figures" }, waysOf(line).map((way, index) => {
      const field = textField(line.directions[index] || way, `Name for ${way}`, (text) => {
        line.directions[index] = text === way ? "" : text;
        onRename();
      });
      const name = html("div", { class: "row quiet" }, ARROWS[way], field);
      return html("div", {}, name, html("output"), html("p", { class: "quiet speed" }));
    })),
  ],
  zone: (zone, onRename) => [
    nameField(zone, onRename),
    html("div", { class: "figures" }, ["entries", "mean dwell"].map((name) =>
      html("div", {}, html("p", { class: "quiet" }, name), html("output")))),
  ],
  ground: (point, onRename, draft) => [[
    html("b", {}, `${draft.of("ground").indexOf(point) + 1}`),
    ...["x", "y"].map((axis, index) => html("input", {
      type: "number",
      step: "any",
      placeholder: `${axis}, metres`,
      "aria-label": `${axis} in metres`,
      value: Number.isFinite(point.metres[index]) ? point.metres[index] : "",
      oninput: ({ target }) => {
        point.metres[index] = target.valueAsNumber;
        onRename();
      },
    })),
    "m",
  ]].map((parts) => html("div", { class: "row" }, parts)),
};

function nameField(shape, onRename) {
  const field = textField(shape.name, `The ${shape.kind}'s name`, (text) => {
    shape.name = text.trim() || shape.name;
    onRename();
  });
  field.classList.add("name");
  return field;
}

function textField(value, label, onText) {
  return html("input", { type: "text", value, maxlength: 100, "aria-label": label, oninput: ({ target }) => onText(target.value) });
}
