// Draws the distributions of scores, with a threshold line that can be dragged.

const MARGIN = { side: 26, top: 26, bottom: 22 };
const DECADES = 5; // shown when the tails are magnified

function element(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export class Curves {
  #svg;
  #view;
  #settings;

  constructor(svg, onThreshold) {
    this.#svg = svg;
    const follow = (event) => this.#view && onThreshold(this.#scoreAt(event.clientX));
    svg.addEventListener("pointerdown", (event) => {
      svg.setPointerCapture(event.pointerId);
      if (event.pointerType === "mouse") follow(event); // a finger may only be scrolling past
    });
    svg.addEventListener("pointermove", (event) => svg.hasPointerCapture(event.pointerId) && follow(event));
    new ResizeObserver(() => this.#view && this.#draw()).observe(svg);
  }

  show(view, settings) {
    [this.#view, this.#settings] = [view, settings];
    this.#draw();
  }

  #scoreAt(clientX) {
    const { left, width } = this.#svg.getBoundingClientRect();
    const along = Math.min(Math.max((clientX - left - MARGIN.side) / (width - 2 * MARGIN.side), 0), 1);
    const { edges } = this.#view;
    return edges[0] + along * (edges.at(-1) - edges[0]);
  }

  #draw() {
    const { edges, curves, measured } = this.#view;
    const { threshold, log } = this.#settings;
    const { width, height } = this.#svg.getBoundingClientRect();
    const [low, high, floor] = [edges[0], edges.at(-1), height - MARGIN.bottom];
    const peak = Math.max(...Object.values(curves).flat(), ...Object.values(measured?.curves ?? {}).flat(), 1e-9);
    const rise = (density) => (log ? Math.max(1 + Math.log10(density / peak) / DECADES, 0) : density / peak);
    const x = (score) => MARGIN.side + ((score - low) / (high - low)) * (width - 2 * MARGIN.side);
    const y = (density) => floor - rise(density) * (floor - MARGIN.top - 4);
    const smooth = (values) => values.map((value, n) => `${x((edges[n] + edges[n + 1]) / 2)},${y(value)}`).join(" ");
    const stepped = (values) => values.map((value, n) => `${x(edges[n])},${y(value)} ${x(edges[n + 1])},${y(value)}`).join(" ");

    const parts = [element("clipPath", { id: "flagged" }, element("rect", { x: x(threshold), width, height }))];
    parts.push(element("line", { class: "grid", x1: x(low), x2: x(high), y1: floor, y2: floor }));
    const tenths = Math.ceil((10 * (high - low) * 44) / width);
    for (let tick = Math.ceil((10 * low) / tenths) * tenths; tick <= 10 * high + 1e-6; tick += tenths) {
      const at = x(tick / 10);
      parts.push(element("line", { class: "grid", x1: at, x2: at, y1: MARGIN.top, y2: floor }));
      parts.push(element("text", { x: at, y: height - 5 }, (tick / 10).toFixed(1)));
    }
    for (const [name, values] of Object.entries(curves).reverse()) {
      const points = (measured ? stepped : smooth)(values);
      const closed = `${x(low)},${floor} ${points} ${x(high)},${floor}`;
      parts.push(element("polygon", { class: `area ${name}`, points: closed, "clip-path": "url(#flagged)" }));
      parts.push(element("polyline", { class: `curve ${name}`, points }));
      if (measured) parts.push(element("polyline", { class: `curve fit ${name}`, points: smooth(measured.curves[name]) }));
    }
    this.#svg.replaceChildren(
      ...parts,
      element(
        "g",
        { class: "threshold", transform: `translate(${x(threshold)})` },
        element("line", { y1: 20, y2: floor }),
        element("rect", { x: -24, y: 2, width: 48, height: 18, rx: 9 }),
        element("text", { y: 15.5 }, threshold.toFixed(3)),
      ),
    );
  }
}
