// Signing in, and choosing the view that the address names.

import { api } from "./api.js";
import { field, fill, h, problem } from "./dom.js";
import { editorView } from "./editor.js";
import { pilotView } from "./pilot.js";
import { studiesView } from "./studies.js";
import { studyView } from "./study.js";

const main = document.querySelector("main");
const signOut = document.querySelector("#sign-out");
let leave = new AbortController();

function freshView() {
  leave.abort();
  leave = new AbortController();
  return fill(main, h("div")).firstChild;
}

async function route() {
  const [, section = "studies", id] = location.hash.split("/");
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${section}` ? "page" : null;
  const show = { new: editorView, pilot: pilotView }[section] ?? (id ? studyView : studiesView);
  const view = freshView();
  await show(view, leave.signal, id && encodeURIComponent(id)).catch((error) => fill(view, problem(error.message)));
}

async function start() {
  const session = await api("session", { method: "POST" });
  signOut.hidden = !session.token;
  onhashchange = route;
  route();
}

function signIn() {
  onhashchange = null;
  signOut.hidden = true;
  sessionStorage.removeItem("token");
  const messages = h("div");
  const token = h("input", { type: "password", required: true, autocomplete: "current-password" });
  const hint = "Whoever runs this service set it as AISLEGUARD_TOKEN.";
  const form = h("form.card.sign-in", h("h1", "Sign in"), field("Token", token, hint), messages, h("button.primary", "Sign in"));
  form.onsubmit = (event) => {
    event.preventDefault();
    sessionStorage.token = token.value.trim().replace(/[^ -~]/g, "?"); // a header holds ASCII only
    start().catch((error) => fill(messages, problem(error.status === 401 ? "That is not the token." : error.message)));
  };
  fill(freshView(), form);
  token.focus();
}

signOut.onclick = () => api("session", { method: "DELETE" }).finally(signIn);
addEventListener("signedout", signIn);
start().catch((error) => (error.status === 401 ? signIn() : fill(main, problem(error.message))));
