// Draws what viewer.py worked out. It knows no rules, and never parses text as markup.
"use strict";
(() => {
  const part = (name) => document.getElementById(`viewer-${name}`);
  const viewer = document.getElementById("viewer");
  const { games, style, start } = JSON.parse(part("data").textContent);
  const BLACK = 1;
  const SIDES = { 1: "Black", 2: "White" };
  const STEPS = {
    Home: -Infinity, PageUp: -10, ArrowLeft: -1, ArrowRight: 1, PageDown: 10, End: Infinity,
  };

  let game, position, stoneLayer;
  // The point that was clicked, or null. Its group stays selected from move to move.
  let selected = null;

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

  const rowOf = (point) => Math.floor(point / game.letters.length);
  const columnOf = (point) => point % game.letters.length;
  const nameOf = (point) => game.letters[columnOf(point)] + (game.height - rowOf(point));
  const namesOf = (points) => points.map(nameOf).join(" ");
  const counted = (count, one, many) => `${count} ${count === 1 ? one : many}`;

  function place(point, element) {
    const [x, y] = [columnOf(point), rowOf(point)].map((line) => style.margin + line * style.pitch);
    const transform = `translate(${x} ${y})`;
    stoneLayer.append(svg("g", { transform, "data-point": nameOf(point) }, element));
  }

  function stoneShape(color) {
    return svg("circle", {
      class: `stone ${SIDES[color].toLowerCase()}`, r: style.radius,
      fill: style.fills[color], stroke: style.fills[BLACK], "stroke-width": 0.8,
    });
  }

  function markShape(name, isOnBlack = false, surrounds = false) {
    const [d, stroke, fill] = style.marks[name][isOnBlack ? "onBlack" : "shape"];
    const size = surrounds
      ? { transform: "scale(1.5)", "stroke-width": 0.9 }
      : { "stroke-width": 2 };
    return svg("path", { class: `mark ${name}`, d, stroke, fill, ...size });
  }

  function ringShape(r) {
    return svg("circle", { class: "ring", r, fill: "none", stroke: style.ring, "stroke-width": 3 });
  }

  function countShape(count, color) {
    const size = count > 99 ? 9 : count > 9 || count === 1 ? 11 : 14;
    const fill = color === BLACK ? "white" : "black";
    const font = { "font-size": size, "font-weight": "bold", "text-anchor": "middle" };
    return svg("text", { class: "count", y: size * 0.35, fill, ...font }, String(count));
  }

  function groupsNow() {
    return game.groups
      .filter(([first, last]) => first <= position && position <= last)
      .map(([, , color, stones, liberties]) => ({ color, stones, liberties }));
  }

  // Each mark with its point, and the sentences that say the same.
  function notesNow(groups) {
    if (!game.hasLiberties) return game.notes[position];
    const marks = [];
    const mark = (points, name) => marks.push(...points.map((point) => [point, name]));
    const captions = [];
    for (const { color, stones, liberties } of groups.filter((g) => g.liberties.length < 2)) {
      mark(stones, liberties.length ? "ATARI" : "NO_LIBERTIES");
      const state = liberties.length ? `in atari, last liberty ${namesOf(liberties)}` : "no liberties";
      captions.push(`${SIDES[color]} ${namesOf(stones)}: ${state}`);
    }
    const group = groups.find(({ stones }) => stones.includes(selected));
    if (!group) return { marks, captions: [...captions, "Click a stone to see its group and liberties."] };
    mark(group.stones, "GROUP");
    mark(group.liberties, "LIBERTY");
    const stones = counted(group.stones.length, "stone", "stones");
    const liberties = counted(group.liberties.length, "liberty", "liberties");
    const where = group.liberties.length ? ` (${namesOf(group.liberties)})` : "";
    captions.unshift(`${SIDES[group.color]} ${nameOf(selected)}: ${stones}, ${liberties}${where}`);
    return { marks, captions };
  }

  function drawBoard(groups, marks, lastMove) {
    const showsCounts = game.hasLiberties && part("counts").checked;
    const colors = new Map();
    stoneLayer.replaceChildren();
    for (const { color, stones } of groups) {
      for (const point of stones) {
        colors.set(point, color);
        const stone = stoneShape(color);
        stone.dataset.index = point;
        place(point, stone);
      }
    }
    const marked = new Set();
    for (const [point, name] of marks) {
      const surrounds = marked.has(point) || (showsCounts && colors.has(point));
      place(point, markShape(name, colors.get(point) === BLACK, surrounds));
      marked.add(point);
    }
    if (lastMove !== undefined) place(lastMove, ringShape(style.radius));
    if (colors.get(lastMove) === BLACK) {
      const lining = { r: style.lining, fill: "none", stroke: "white", "stroke-width": 1.2 };
      place(lastMove, svg("circle", { class: "lining", ...lining }));
    }
    for (const { color, stones, liberties } of showsCounts ? groups : []) {
      for (const point of stones) place(point, countShape(liberties.length, color));
    }
  }

  function drawLegend(marks, lastMove) {
    const entry = (shape, text) => html("li", svg("svg", { viewBox: "-9 -9 18 18" }, shape), text);
    part("legend").replaceChildren(
      ...(lastMove === undefined ? [] : [entry(ringShape(6), "last move")]),
      ...[...new Set(marks.map(([, name]) => name))].map((name) => entry(markShape(name), style.marks[name].meaning)),
    );
  }

  function describe([number, color, point]) {
    const action = !color
      ? position ? "setup" : "the start"
      : `${SIDES[color]} ${point === undefined ? "passes" : nameOf(point)}`;
    return `Move ${number} of ${game.moves.at(-1)[0]}: ${action}`;
  }

  function draw() {
    const move = game.moves[position];
    const groups = groupsNow();
    const { marks, captions } = notesNow(groups);
    drawBoard(groups, marks, move[2]);
    drawLegend(marks, move[2]);
    part("captions").replaceChildren(...captions.map((caption) => html("li", caption)));
    part("status").textContent = describe(move);
    part("slider").value = position;
    part("slider").setAttribute("aria-valuetext", describe(move));
    for (const button of viewer.querySelectorAll("[data-key]")) {
      const end = STEPS[button.dataset.key] < 0 ? 0 : game.moves.length - 1;
      button.setAttribute("aria-disabled", position === end);
    }
    part("events").querySelectorAll("button").forEach((button, index) => {
      const { first, last } = game.events[index];
      button.setAttribute("aria-current", first <= position && position <= last);
    });
  }

  function goTo(wanted) {
    position = Math.max(0, Math.min(wanted, game.moves.length - 1));
    draw();
  }

  function eventEntry({ first, last, text }) {
    const [from, to] = [game.moves[first][0], game.moves[last][0]];
    const button = html("button", `${from === to ? from : `${from}–${to}`}: ${text}`);
    button.type = "button";
    button.addEventListener("click", () => goTo(first));
    return html("li", button);
  }

  function open(number, wanted, stone = null) {
    game = games[number];
    selected = stone;
    part("title").textContent = game.title;
    const details = game.details.flatMap((text) => [" · ", html("bdi", text)]);
    part("details").replaceChildren(...details.slice(1));
    const board = part(game.board).content.firstElementChild.cloneNode(true);
    board.setAttribute("aria-label", board.querySelector("title").textContent);
    board.querySelector("title").remove();
    stoneLayer = board.appendChild(svg("g", {}));
    part("board").replaceChildren(board);
    part("slider").max = game.moves.length - 1;
    part("counts-label").hidden = !game.hasLiberties;
    const events = game.events.map(eventEntry);
    part("events").replaceChildren(...(events.length ? events : [html("li", "None in this game.")]));
    goTo(wanted);
  }

  for (const button of viewer.querySelectorAll("[data-key]")) {
    button.addEventListener("click", () => goTo(position + STEPS[button.dataset.key]));
  }
  part("slider").addEventListener("input", () => goTo(Number(part("slider").value)));
  part("counts").addEventListener("change", draw);
  part("board").addEventListener("click", ({ target }) => {
    const point = "index" in target.dataset ? Number(target.dataset.index) : null;
    selected = point === selected ? null : point;
    draw();
  });
  document.addEventListener("keydown", (event) => {
    if (!(start || viewer.open) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (Object.hasOwn(STEPS, event.key)) {
      event.preventDefault();
      goTo(position + STEPS[event.key]);
    } else if (event.key.toLowerCase() === "l") {
      part("counts").click();
    }
  });

  if (start) {
    open(start.game, start.position, start.selected);
    return;
  }
  for (const opener of document.querySelectorAll(".opens-viewer")) {
    opener.addEventListener("click", () => {
      open(Number(opener.dataset.game), Number(opener.dataset.position));
      viewer.showModal();
      // An entry of its own in the history lets Back close the viewer, and stay on the page.
      history.pushState("viewer", "");
    });
  }
  addEventListener("popstate", () => history.state !== "viewer" && viewer.close());
  viewer.addEventListener("close", () => !viewer.open && history.state === "viewer" && history.back());
  part("close").addEventListener("click", () => viewer.close());
  // The layout fills the dialog, so only a click on the backdrop has the dialog as its target.
  viewer.addEventListener("click", ({ target }) => target === viewer && viewer.close());
  // A sheet has this switch.
  document.getElementById("all-answers")?.addEventListener("change", ({ target }) => {
    for (const answer of document.querySelectorAll("details")) answer.open = target.checked;
  });
})();
