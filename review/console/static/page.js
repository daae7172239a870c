// What every page does: forms that call the API, keys, and staying current.

import { call, say, submitting } from "./api.js";
import "./live.js";

const KEY_DELAY_MS = 500; // so that a key meant for the last page cannot answer this one
const shownAt = performance.now();

function isChanged(field) {
  if (field.type === "checkbox") return field.checked !== field.defaultChecked;
  return field.tagName === "SELECT" ? !field.selectedOptions[0].defaultSelected : field.value !== field.defaultValue;
}

function bodyOf(form, method) {
  const body = JSON.parse(form.dataset.body ?? "{}");
  for (const field of form.elements) {
    if (!field.name || (method === "PATCH" && !isChanged(field))) continue;
    if (field.type === "checkbox" && !field.hasAttribute("value")) body[field.name] = field.checked;
    else if (field.type !== "checkbox" && field.type !== "radio") body[field.name] = field.value;
    else {
      const list = (body[field.dataset.list ?? field.name] ??= []);
      if (field.checked) list.push(field.value);
    }
  }
  return body;
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  const { api, confirm: question, then, reveal } = form.dataset;
  if (!api) return;
  event.preventDefault();
  if (question && !confirm(question)) return;
  submitting(form, async () => {
    const [method, path] = api.split(" ");
    const body = bodyOf(form, method);
    if (form.querySelector("[data-faces]") && !body.faces?.length) throw new Error("Choose a face first");
    const answer = await call(method, path, body);
    if (reveal) say(form, `Copy it now, as it is not shown again: ${answer[reveal]}`, "done");
    else if (then) location.assign(then.replace("{id}", answer?.id));
    else location.reload();
  });
});

document.addEventListener("keydown", (event) => {
  const isPlain = !(event.repeat || event.ctrlKey || event.metaKey || event.altKey);
  if (!isPlain || event.target.matches("input, textarea, select") || performance.now() - shownAt < KEY_DELAY_MS) return;
  document.querySelector(`[data-key="${CSS.escape(event.key.toLowerCase())}"]`)?.click();
});

for (const link of document.querySelectorAll("[data-before]")) {
  const query = new URLSearchParams(location.search);
  query.set("before", link.dataset.before);
  link.search = query;
}

// On a phone the menu scrolls sideways.
const current = document.querySelector("header [aria-current]");
current?.parentElement.scrollTo({ left: current.offsetLeft - current.parentElement.offsetLeft - 120 });
