import { call, say, submitting } from "./api.js";

const form = document.getElementById("verify");

form.addEventListener("submit", (event) => {
  event.preventDefault();
  submitting(form, async () => {
    const { intact, faults } = await call("GET", "/api/audit/verification");
    say(form, intact ? "The log is intact." : `${faults.join(". ")}.`, intact ? "done" : "error");
  });
});
