// The geometry that is being edited. Every shape has a `kind` and `points` in the frame's pixels.

export const waysOf = ({ points: [[x1, y1], [x2, y2]] }) =>
  Math.abs(y2 - y1) >= Math.abs(x2 - x1) ? ["right", "left"] : ["down", "up"];

/** A direction that has not been given a name follows the line as it is turned. */
export const directionsOf = (line) => waysOf(line).map((way, index) => line.directions[index].trim() || way);

export class Draft {
  constructor({ lines, zones, ground }) {
    this.shapes = [
      ...lines.map(({ name, ends, directions }) => {
        const line = { kind: "line", name, points: [ends.slice(0, 2), ends.slice(2)] };
        return { ...line, directions: directions.map((given, index) => (given === waysOf(line)[index] ? "" : given)) };
      }),
      ...zones.map(({ name, corners }) => ({ kind: "zone", name, points: corners.map((corner) => [...corner]) })),
      ...ground.map((point) => ({ kind: "ground", points: [point.slice(0, 2)], metres: point.slice(2) })),
    ];
    this.selected = null;
    this.saved = JSON.stringify(this.geometry());
  }

  get isChanged() {
    return JSON.stringify(this.geometry()) !== this.saved;
  }

  /** Whether there are no ground points, or enough, each with its place. */
  get hasWholeGround() {
    const points = this.of("ground");
    return !points.length || (points.length >= 4 && points.every(({ metres }) => metres.every(Number.isFinite)));
  }

  of(kind) {
    return this.shapes.filter((shape) => shape.kind === kind);
  }

  add(kind, points) {
    let count = 1;
    while (this.shapes.some(({ name }) => name === `${kind}-${count}`)) count++;
    const name = `${kind}-${count}`;
    const rest = { line: { name, directions: ["", ""] }, zone: { name }, ground: { metres: [NaN, NaN] } }[kind];
    this.shapes.push((this.selected = { kind, points, ...rest }));
  }

  remove(shape) {
    this.shapes = this.shapes.filter((each) => each !== shape);
    if (this.selected === shape) this.selected = null;
  }

  /** As the API takes it. */
  geometry() {
    return {
      lines: this.of("line").map((line) => ({ name: line.name, ends: line.points.flat(), directions: directionsOf(line) })),
      zones: this.of("zone").map(({ name, points }) => ({ name, corners: points })),
      ground: this.of("ground").map(({ points, metres }) => [...points[0], ...metres]),
    };
  }
}
