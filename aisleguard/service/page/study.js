// One study: its progress, then its verdicts and policies.

import { api, unfinished, watch } from "./api.js";
import { action, badge, decisionDialog, evidence, field, fill, h, hash, heading, problem, progress, table, unsupervised, when } from "./dom.js";

const MOST_REASONS = 3;

export async function studyView(view, signal, id) {
  const [top, messages, body, bar] = [h("div"), h("div"), h("div"), h("div")];
  fill(view, top, messages, body);
  const post = (verb) => () => api(`studies/${id}/${verb}`, { method: "POST" });
  let status;
  await watch(`studies/${id}`, signal, async (study) => {
    fill(bar, progress(study));
    if (study.status === status) return;
    status = study.status;
    const actions = [h("a.button", { href: `#/new/${id}` }, "Edit a copy")];
    if (unfinished(study)) {
      actions.push(action("button", "Cancel study", post("cancel"), messages));
      const note = "You can close this page. The study goes on, also after a restart of the service.";
      fill(body, h("section.card", h("h2", "Training and evaluating"), bar, h("p.muted", note)));
    } else if (status !== "done") {
      actions.push(action("button.primary", "Resume", post("resume"), messages));
      fill(body, study.error && problem(study.error), h("p.notice", "Finished work is kept. Resume goes on from there."));
    } else {
      actions.push(h("a.button", { href: `/api/studies/${id}/shifts.csv` }, "Shifts as CSV"));
      actions.push(h("a.button.primary", { href: `/api/studies/${id}/report`, target: "_blank" }, "Open report"));
      fill(body, outcome(study, await api(`studies/${id}/policies`)));
    }
    fill(top, heading(study.name, [badge(status), ` Study ${study.number}, submitted `, when(study.submitted)], actions));
    return status !== "done";
  });
}

function outcome(study, policies) {
  const { verdicts, recommendation } = study.result;
  const chosen = recommendation?.agent;
  const chosenFirst = verdicts.toSorted((a, b) => (b.agent === chosen) - (a.agent === chosen));
  const cards = chosenFirst.map((verdict) => agentCard(study, verdict, policies.filter(({ agent }) => agent === verdict.agent), chosen));
  return [
    chosen && h("p.notice.good", h("strong", `Recommended: ${chosen}. `), recommendation.reason),
    h("p.muted", "A verdict pools all of an agent's trainings. A pilot runs one of them, which must earn its own go on fresh shifts."),
    cards,
  ];
}

function agentCard(study, verdict, policies, chosen) {
  const reasons = verdict.reasons.map((reason) => h("li", reason));
  const more = reasons.length - MOST_REASONS;
  // The last reason stays: it says how many shifts would settle an open verdict.
  if (more > 1) reasons.splice(MOST_REASONS - 1, more, h("li.muted", `${more} more in the report`));
  const rows = policies.map((policy) => [
    hash(policy.hash),
    policy.seed,
    policy.success_rate === null ? "n/a" : `${(Math.floor(policy.success_rate * 1000) / 10).toFixed(1)}%`,
    policy.violations,
    policy.worst_delay_s === null ? "n/a" : `${Math.ceil(policy.worst_delay_s).toLocaleString()} s`,
    policy.eligible && h("button.small", { onclick: () => approve(study, policy) }, "Approve…"),
  ]);
  return h(
    `section.card.agent.${verdict.verdict}`,
    h("h2", verdict.agent, badge(verdict.verdict)),
    h("ul", reasons),
    unsupervised(verdict),
    h(
      "details",
      { open: verdict.agent === chosen },
      h("summary", `${policies.length} trained ${policies.length === 1 ? "policy" : "policies"}`),
      table(["Policy", "Seed", "Success rate", "Violations", "Worst delay", ""], rows),
    ),
  );
}

function approve(study, policy) {
  const changed = h("input", { type: "checkbox", name: "changed" });
  decisionDialog({
    title: `Approve ${policy.agent} for the pilot`,
    explanation: ["Policy ", hash(policy.hash), " runs fresh shifts first, and is approved only if it gets go. Either way, the log records it."],
    confirm: "Test and approve",
    more: [
      field("Site", h("input", { name: "site", required: true, maxLength: 200, value: study.name })),
      h(
        "details",
        h("summary", "More options"),
        field("Fresh shifts of each demand", h("input", { name: "shifts", type: "number", min: 1, placeholder: "auto" })),
        h("label.tick", changed, "The site's floor has changed, and is now as in this study"),
      ),
    ],
    async decide({ by, reason, site, shifts }, { body, dialog, close }) {
      const json = { study: study.id, policy: policy.hash, by, reason, site, shifts: shifts ? Number(shifts) : null };
      const { id } = await api("policies/approve", { json: { ...json, floor_of: changed.checked ? study.id : null } });
      const closed = new AbortController();
      dialog.addEventListener("close", () => closed.abort());
      const state = h("div", { ariaLive: "polite" });
      fill(body, state, h("div.actions", close("Close"), h("a.button.primary", { href: "#/pilot" }, "Go to the pilot")));
      await watch(`approvals/${id}`, closed.signal, (job) => {
        fill(state, unfinished(job) ? [h("p", "Running fresh shifts. This goes on if you close the page."), progress(job)] : decision(job));
        return unfinished(job) && dialog.isConnected;
      });
    },
  });
}

function decision({ result, error }) {
  if (!result) return problem(error);
  const headline = result.action === "approved" ? h("p.notice.good", `Approved for ${result.site}.`) : problem(`Refused. ${result.outcome}`);
  return [headline, result.evidence && evidence(result.evidence)];
}
