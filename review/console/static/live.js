// Keeps an open page current. The server renders everything; this only puts it in place.

const main = document.querySelector("main");
const offline = document.getElementById("offline");
const title = document.title;
const isJudging = "idle" in main.dataset || document.querySelector(".verdicts") !== null;
const audio = new AudioContext();
const LEAVING_MS = 10_000;
let leavingUntil = 0;

// News of one's own verdict can outrun the answer to it, and must not cut across the way to the result.
for (const kind of ["submit", "beforeunload"]) addEventListener(kind, () => (leavingUntil = Date.now() + LEAVING_MS));

function unlessLeaving(navigate) {
  if (Date.now() < leavingUntil) setTimeout(unlessLeaving, 200, navigate);
  else navigate();
}

function showLocalTimes(root) {
  for (const time of root.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  }
}

function chime() {
  if (audio.state !== "running") return;
  [880, 1175].forEach((pitch, order) => {
    const start = audio.currentTime + 0.16 * order;
    const [tone, volume] = [new OscillatorNode(audio, { frequency: pitch }), new GainNode(audio, { gain: 0.25 })];
    volume.gain.setTargetAtTime(0, start, 0.1);
    tone.connect(volume).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.6);
  });
}

// Browsers keep a page silent until it has been touched.
function offerSound() {
  const wake = () => audio.resume();
  const button = document.getElementById("sound");
  audio.onstatechange = () => (button.hidden = audio.state === "running");
  setTimeout(() => document.getElementById("waiting") && audio.onstatechange(), 500);
  for (const kind of ["pointerup", "keydown"]) document.addEventListener(kind, wake);
}

function showWaiting({ total, newest }) {
  const badge = document.getElementById("waiting");
  if (!badge) return;
  if (total && "idle" in main.dataset) return unlessLeaving(() => location.reload());
  badge.textContent = total;
  badge.hidden = !total;
  document.title = total ? `(${total}) ${title}` : title;
  if (newest > Number(sessionStorage.announced ?? 0)) {
    sessionStorage.announced = newest;
    setTimeout(chime, 100);
  }
}

function apply(update) {
  if ("state" in update && update.state !== main.dataset.state) {
    // One who has not answered is not shown the result: a withdrawal could bring the visit back to them.
    return unlessLeaving(() => location.replace(isJudging ? "/" : `/visits/${main.dataset.visit}`));
  }
  if (update.waiting) showWaiting(update.waiting);
  if (update.cameras) document.dispatchEvent(new CustomEvent("cameras", { detail: update.cameras }));
  for (const [selector, html] of Object.entries(update).filter(([key]) => key.startsWith("#"))) {
    const [element, fresh] = [document.querySelector(selector), document.createElement("template")];
    fresh.innerHTML = html.trim();
    showLocalTimes(fresh.content);
    // Replacing what has not changed would take the keyboard's focus away.
    if (element.innerHTML.trim() !== fresh.innerHTML) element.replaceChildren(fresh.content);
  }
}

function listen() {
  if (document.hidden && !isJudging) return (document.onvisibilitychange = listen);
  const { visit, extra } = main.dataset;
  const events = new EventSource(`/events?${new URLSearchParams({ ...(visit && { visit }), ...(extra && { extra }) })}`);
  events.onmessage = (event) => {
    offline.hidden = true;
    apply(JSON.parse(event.data));
  };
  // A browser allows one host six connections, so a hidden tab keeps its own only if it waits for flags.
  document.onvisibilitychange = () => {
    if (isJudging) return;
    events.close();
    if (!document.hidden) listen();
  };
  events.onerror = async () => {
    events.close();
    const answer = await fetch("/api/status").catch(() => null);
    if (answer?.status === 401) return location.assign("/login");
    offline.hidden = false;
    setTimeout(listen, 1000);
  };
}

showLocalTimes(document);
offerSound();
listen();
