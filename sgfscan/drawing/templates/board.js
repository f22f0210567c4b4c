// Stones and marks on a board that svg.py drew. No script here knows a rule of the game, and none
// parses text from a record as markup. A point is one number, row x width + column.
"use strict";
const DATA = JSON.parse(document.getElementById("viewer-data").textContent);
const STYLE = DATA.style;
const BLACK = 1;
const SIDES = { 1: "Black", 2: "White" };
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

function html(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

function markShape(name, isOnBlack = false, surrounds = false) {
  const [d, stroke, fill] = STYLE.marks[name][isOnBlack ? "onBlack" : "shape"];
  const size = surrounds ? { transform: "scale(1.5)", "stroke-width": 0.9 } : { "stroke-width": 2 };
  return svg("path", { class: `mark ${name}`, d, stroke, fill, ...size });
}

function ringShape(r) {
  return svg("circle", { class: "ring", r, fill: "none", stroke: STYLE.ring, "stroke-width": 3 });
}

class Board {
  // `element` holds the picture. `onPoint` is told of each point that is clicked or entered.
  constructor(element, onPoint, verb = "plays") {
    this.element = element;
    this.cursor = null;
    element.tabIndex = 0;
    element.classList.add("playable");
    element.setAttribute("role", "application");
    element.setAttribute("aria-label", `The board. Arrow keys move, and Enter ${verb}.`);
    element.addEventListener("click", (event) => {
      const point = this.pointAt(event);
      if (point === null) return;
      this.cursor = this.cellOf(point);
      this.drawCursor();
      onPoint(point, event);
    });
    element.addEventListener("keydown", (event) => {
      if (event.altKey || event.ctrlKey || event.metaKey) return;
      if (Object.hasOwn(ARROWS, event.key)) {
        this.cursor = this.cursor.map((line, axis) => line + ARROWS[event.key][axis]);
        this.drawCursor();
        this.said.textContent = this.nameOf(this.pointOf(this.cursor));
      } else if (event.key === "Enter" || event.key === " ") {
        onPoint(this.pointOf(this.cursor), event);
      } else {
        return;
      }
      event.preventDefault();
    });
  }

  // `frame` is what `board_data` in viewer.py gives.
  show(frame) {
    this.frame = frame;
    const parsed = new DOMParser().parseFromString(frame.picture, "image/svg+xml");
    this.picture = document.importNode(parsed.documentElement, true);
    this.picture.setAttribute("aria-label", this.picture.querySelector("title").textContent);
    this.picture.querySelector("title").remove();
    this.layer = this.picture.appendChild(svg("g", {}));
    const side = STYLE.pitch;
    const square = { class: "cursor", x: -side / 2, y: -side / 2, width: side, height: side };
    this.cursorShape = this.picture.appendChild(svg("rect", square));
    this.said = Object.assign(html("span"), { className: "unseen", ariaLive: "polite" });
    this.element.replaceChildren(this.picture, this.said);
    this.cursor ??= frame.area.map(([first, last]) => (first + last) >> 1);
    this.drawCursor();
  }

  cellOf(point) {
    return [Math.floor(point / this.frame.letters.length), point % this.frame.letters.length];
  }

  pointOf([row, column]) {
    return row * this.frame.letters.length + column;
  }

  nameOf(point) {
    const [row, column] = this.cellOf(point);
    return this.frame.letters[column] + (this.frame.height - row);
  }

  holds(cell) {
    return this.frame.area.every(([first, last], axis) => first <= cell[axis] && cell[axis] <= last);
  }

  // The x and y of a row and column in the picture.
  placeOf(cell) {
    const offset = (line, axis) => STYLE.margin + (line - this.frame.area[axis][0]) * STYLE.pitch;
    return cell.map(offset).reverse();
  }

  // The row and column under the pointer, which may be off the board.
  cellAt({ clientX, clientY }) {
    const toPicture = this.picture.getScreenCTM().inverse();
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(toPicture);
    const line = (at, axis) => Math.round((at - STYLE.margin) / STYLE.pitch) + this.frame.area[axis][0];
    return [y, x].map(line);
  }

  clamped(cell) {
    return this.frame.area.map(([first, last], axis) => Math.max(first, Math.min(cell[axis], last)));
  }

  pointAt(event) {
    return this.frame && this.holds(this.cellAt(event)) ? this.pointOf(this.cellAt(event)) : null;
  }

  pointNearest(event) {
    return this.pointOf(this.clamped(this.cellAt(event)));
  }

  drawCursor() {
    this.cursor = this.clamped(this.cursor);
    this.cursorShape.setAttribute("transform", `translate(${this.placeOf(this.cursor)})`);
  }

  place(point, element) {
    if (!this.holds(this.cellOf(point))) return;
    const transform = `translate(${this.placeOf(this.cellOf(point)).join(" ")})`;
    this.layer.append(svg("g", { transform, "data-point": this.nameOf(point) }, element));
  }

  // `colors` and `counts` are maps by point, and each mark is a point and a name.
  draw(colors, marks, lastMove, counts = new Map()) {
    this.layer.replaceChildren();
    for (const [point, color] of colors) {
      this.place(point, svg("circle", {
        class: `stone ${SIDES[color].toLowerCase()}`, r: STYLE.radius,
        fill: STYLE.fills[color], stroke: STYLE.fills[BLACK], "stroke-width": 0.8,
      }));
    }
    const marked = new Set(counts.keys());
    for (const [point, name] of marks) {
      this.place(point, markShape(name, colors.get(point) === BLACK, marked.has(point)));
      marked.add(point);
    }
    if (lastMove !== undefined) this.place(lastMove, ringShape(STYLE.radius));
    if (colors.get(lastMove) === BLACK) {
      const lining = { r: STYLE.lining, fill: "none", stroke: "white", "stroke-width": 1.2 };
      this.place(lastMove, svg("circle", { class: "lining", ...lining }));
    }
    for (const [point, count] of counts) {
      const size = count > 99 ? 9 : count > 9 || count === 1 ? 11 : 14;
      const fill = colors.get(point) === BLACK ? "white" : "black";
      const font = { "font-size": size, "font-weight": "bold", "text-anchor": "middle" };
      this.place(point, svg("text", { class: "count", y: size * 0.35, fill, ...font }, String(count)));
    }
  }
}
