// Choosing and dropping files, and answering what is unclear about one. live.js sends the forms.
"use strict";

function setQuery(form, change) {
  const address = new URL(form.action);
  change(address.searchParams);
  form.action = address;
}

// Another file: it goes under its own name, and the answers for the last one no longer hold.
main.addEventListener("change", ({ target: input }) => {
  if (!input.matches("[type=file]") || !input.files[0]) return;
  const { form } = input;
  form.action = form.dataset.plainAction ??= form.action;
  if ("named" in input.dataset) setQuery(form, (query) => query.set("name", input.files[0].name.slice(-200)));
  ask(form, null);
  if (form.matches(".drop")) form.requestSubmit();
});

function ask(form, unclear) {
  for (const question of form.querySelectorAll("[data-unclear]")) question.hidden = question.dataset.unclear !== unclear;
}

main.addEventListener("answered", ({ target, detail }) => ask(target, detail.unclear));

main.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-answer]");
  if (button) setQuery(button.form, (query) => query.set(button.closest("[data-unclear]").dataset.unclear, button.dataset.answer));
});

// A file may be dropped anywhere on a page that takes one; the browser would otherwise leave the page to show it.
const dropZone = (event) => event.target.closest?.("form:has([type=file])") ?? main.querySelector("form:has([type=file])");

addEventListener("dragover", (event) => dropZone(event) && event.preventDefault());
addEventListener("drop", (event) => {
  const input = dropZone(event)?.querySelector("[type=file]");
  if (!input || !event.dataTransfer.files.length) return;
  event.preventDefault();
  input.files = event.dataTransfer.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

// Loading takes long, and the page shows how far it has come.
main.addEventListener("submit", ({ submitter }) => {
  if (!submitter?.matches("[data-watch]")) return;
  const { form } = submitter;
  const watch = setInterval(() => (form.isConnected && form.ariaBusy ? renew() : clearInterval(watch)), 1000);
});
