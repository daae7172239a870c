// Uploading an import, and following it while it runs.

import { acceptDrops, call, say, submitting } from "./api.js";

const form = document.getElementById("upload");
const progress = document.querySelector("progress");

form?.addEventListener("submit", (event) => {
  event.preventDefault();
  submitting(form, async () => {
    const { archive, reason, anyway } = form.elements;
    say(form, "Uploading…", "done");
    await call("PUT", `/api/import?${new URLSearchParams({ reason: reason.value, anyway: anyway.checked })}`, archive.files[0]);
    location.reload();
  });
});

async function follow() {
  const upload = await call("GET", "/api/import").catch(() => null);
  if (!upload?.state.endsWith("ing")) return location.reload();
  if (upload.total) Object.assign(progress, { max: upload.total, value: upload.done });
  setTimeout(follow, 400);
}

if (progress) follow();
acceptDrops();
