// Looking closely: choose which pictures stand large, and zoom both together.

const comparison = document.querySelector(".comparison");
const zoomButton = document.getElementById("zoom");

function toggleZoom() {
  const zoomed = comparison.classList.toggle("zoomed");
  zoomButton?.setAttribute("aria-pressed", zoomed);
}

function aim(event) {
  const frame = event.target.closest(".large")?.getBoundingClientRect();
  if (!frame) return;
  const [x, y] = [(event.clientX - frame.left) / frame.width, (event.clientY - frame.top) / frame.height];
  comparison.style.setProperty("--aim", `${100 * x}% ${100 * y}%`);
}

comparison.addEventListener("pointermove", aim);
comparison.addEventListener("click", (event) => {
  const thumbnail = event.target.closest(".faces button");
  if (thumbnail) {
    const faces = thumbnail.parentElement;
    faces.querySelector(".large img").src = thumbnail.querySelector("img").src;
    for (const each of faces.querySelectorAll("button")) each.ariaPressed = each === thumbnail;
  } else if (event.target.closest(".large")) {
    aim(event);
    toggleZoom();
  }
});
zoomButton?.addEventListener("click", toggleZoom);
