// All studies, and picking two to compare.

import { unfinished, watch } from "./api.js";
import { badge, emptyCard, fill, h, heading, progress, table, when } from "./dom.js";

const PAGE = 50;

export async function studiesView(view, signal) {
  const chosen = new Map();
  const compare = h("button", { disabled: true, title: "Tick two finished studies" }, "Compare two");
  compare.onclick = () => {
    const [a, b] = [...chosen.values()].sort((x, y) => x.number - y.number);
    open(`/api/compare/report?a=${a.id}&b=${b.id}`, "_blank", "noopener");
  };
  const list = h("div");
  const subtitle = "Each study trains the agents on a floor, and tells whether one is ready for a pilot.";
  fill(view, heading("Studies", subtitle, compare, h("a.button.primary", { href: "#/new" }, "New study")), list);

  function tick(study) {
    const box = h("input", { type: "checkbox", id: `tick-${study.id}`, ariaLabel: `Compare study ${study.number}` });
    box.onchange = () => {
      if (box.checked) chosen.set(study.id, study);
      else chosen.delete(study.id);
      compare.disabled = chosen.size !== 2;
    };
    return Object.assign(box, { checked: chosen.has(study.id), disabled: study.status !== "done" });
  }

  let turn;
  function showFrom(offset) {
    turn?.abort();
    turn = new AbortController();
    return watch(`studies?limit=${PAGE + 1}&offset=${offset}`, AbortSignal.any([signal, turn.signal]), (studies) => {
      const focused = document.activeElement.id;
      const rows = studies.slice(0, PAGE).map((study) => [tick(study), name(study), badge(study.status), outcome(study)]);
      const newer = offset > 0 && h("button", { onclick: () => showFrom(offset - PAGE) }, "Newer");
      const older = studies.length > PAGE && h("button", { onclick: () => showFrom(offset + PAGE) }, "Older");
      const all = h("section.card.flush.studies", table(["", "Study", "Status", "Outcome"], rows));
      fill(list, rows.length ? all : nothingYet(), h("div.actions", newer, older));
      if (focused) document.getElementById(focused)?.focus();
    });
  }
  await showFrom(0);
}

function name(study) {
  const link = h("a.name", { href: `#/studies/${study.id}`, id: `open-${study.id}` }, study.name);
  return [link, h("small", `Study ${study.number} · `, when(study.submitted))];
}

function outcome(study) {
  if (unfinished(study)) return progress(study);
  if (!study.result) return h("span.muted", study.error);
  const line = (v) => [h("span", v.agent), badge(v.verdict), h(v.unsupervised_violations ? "small.hazard" : "small", v.unsupervised)];
  return h("div.verdict-lines", study.result.verdicts.map(line));
}

function nothingYet() {
  return emptyCard("No studies yet", "Start from a built-in scenario, or upload your own floor and orders.", "Run the first study", "#/new");
}
