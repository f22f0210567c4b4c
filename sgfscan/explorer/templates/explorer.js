// The explorer's page. The address after "#" is its whole state: each action changes the address,
// and the page then draws what the server answers for it.
(() => {
  const one = (selector) => document.querySelector(selector);
  const every = (selector) => [...document.querySelectorAll(selector)];
  const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  const STEP_LENGTH = 3;
  const FILTERS = every("#filters [name]").map(({ name }) => name);
  const VIEWS = { board: showBoard, games: showGames, puzzles: showPuzzle };
  const board = new Board(one("#board"), onPoint);
  const viewer = one("#viewer");

  const state = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const query = (values) => String(new URLSearchParams(Object.entries(values).filter(([, v]) => v)));
  const percent = (share) => `${(100 * share).toFixed(1)}%`;
  const number = (count) => count.toLocaleString("en");
  const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

  // Games and Puzzles each keep their place, until something changes that their order depends on.
  function address(changes) {
    const now = state();
    const changed = Object.keys(changes).filter((name) => (changes[name] || "") !== (now[name] ?? ""));
    const startsAgain = (names) => changed.some((name) => [...FILTERS, ...names].includes(name));
    const page = startsAgain(["steps", "area", "fixed", "sort"]) ? "" : now.page;
    const at = startsAgain(["kind", "motif", "level", "missed"]) ? "" : now.at;
    return `#${query({ ...now, open: "", page, at, ...changes })}`;
  }

  function go(changes) {
    cancelMark();
    if (address(changes) !== `#${query(state())}`) history.pushState(null, "", address(changes));
    refresh();
  }

  const amend = (changes) => history.replaceState(history.state, "", `#${query({ ...state(), ...changes })}`);

  // Asking the server.

  let generation;

  async function ask(name, values) {
    const response = await fetch(`${name}?${query(values)}`).catch(() => {
      throw new Error("The explorer has stopped. Run sgfscan explore again, and open its new address.");
    });
    const answer = await response.json().catch(() => ({ error: `The request was refused (${response.status}).` }));
    if (!response.ok) throw Object.assign(new Error(answer.error), { answer, mayPass: response.status === 503 });
    if (answer.generation > generation) one("#changed").hidden = false;
    generation = answer.generation ?? generation;
    return answer;
  }

  function say(text, isWorking = false) {
    one("#status").replaceChildren(...(isWorking ? [html("progress")] : []), text);
  }

  async function withProgress(work, name) {
    let isDone = false;
    const timer = setInterval(async () => {
      const { isCompiling, searched } = await ask("progress", {}).catch(() => ({}));
      if (isDone) return;
      if (isCompiling) say("Compiling, which takes up to a minute the first time…", true);
      else if (name !== "puzzle") say(`Searching${searched ? `: ${counted(searched, "game")}` : ""}…`, true);
    }, 400);
    return work.finally(() => {
      isDone = true;
      clearInterval(timer);
    });
  }

  // One request is out at a time, and an answer is drawn only if the address is still its own.
  let isRefreshing = false;
  let shownAddress = null;

  const withoutGame = () => query({ ...state(), open: "" });

  async function refresh() {
    showControls();
    if (!isRefreshing && shownAddress === withoutGame()) return showGame();
    one("main").ariaBusy = true;
    one("#its-game").disabled = true;
    if (isRefreshing) return;
    isRefreshing = true;
    one("#changed").hidden = true;
    shownAddress = null;
    if (currentView() === "puzzles") say("Looking for a puzzle…", true);
    let asked;
    while (shownAddress !== withoutGame()) {
      asked = withoutGame();
      const name = { games: "games", puzzles: "puzzle" }[currentView()] ?? "board";
      try {
        const answer = await withProgress(ask(name, state()), name);
        if (asked !== withoutGame()) continue;
        say("");
        if (VIEWS[currentView()](answer) === false) continue;
        shownAddress = withoutGame();
        one("main").ariaBusy = false;
      } catch (error) {
        if (asked !== withoutGame()) continue;
        say(error.mayPass ? `Waiting for the scan to end. ${error.message}` : error.message, error.mayPass);
        // The board follows the clicks even while a filter is at fault.
        if (error.answer?.board) showBoard(error.answer);
        if (!error.mayPass) break;
        await pause(1000);
      }
    }
    isRefreshing = false;
    showGame();
  }

  const currentView = () => (Object.hasOwn(VIEWS, state().view) ? state().view : "board");

  function showControls() {
    const now = state();
    for (const link of every("[data-view]")) {
      const isCurrent = link.dataset.view === currentView();
      link.href = address({ view: link.dataset.view });
      link.ariaCurrent = isCurrent ? "page" : null;
      one(`#view-${link.dataset.view}`).hidden = !isCurrent;
    }
    for (const field of every(".page [name]")) {
      const value = now[field.name] ?? "";
      // What is typed and not yet applied stays, until the address says something new.
      if (field.type === "checkbox") field.checked = Boolean(value);
      else if (field.dataset.shown !== value) field.value = field.dataset.shown = value;
    }
    one("#undo").disabled = one("#clear").disabled = !now.steps;
    one("#whole").disabled = !now.area;
    const filterCount = FILTERS.filter((name) => now[name]).length;
    one("#show-filters").textContent = filterCount ? `Filters (${filterCount})` : "Filters";
  }

  function fill(table, rows) {
    one(table).hidden = !rows.length;
    const row = (cells) => html("tr", ...cells.map((cell) => html("td", cell ?? "")));
    one(`${table} tbody`).replaceChildren(...rows.map(row));
  }

  function showNotes(notes = []) {
    one(`#view-${currentView()} .notes`).replaceChildren(...notes.map((note) => html("li", note)));
  }

  function button(text, action) {
    return Object.assign(html("button", text), { type: "button", onclick: action });
  }

  // The board.

  // The first corner of an area that is being marked or dragged out.
  let firstCorner = null;
  let wasDragged = false;
  // The answer that the board shows.
  let shown = null;

  const lettersOf = (point) => board.cellOf(point).reverse().map((line) => LETTERS[line]).join("");
  const addStep = (step) => go({ steps: (state().steps ?? "") + step });
  const undo = () => go({ steps: state().steps?.slice(0, -STEP_LENGTH) });

  function showBoard(answer) {
    const { moves = [], periods = [] } = answer;
    const hadFocus = one("#moves").contains(document.activeElement);
    shown = answer;
    amend({ steps: answer.steps, area: answer.corners });
    showControls();
    board.show(answer.board);
    drawArea(answer.area);
    if (firstCorner !== null) drawAreaTo(firstCorner);
    one("#corner").ariaPressed = answer.isInCorner;
    one("#turn").textContent = `${answer.toMove} to play`;
    one("#headline").textContent = answer.headline ?? "";
    showNotes(answer.notes);
    fill("#moves", moves.map(({ letter, name, step, hits, share, won }) => (hits === undefined ? [name] : [
      step ? button(letter ? `${letter}: ${name}` : name, () => addStep(step)) : name,
      number(hits), percent(share), won,
    ])));
    for (const heading of every("#moves td:only-child")) heading.colSpan = 4;
    const greatest = Math.max(...periods.map(({ share }) => share));
    fill("#periods", periods.map(({ period, games, games_with_hits: found, share }) => {
      const bar = Object.assign(html("div"), { className: "bar" });
      bar.style.width = percent(share / greatest);
      return [period, number(games), number(found), percent(share), bar];
    }));
    if (hadFocus) (one("#moves button") ?? one("#undo")).focus({ preventScroll: true });
  }

  // `area` is its first and last row, and its first and last column.
  function drawArea(area) {
    const outline = ([rows, columns]) => {
      const [left, top] = board.placeOf([rows[0] - 0.5, columns[0] - 0.5]);
      const [right, bottom] = board.placeOf([rows[1] + 0.5, columns[1] + 0.5]);
      return `M${left} ${top}H${right}V${bottom}H${left}Z`;
    };
    const [inside, whole] = [area, board.frame.area].map(outline);
    const shapes = [{ class: "outside", d: whole + inside }, { class: "inside", d: inside }];
    board.layer.replaceChildren(...(inside === whole ? [] : shapes.map((shape) => svg("path", shape))));
  }

  function drawAreaTo(point) {
    const cells = [firstCorner, point].map((corner) => board.cellOf(corner));
    one("main").classList.add("marking");
    drawArea([0, 1].map((axis) => cells.map((cell) => cell[axis]).sort((a, b) => a - b)));
  }

  function cancelMark() {
    firstCorner = pressedAt = null;
    one("main").classList.remove("marking");
    if (shown) drawArea(shown.area);
  }

  function setTool(value) {
    one("#tool").value = value;
    one("#board").classList.toggle("choosing", value === "area");
    cancelMark();
  }

  const leaveAreaTool = () => setTool(one("#tool").value === "area" ? "P" : one("#tool").value);

  function finishArea(point) {
    const area = lettersOf(firstCorner) + lettersOf(point);
    leaveAreaTool();
    go({ area });
  }

  function onPoint(point, event) {
    if (event.type === "click" && (wasDragged || wasPressedInMargin)) return;
    const tool = one("#tool").value;
    if (tool !== "area") {
      // What the last answer says of a point holds only until the next click.
      const isCurrent = shown.steps === (state().steps ?? "");
      const lettered = isCurrent && tool === "P" && shown.letterSteps?.[lettersOf(point)];
      if (lettered) addStep(lettered);
      else if (!(isCurrent && shown.idle[tool].includes(point))) addStep(tool + lettersOf(point));
    } else if (firstCorner === null) {
      firstCorner = point;
      drawAreaTo(point);
    } else {
      finishArea(point);
    }
  }

  // A mouse can always drag out an area. A finger scrolls, unless the tool is the area's.
  let pressedAt = null;
  let wasPressedInMargin = false;
  one("#board").addEventListener("pointerdown", (event) => {
    if (!board.frame) return;
    const canDrag = event.pointerType === "mouse" || one("#tool").value === "area";
    pressedAt = canDrag ? board.pointNearest(event) : null;
    wasPressedInMargin = board.pointAt(event) === null;
    wasDragged = false;
  });
  addEventListener("pointermove", (event) => {
    if (pressedAt === null) return;
    const point = board.pointNearest(event);
    // A hand that slips along one line still means a click.
    wasDragged ||= board.cellOf(point).every((line, axis) => line !== board.cellOf(pressedAt)[axis]);
    if (!wasDragged) return;
    firstCorner = pressedAt;
    board.cursor = board.cellOf(point);
    drawAreaTo(point);
  });
  addEventListener("pointerup", () => {
    if (pressedAt !== null && wasDragged) finishArea(board.pointOf(board.cursor));
    pressedAt = null;
  });
  addEventListener("pointercancel", cancelMark);
  addEventListener("keydown", ({ key }) => key === "Escape" && leaveAreaTool());
  one("#board").addEventListener("keydown", ({ key }) => key === "Backspace" && undo());
  one("#tool").addEventListener("change", ({ target }) => setTool(target.value));
  one("#undo").onclick = undo;
  one("#pass").onclick = () => addStep("P--");
  one("#clear").onclick = () => go({ steps: "" });
  one("#whole").onclick = () => go({ area: "" });
  one("#corner").onclick = ({ target }) => target.ariaPressed !== "true" && go({ area: "corner" });

  // The games.

  function showGames({ games, count, searched, page, pages, notes }) {
    const sort = state().sort ?? "-date";
    one("#games-headline").textContent = `${number(count)} of ${counted(searched, "game")} match the board`;
    one("#page").textContent = `Page ${number(page + 1)} of ${number(pages)}`;
    Object.assign(one("#earlier"), { disabled: page === 0, onclick: () => go({ page: page - 1 }) });
    Object.assign(one("#later"), { disabled: page + 1 === pages, onclick: () => go({ page: page + 1 }) });
    Object.assign(one("#download"), { href: `games.sgf?${query(state())}`, hidden: !count });
    showNotes(notes);
    fill("#games", games.map(({ move, date, black, white, result, event }) => [
      Object.assign(button(move), { ariaLabel: `Open the game at move ${move}` }), ...[date, black, white, result, event].map((text) => html("bdi", text ?? "")),
    ]));
    every("#games tbody tr").forEach((row, index) => (row.onclick = () => showGame(games[index].id)));
    for (const heading of every("[data-sort]")) {
      const name = heading.dataset.sort;
      heading.parentNode.ariaSort = { [name]: "ascending", [`-${name}`]: "descending" }[sort] ?? null;
      heading.onclick = () => go({ sort: sort === name ? `-${name}` : name });
    }
  }

  // The viewer adds an entry to the history, whose address is then made to name the game.
  let openId = null;

  async function showGame(id = state().open) {
    if (!id || viewer.open) return;
    const asked = withoutGame();
    try {
      const answer = await withProgress(ask("game", { ...state(), open: id }), "game");
      if (asked !== withoutGame() || viewer.open) return;
      say("");
      openId = id;
      if (history.state !== "viewer") amend({ open: "" });
      openGame(answer.game, answer.board, answer.position);
      amend({ open: id });
    } catch (error) {
      say(error.message);
    }
  }

  const readingList = Object.assign(html("ul"), { id: "viewer-reading", ariaLive: "polite" });
  one("#viewer-captions").after(readingList);
  let wantedReading = null;

  async function showReading() {
    const say = (lines) => readingList.replaceChildren(...lines.map((line) => html("li", line)));
    const wanted = wantedReading;
    say(wanted.stone ? ["Reading…"] : []);
    // Stepping through the game asks only for the position at which it stops.
    await pause(120);
    if (!wanted.stone || wanted !== wantedReading) return;
    const slow = setTimeout(() => wanted === wantedReading && say(["Compiling the reader, the first time only…"]), 1500);
    const { lines } = await ask("reading", { ...state(), ...wanted, open: openId })
      .catch(({ message }) => ({ lines: [message] }));
    clearTimeout(slow);
    if (wanted === wantedReading) say(lines);
  }

  viewer.addEventListener("drawn", ({ detail }) => {
    wantedReading = detail;
    showReading();
  });

  // The puzzles.

  // False if the search has only come some way, and is to go on.
  function showPuzzle({ figure, id, at, searched, count, notes }) {
    if (at !== undefined) amend({ at });
    if (searched) {
      say(`Looking for a puzzle: ${number(searched)} of ${counted(count, "game")} searched…`, true);
      return false;
    }
    showNotes(notes);
    // The server has escaped all text from records.
    one("#puzzle").innerHTML = figure ?? "";
    if (figure) setUpPuzzle(one("#puzzle figure"));
    one("#next-puzzle").disabled = one("#its-game").disabled = !figure;
    one("#next-puzzle").onclick = () => go({ at: Number(state().at ?? 0) + 1 });
    one("#its-game").onclick = () => showGame(id);
  }

  // The filters, and the fields that are part of the state.

  one("#show-filters").onclick = ({ target }) => (target.ariaExpanded = target.ariaExpanded === "false");
  one("[name=player]").addEventListener("input", async ({ target }) => {
    const player = target.value;
    await pause(150);
    if (player !== target.value) return;
    const { names = [] } = await ask("players", { player }).catch(() => ({}));
    if (player === target.value) one("#names").replaceChildren(...names.map((name) => new Option("", name)));
  });
  one("#filters").addEventListener("submit", (event) => {
    event.preventDefault();
    go(Object.fromEntries(new FormData(event.target)));
  });
  for (const field of every("main [name]")) {
    const value = () => (field.type === "checkbox" ? field.checked && "1" : field.value);
    field.addEventListener("change", () => go({ [field.name]: value() }));
  }
  addEventListener("popstate", () => {
    cancelMark();
    refresh();
  });
  refresh();
})();
