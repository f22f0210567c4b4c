// Lets a puzzle be solved by clicking. puzzle.py worked out what follows every move.
function setUpPuzzle(figure) {
  const PAUSE = 450;
  const puzzle = JSON.parse(figure.dataset.puzzle);
  const verdict = figure.querySelector(".verdict");
  const board = new Board(figure.querySelector(".live"), play);
  // `choices` is null while the sheet plays its own moves, and once the puzzle is over.
  let colors, choices, timer;

  function draw(lastMove) {
    const marks = puzzle.marked.filter((point) => colors.has(point)).map((point) => [point, "GROUP"]);
    board.draw(colors, marks, lastMove);
  }

  function say(state, text) {
    figure.dataset.state = state;
    verdict.textContent = text;
  }

  function start() {
    clearTimeout(timer);
    colors = new Map(puzzle.stones);
    choices = puzzle.choices;
    draw(puzzle.lastMove ?? undefined);
    say("open", "Click a point to play.");
  }

  function play(point) {
    const branch = choices?.[point];
    if (!branch) return;
    if (branch.result === "illegal") return say("open", puzzle.texts.illegal);
    choices = null;
    playOut(branch, 0);
  }

  // Each step is a move and the stones that it lifts, or empty for a move elsewhere. The sides take turns.
  function playOut(branch, index) {
    const [point, ...lifted] = branch.steps[index];
    const color = index % 2 ? 3 - puzzle.color : puzzle.color;
    if (point !== undefined) colors.set(point, color);
    say("busy", point === undefined ? `${SIDES[color]} plays elsewhere.` : "…");
    for (const stone of lifted) colors.delete(stone);
    draw(point);
    if (index + 1 < branch.steps.length) {
      timer = setTimeout(playOut, point === undefined ? 3 * PAUSE : PAUSE, branch, index + 1);
    } else if (branch.then) {
      choices = branch.then;
      say("open", `Good. ${SIDES[3 - puzzle.color]} answers at ${board.nameOf(point)}; go on.`);
    } else {
      say(branch.result === "win" ? "solved" : "failed", puzzle.texts[branch.result]);
    }
  }

  figure.classList.add("is-live");
  figure.querySelector(".again").addEventListener("click", start);
  board.show(puzzle.board);
  start();
}

document.querySelectorAll("[data-puzzle]").forEach(setUpPuzzle);
