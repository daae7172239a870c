// Keeps an open page current. The server renders everything; this only puts it in place.

const main = document.querySelector("main");
const offline = document.getElementById("offline");
const title = document.title;
const shown = new Map();

function showLocalTimes() {
  for (const time of document.querySelectorAll("time")) {
    time.textContent = new Date(time.dateTime).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
  }
}

function apply({ waiting, parts, state }) {
  const flagArrived = "idle" in main.dataset && waiting > 0;
  const flagChanged = state !== undefined && state !== main.dataset.state;
  // By its own address: a different flag must never slide under a reviewer's click.
  if (flagChanged) return location.replace(`/flags/${main.dataset.flag}`);
  if (flagArrived) return location.reload();

  const badge = document.getElementById("waiting");
  badge.textContent = waiting;
  badge.hidden = !waiting;
  document.title = waiting ? `(${waiting}) ${title}` : title;
  for (const [id, html] of Object.entries(parts)) {
    if (shown.get(id) !== html) document.getElementById(id).innerHTML = html;
    shown.set(id, html);
  }
}

function listen() {
  const events = new EventSource(main.dataset.flag ? `/events?flag=${main.dataset.flag}` : "/events");
  events.onmessage = (event) => {
    offline.hidden = true;
    apply(JSON.parse(event.data));
  };
  events.onerror = async () => {
    events.close();
    const answer = await fetch("/flags", { redirect: "manual" }).catch(() => null);
    if (answer?.status === 401) return location.assign("/login");
    offline.hidden = false;
    setTimeout(listen, 1000);
  };
}

showLocalTimes();
listen();
