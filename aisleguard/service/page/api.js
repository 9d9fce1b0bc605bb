// Talking to the service.

const POLL_MS = 1000;

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export async function send(path, { method, json, form } = {}) {
  const headers = sessionStorage.token ? { authorization: `Bearer ${sessionStorage.token}` } : {};
  if (json) headers["content-type"] = "application/json";
  const body = form ?? (json && JSON.stringify(json));
  const offline = document.querySelector("#offline");
  const response = await fetch(`/api/${path}`, { method: method ?? (body ? "POST" : "GET"), headers, body }).catch(() => {
    offline.hidden = false;
    throw new Refusal(0, "The service does not answer.");
  });
  offline.hidden = true;
  if (response.ok) return response;
  if (response.status === 401 && path !== "session") dispatchEvent(new Event("signedout"));
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(response.status, detail ?? `The service answered ${response.status}.`);
}

export const api = async (path, options) => (await send(path, options)).json();

export const unfinished = (job) => job.status === "queued" || job.status === "running";

// Shows each new answer until `show` returns false or the signal ends it. It rides out a restart of the service.
export async function watch(path, signal, show) {
  let shown;
  while (!signal.aborted) {
    const answer = await api(path).catch((error) => {
      if (error.status && error.status < 500) throw error;
    });
    if (answer && !signal.aborted && JSON.stringify(answer) !== shown) {
      shown = JSON.stringify(answer);
      if ((await show(answer)) === false) return;
    }
    await new Promise((resume) => setTimeout(resume, POLL_MS));
  }
}
