// Keeps a page of the service up to date, and sends its forms to the API.
"use strict";

const main = document.querySelector("main");
const offline = document.getElementById("offline");
const PATIENCE_MS = 20000;
let served = [...main.children].map((part) => part.outerHTML); // as they came, before any chart was drawn
let latest = 0;
let timer;

// Fetch the page again, and put in place only the parts that differ.
async function renew() {
  const turn = ++latest;
  clearTimeout(timer);
  try {
    const answer = await fetch(location.href, { headers: { accept: "text/html" }, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (answer.redirected) return location.reload(); // to sign in
    const fresh = new DOMParser().parseFromString(await answer.text(), "text/html").querySelector("main[data-root]");
    if (turn !== latest) return;
    replaceParts([...fresh.children]);
    main.dataset.refresh = fresh.dataset.refresh;
    offline.hidden = true;
    sendUnasked();
  } catch {
    offline.hidden = false;
  }
  schedule();
}

function schedule() {
  clearTimeout(timer);
  const seconds = offline.hidden ? Number(main.dataset.refresh) : 5;
  if (seconds) timer = setTimeout(() => (document.hidden ? schedule() : renew()), 1000 * seconds);
}

// Each such form is sent once, so a failure stays on show until someone presses its button.
function sendUnasked() {
  for (const form of main.querySelectorAll("form[data-auto]")) {
    delete form.dataset.auto;
    form.requestSubmit();
  }
}

function replaceParts(parts) {
  const [old, focused, before] = [[...main.children], document.activeElement, served];
  served = parts.map((part) => part.outerHTML);
  const kept = served.map((html) => {
    const at = before.indexOf(html);
    before[at] = null;
    return old[at];
  });
  for (const part of old.filter((one) => !kept.includes(one))) {
    window.charts?.forget(part);
    part.remove();
  }
  parts.forEach((part, at) => {
    if (main.children[at] !== (kept[at] ?? part)) main.insertBefore(kept[at] ?? part, main.children[at] ?? null);
    if (!kept[at]) window.charts?.watch(part);
  });
  if (!focused.isConnected) successor(focused)?.focus({ preventScroll: true });
}

function successor(element) {
  if (element.id) return document.getElementById(element.id);
  if (element.form) return document.getElementById(element.form.id)?.querySelector("input, button:enabled");
  return [...main.querySelectorAll("a")].find((link) => link.href === element.href);
}

function go(address) {
  if (new URL(address, location).pathname !== location.pathname) return location.assign(address);
  history.pushState(null, "", address);
  renew();
}

async function send(form, button) {
  const file = form.querySelector("[type=file]")?.files[0];
  const fields = Object.fromEntries(new FormData(form, button));
  const body = file ?? (Object.keys(fields).length ? JSON.stringify(fields) : null);
  const answer = await fetch(form.action, { method: form.dataset.method, body }).catch(() => {
    throw new Error(file ? "The file could not be sent. If it has changed, choose it again." : "The service does not answer.");
  });
  const name = answer.headers.get("content-disposition")?.match(/filename="(.*)"/)[1];
  if (name) return save(await answer.blob(), name);
  const result = await answer.json().catch(() => ({ error: `The answer was ${answer.status} ${answer.statusText}.` }));
  if (answer.status === 401) location.reload();
  form.dispatchEvent(new CustomEvent("answered", { detail: result, bubbles: true }));
  const fault = result.plain ?? result.error;
  if (fault) throw new Error(fault.replace(/^[a-z](?=[a-z]* )/, (letter) => letter.toUpperCase()));
  return result;
}

function save(file, name) {
  const link = Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), PATIENCE_MS);
  return {};
}

function receipt({ accepted, duplicates, rejected }) {
  const rows = (count) => `${count.toLocaleString("en")} ${count === 1 ? "row was" : "rows were"}`;
  const leftOut = rejected ? ` ${rows(rejected)} left out; the reasons are listed below.` : "";
  return `${rows(accepted)} new, and ${duplicates.toLocaleString("en")} known already.${leftOut}`;
}

main.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (!("busy" in form.dataset)) return;
  if (form.dataset.method) event.preventDefault();
  if (form.ariaBusy) return;
  const say = (text) => ((document.getElementById(form.id) ?? form).querySelector("output").textContent = text);
  form.ariaBusy = "true";
  say(form.dataset.busy);
  if (!form.dataset.method) return; // the browser fetches another page
  try {
    const result = await send(form, submitter);
    form.reset();
    await renew();
    say(form.querySelector("[data-counted]") ? receipt(result) : "");
    document.getElementById(submitter?.dataset.then)?.requestSubmit();
  } catch (error) {
    say(error.message);
  }
  form.ariaBusy = null;
});

main.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-swap]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (!link.ariaDisabled) go(link.href);
});

main.addEventListener("zoom", ({ target, detail: { since, until } }) => {
  const name = target.closest("[data-machine]").dataset.machine;
  const time = (text) => text.replace(" ", "T").slice(0, 19);
  go(`${main.dataset.root}machine?${new URLSearchParams({ name, since: time(since), until: time(until) })}`);
});

main.addEventListener("surge", ({ detail: id }) => go(`${main.dataset.root}surges/${id}`));
addEventListener("popstate", renew);
addEventListener("pageshow", ({ persisted }) => persisted && location.reload()); // a form may still say that it is busy
document.addEventListener("visibilitychange", () => !document.hidden && Number(main.dataset.refresh) && renew());
sendUnasked();
schedule();
