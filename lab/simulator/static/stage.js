// Draws the crowd on a canvas that can be panned and zoomed.

import { HALL } from "./crowd.js";

const COLOURS = ["card", "line", "muted", "accent", "waiting", "cleared", "true_match", "false_match", "missed"];
const MARKS = { true_match: "✓", false_match: "✕", missed: "?" };
const ZOOM = { least: 0.6, most: 8 };
const ARROWS = { ArrowLeft: [1, 0], ArrowRight: [-1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const FIGURE = { width: 24, height: 40 }; // the box that holds a person with a mark, standing at its foot
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Stage {
  #canvas;
  #crowd;
  #colours = {};
  #sprites = new Map();
  #size = { width: 1, height: 1 };
  #centre;
  #zoom;

  constructor(canvas, crowd) {
    [this.#canvas, this.#crowd] = [canvas, crowd];
    this.fit();
    this.#readColours();
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#readColours());
    new ResizeObserver(() => this.#resize()).observe(canvas);
    this.#listen();
  }

  fit() {
    this.#centre = { x: HALL.width / 2, y: HALL.height / 2 };
    this.#zoom = 1;
    this.#sprites.clear();
  }

  // The point `x`, `y` pixels from the middle stays where it is.
  zoomBy(factor, x = 0, y = 0) {
    this.#pan(-x, -y);
    this.#zoom = clamp(this.#zoom * factor, ZOOM.least, ZOOM.most);
    this.#pan(x, y);
    this.#sprites.clear();
  }

  draw() {
    const pen = this.#canvas.getContext("2d");
    const { width, height } = this.#canvas;
    const scale = this.#scale * devicePixelRatio;
    const [left, top] = [width / 2 - this.#centre.x * scale, height / 2 - this.#centre.y * scale];
    pen.resetTransform();
    pen.clearRect(0, 0, width, height);
    pen.setTransform(scale, 0, 0, scale, left, top);
    this.#drawHall(pen);
    // Copying small pictures to whole pixels is what keeps a thousand people smooth without a graphics card.
    pen.resetTransform();
    for (const marked of [false, true]) {
      for (const { x, y, group, outcome } of this.#crowd.people) {
        if (outcome in MARKS !== marked) continue;
        const sprite = this.#sprite(group, outcome, scale);
        pen.drawImage(sprite, Math.round(left + x * scale - sprite.width / 2), Math.round(top + y * scale - sprite.height));
      }
    }
  }

  // A phone shows the middle of the hall at a readable size, not all of it.
  get #scale() {
    return this.#zoom * Math.min(Math.max(this.#size.width / HALL.width, 0.55), this.#size.height / HALL.height);
  }

  #pan(x, y) {
    this.#centre = { x: this.#centre.x - x / this.#scale, y: this.#centre.y - y / this.#scale };
  }

  #drag(x, y) {
    this.#pan(x, y);
    this.#centre = { x: clamp(this.#centre.x, 0, HALL.width), y: clamp(this.#centre.y, 0, HALL.height) };
  }

  #listen() {
    const canvas = this.#canvas;
    let last;
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      last = event;
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!canvas.hasPointerCapture(event.pointerId) || event.pointerId !== last.pointerId) return;
      this.#drag(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    });
    const onWheel = (event) => {
      event.preventDefault();
      const { width, height } = this.#size;
      this.zoomBy(Math.exp(-clamp(event.deltaY, -150, 150) / 500), event.offsetX - width / 2, event.offsetY - height / 2);
    };
    canvas.addEventListener("wheel", onWheel, { passive: false });
    canvas.addEventListener("keydown", (event) => {
      if (!(event.key in ARROWS)) return;
      event.preventDefault();
      this.#drag(...ARROWS[event.key].map((step) => 40 * step));
    });
  }

  #resize() {
    this.#size = { width: this.#canvas.clientWidth, height: this.#canvas.clientHeight };
    this.#canvas.width = Math.round(this.#size.width * devicePixelRatio);
    this.#canvas.height = Math.round(this.#size.height * devicePixelRatio);
    this.#sprites.clear();
    this.draw();
  }

  // A canvas cannot read the style sheet's variables, but an element's computed colour can.
  #readColours() {
    for (const name of COLOURS) {
      this.#canvas.style.color = `var(--${name})`;
      this.#colours[name] = getComputedStyle(this.#canvas).color;
    }
    this.#sprites.clear();
  }

  #drawHall(pen) {
    const { card, line, muted, accent } = this.#colours;
    const room = (x, y, width, height) => {
      Object.assign(pen, { fillStyle: card, strokeStyle: line, lineWidth: 1 });
      pen.beginPath();
      pen.roundRect(x, y, width, height, 8);
      pen.fill();
      pen.stroke();
    };
    const label = (text, x, y) => {
      Object.assign(pen, { fillStyle: muted, font: "600 14px system-ui, sans-serif", textAlign: "center" });
      pen.fillText(text, x, y);
    };
    const review = this.#crowd.settings?.review ?? true;
    room(-12, HALL.top - 8, HALL.width + 24, HALL.bottom - HALL.top + 12);
    if (review) room(HALL.desk - 70, 28, 140, 62);
    room(HALL.stop - 75, 28, 150, 62);
    label(review ? "Human review" : "No review", HALL.desk, 21);
    label("Stopped", HALL.stop, 21);
    label("Checkpoint", HALL.gate, HALL.top - 22);
    for (const [group, text, y] of [["group_a", "Group A", 40], ["group_b", "Group B", 66]]) {
      label(text, 268, y);
      pen.save();
      pen.translate(222, y + 3);
      this.#drawPerson(pen, group, "waiting");
      pen.restore();
    }
    Object.assign(pen, { fillStyle: accent, globalAlpha: 0.14 });
    pen.fillRect(HALL.gate - 12, HALL.top - 8, 24, HALL.bottom - HALL.top + 12);
    pen.globalAlpha = 1;
    for (const y of [HALL.top - 13, HALL.bottom + 1]) pen.fillRect(HALL.gate - 15, y, 30, 7);
  }

  #sprite(group, outcome, scale) {
    const key = group + outcome;
    if (!this.#sprites.has(key)) {
      const sprite = document.createElement("canvas");
      [sprite.width, sprite.height] = [Math.ceil(FIGURE.width * scale), Math.ceil(FIGURE.height * scale)];
      const pen = sprite.getContext("2d");
      pen.setTransform(scale, 0, 0, scale, sprite.width / 2, sprite.height - scale);
      this.#drawPerson(pen, group, outcome);
      this.#sprites.set(key, sprite);
    }
    return this.#sprites.get(key);
  }

  // Standing at the origin. Group A is solid and group B is an outline, so colour is left to the outcome.
  #drawPerson(pen, group, outcome) {
    const colour = this.#colours[outcome];
    Object.assign(pen, { fillStyle: group === "group_a" ? colour : this.#colours.card, strokeStyle: colour, lineWidth: 1.4 });
    pen.beginPath();
    pen.roundRect(-4.5, -9, 9, 9, [4.5, 4.5, 1, 1]);
    pen.moveTo(2.8, -13.5);
    pen.arc(0, -13.5, 2.8, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    if (!(outcome in MARKS)) return;
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(0, -27, 7.5, 0, 2 * Math.PI);
    pen.fill();
    Object.assign(pen, { fillStyle: this.#colours.card, font: "700 11px system-ui, sans-serif", textAlign: "center" });
    pen.fillText(MARKS[outcome], 0, -23);
  }
}
