// People walking through a checkpoint. Their fates are dice rolled against the server's chances.

export const HALL = { width: 1000, height: 300, gate: 380, desk: 640, stop: 880, sideLane: 66, top: 118, bottom: 284 };
const SPEED = 105;
const SIDESTEP = 2.4; // how briskly someone changes lane
const HELD_S = 2.5;

const between = (low, high) => low + Math.random() * (high - low);
const noCounts = () => ({ scanned: 0, flagged: 0, cleared: 0, true_match: 0, false_match: 0, missed: 0 });

export class Crowd {
  people = [];
  tally = noCounts();
  settings = null;
  #view = null;
  #odds = "";
  #due = 0;

  follow(view, settings) {
    // A tally over different odds would mean nothing. Review and flow leave the odds of a flag as they are.
    const odds = JSON.stringify([view.chances, settings.prevalence, settings.group_b_share]);
    if (odds !== this.#odds) this.tally = noCounts();
    const first = !this.#view;
    [this.#view, this.settings, this.#odds] = [view, settings, odds];
    if (first) this.#fillTheApproach();
  }

  advance(seconds) {
    if (!this.#view) return;
    for (const person of this.people) this.#walk(person, seconds);
    this.people = this.people.filter((person) => person.x < HALL.width && person.held < HELD_S);
    for (this.#due += seconds * this.settings.flow; this.#due >= 1; this.#due--) this.#enter(between(0, SPEED * seconds));
  }

  #fillTheApproach() {
    for (let left = (this.settings.flow * HALL.gate) / SPEED; left > 0; left--) this.#enter(between(0, HALL.gate));
  }

  #enter(x) {
    const lane = between(HALL.top + 14, HALL.bottom - 10);
    const group = Math.random() < this.settings.group_b_share ? "group_b" : "group_a";
    const speed = SPEED * between(0.85, 1.15);
    this.people.push({ x, y: lane, lane, speed, group, outcome: "waiting", route: "onward", held: 0 });
  }

  #walk(person, seconds) {
    if (person.route === "stopped" && person.x >= person.stopAt) person.held += seconds;
    else person.x += person.speed * seconds;
    if (person.outcome === "waiting" && person.x >= HALL.gate) this.#scan(person);
    if (person.route === "review" && person.x >= HALL.desk) {
      const released = person.outcome === "false_match" && Math.random() < this.#view.caught;
      person.route = released ? "onward" : "stopped";
    }
    const lane = person.route === "onward" ? person.lane : person.sideLane;
    person.y += (lane - person.y) * (1 - Math.exp(-SIDESTEP * seconds));
  }

  #scan(person) {
    const listed = Math.random() < this.settings.prevalence;
    const flagged = Math.random() < this.#view.chances[listed ? "listed" : person.group];
    if (flagged) {
      person.outcome = listed ? "true_match" : "false_match";
      person.route = "review";
      person.sideLane = HALL.sideLane + between(0, 20);
      person.stopAt = HALL.stop + between(-55, 55);
      this.tally.flagged++;
    } else {
      person.outcome = listed ? "missed" : "cleared";
    }
    this.tally.scanned++;
    this.tally[person.outcome]++;
  }
}
