// Building the page. Strings always become text nodes, so nothing that a user typed is ever read as markup.

export function h(selector, ...contents) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  if (contents[0]?.constructor === Object) Object.assign(element, contents.shift());
  return fill(element, ...contents);
}

export function fill(element, ...contents) {
  element.replaceChildren(...contents.flat(Infinity).filter((content) => content || content === 0));
  return element;
}

export const field = (label, input, hint) => h("label.field", h("span", label), input, hint && h("small", hint));
export const problem = (text) => h("p.notice.bad", { role: "alert" }, text);
export const badge = (word) => h(`span.badge.${word.replace(" ", "-")}`, word.replace("insufficient-", "insufficient "));
export const hash = (policy) => h("code", { title: policy }, policy.slice(0, 12));

export function heading(title, subtitle, ...actions) {
  document.title = `${title} · aisleguard`;
  return h("div.heading", h("div", h("h1", title), h("p.muted", subtitle)), h("div.actions", actions));
}

export function emptyCard(title, advice, label, href) {
  return h("section.card.empty", h("h2", title), h("p.muted", advice), h("a.button.primary", { href }, label));
}

export function table(columns, rows) {
  const head = h("thead", h("tr", columns.map((column) => h("th", { scope: "col" }, column))));
  return h("div.scroll", h("table", head, h("tbody", rows.map((row) => h("tr", row.map((cell) => h("td", cell)))))));
}

export function when(time) {
  const text = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return h("time", { dateTime: time, title: time }, text);
}

export function progress(job) {
  const bar = h("progress", { max: 1, ariaLabel: "Progress" });
  if (job.progress || job.status === "queued") bar.value = job.progress;
  const text = job.status === "queued" ? "Waiting its turn" : job.progress ? `${Math.floor(job.progress * 100)}%` : "Starting";
  return h("div.progress", bar, h("span.muted", text));
}

// A verdict never stands without what the agent does when the supervisor fails.
export function evidence(seen) {
  return h(
    "div.evidence",
    h("p", badge(seen.verdict), ` on ${seen.shifts.toLocaleString()} fresh shifts of each demand`, seen.long_runs ? `, and ${seen.long_runs.toLocaleString()} long runs` : ""),
    h("ul", seen.reasons.map((reason) => h("li", reason))),
    unsupervised(seen),
  );
}

export const unsupervised = (seen) => h(seen.unsupervised_violations ? "p.unsupervised.hazard" : "p.unsupervised", seen.unsupervised);

// A button that cannot be pressed twice, and shows why its action failed.
export function action(selector, label, run, messages) {
  const button = h(selector, { type: "button" }, label);
  button.onclick = async () => {
    button.disabled = true;
    try {
      fill(messages);
      await run();
    } catch (error) {
      fill(messages, problem(error.message));
    } finally {
      button.disabled = false;
    }
  };
  return button;
}

// Asks who decides and why. `decide` gets the answers and the dialog's body, and may replace that.
export function decisionDialog({ title, explanation, confirm, more = [], decide }) {
  const messages = h("div");
  const by = h("input", { name: "by", required: true, maxLength: 200, value: localStorage.decider ?? "", autocomplete: "name" });
  const reason = h("textarea", { name: "reason", required: true, maxLength: 2000, rows: 2 });
  const submit = h("button.primary", confirm);
  const close = (label) => h("button", { type: "button", onclick: () => dialog.close() }, label);
  const form = h("form", h("p", explanation), field("Your name", by), field("Reason", reason), more, messages, h("div.actions", close("Cancel"), submit));
  const body = h("div", form);
  const dialog = h("dialog", { ariaLabel: title, onclose: () => dialog.remove() }, h("h2", title), body);
  form.onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    localStorage.decider = by.value;
    try {
      await decide(Object.fromEntries(new FormData(form)), { body, dialog, close });
    } catch (error) {
      fill(messages, problem(error.message));
      submit.disabled = false;
    }
  };
  document.querySelector("main").append(dialog);
  dialog.showModal();
}
