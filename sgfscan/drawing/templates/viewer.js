// Steps through a game that viewer.py worked out. `openGame` shows one.
const openGame = (() => {
  const part = (name) => document.getElementById(`viewer-${name}`);
  const viewer = document.getElementById("viewer");
  const board = new Board(part("board"), select, "selects a stone");
  const leadChart = new LeadChart(part("lead"), goTo);
  const { games, boards, start } = DATA;
  const STEPS = {
    Home: -Infinity, PageUp: -10, ArrowLeft: -1, ArrowRight: 1, PageDown: 10, End: Infinity,
  };
  // Smaller losses are mostly the engine's noise.
  const LEAST_LOSS = 1;

  let game, position;
  // The point that was clicked, or null. Its group stays selected from move to move.
  let selected = null;

  const nameOf = (point) => board.nameOf(point);
  const namesOf = (points) => points.map(nameOf).join(" ");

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
    const stones = counted(group.stones.length, "stone");
    const liberties = counted(group.liberties.length, "liberty", "liberties");
    const where = group.liberties.length ? ` (${namesOf(group.liberties)})` : "";
    captions.unshift(`${SIDES[group.color]} ${nameOf(selected)}: ${stones}, ${liberties}${where}`);
    return { marks, captions };
  }

  function drawBoard(groups, marks, lastMove) {
    const byPoint = (value) => new Map(groups.flatMap((g) => g.stones.map((at) => [at, value(g)])));
    const showsCounts = game.hasLiberties && part("counts").checked;
    const counts = showsCounts ? byPoint(({ liberties }) => liberties.length) : undefined;
    board.draw(byPoint(({ color }) => color), marks, lastMove, counts);
  }

  function drawLegend(marks, lastMove) {
    const entry = (shape, text) => html("li", svg("svg", { viewBox: "-9 -9 18 18" }, shape), text);
    part("legend").replaceChildren(
      ...(lastMove === undefined ? [] : [entry(ringShape(6), "last move")]),
      ...[...new Set(marks.map(([, name]) => name))].map((name) => entry(markShape(name), STYLE.marks[name].meaning)),
    );
  }

  function describe([number, color, point]) {
    const action = !color
      ? position ? "setup" : "the start"
      : `${SIDES[color]} ${point === undefined ? "passes" : nameOf(point)}`;
    return `Move ${number} of ${game.moves.at(-1)[0]}: ${action}`;
  }

  function opinion() {
    const found = game.evaluations.find((each) => each.position === position);
    if (!found) return "KataGo has not evaluated this position.";
    const { lead, lost, best } = found;
    const score = lead ? `${lead > 0 ? "B" : "W"}+${Math.abs(lead).toFixed(1)}` : "even";
    const before = game.evaluations.find((each) => each.position === position - 1);
    const sentences = [`KataGo: ${score}.`];
    if (lost !== null && lost >= LEAST_LOSS) {
      const other = before.best === null ? "a pass" : nameOf(before.best);
      const isItsChoice = before.best === (game.moves[position][2] ?? null);
      sentences.push(`This move lost ${lost.toFixed(1)} points${isItsChoice ? "" : ` against ${other}`}.`);
    }
    sentences.push(`Next it would ${best === null ? "pass" : `play ${nameOf(best)}`}.`);
    return sentences.join(" ");
  }

  function draw() {
    const move = game.moves[position];
    const groups = groupsNow();
    const { marks, captions } = notesNow(groups);
    drawBoard(groups, marks, move[2]);
    drawLegend(marks, move[2]);
    part("captions").replaceChildren(...captions.map((caption) => html("li", caption)));
    part("status").textContent = describe(move);
    part("opinion").textContent = opinion();
    leadChart.mark(position);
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
    const hasStone = groups.some(({ stones }) => stones.includes(selected));
    const detail = { position, stone: hasStone ? nameOf(selected) : null };
    viewer.dispatchEvent(new CustomEvent("drawn", { detail }));
  }

  function select(point) {
    const hasStone = groupsNow().some(({ stones }) => stones.includes(point));
    selected = hasStone && point !== selected ? point : null;
    draw();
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

  function open(data, frame, wanted, stone = null) {
    game = data;
    selected = stone;
    part("title").textContent = game.title;
    const details = game.details.flatMap((text) => [" · ", html("bdi", text)]);
    part("details").replaceChildren(...details.slice(1));
    board.show(frame);
    part("slider").max = game.moves.length - 1;
    leadChart.show(game.evaluations, game.moves.length - 1);
    part("opinion").hidden = !game.evaluations.length;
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
  // Only Tab gives the board the focus, so that after a click the arrow keys still step.
  part("board").addEventListener("mousedown", (event) => event.preventDefault());
  document.addEventListener("keydown", (event) => {
    if (!(start || viewer.open) || event.altKey || event.ctrlKey || event.metaKey) return;
    if (Object.hasOwn(STEPS, event.key) && !event.defaultPrevented) {
      event.preventDefault();
      goTo(position + STEPS[event.key]);
    } else if (event.key.toLowerCase() === "l") {
      part("counts").click();
    }
  });

  if (start) {
    const first = games[start.game];
    open(first, boards[first.board], start.position, start.selected);
    return open;
  }

  function openDialog(data, frame, wanted) {
    open(data, frame, wanted);
    viewer.showModal();
    // An entry of its own in the history lets Back close the viewer, and stay on the page.
    if (history.state !== "viewer") history.pushState("viewer", "");
  }

  for (const opener of document.querySelectorAll(".opens-viewer")) {
    const data = games[opener.dataset.game];
    const wanted = Number(opener.dataset.position);
    opener.addEventListener("click", () => openDialog(data, boards[data.board], wanted));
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
  return openDialog;
})();
