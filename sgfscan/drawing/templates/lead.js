// The chart of Black's lead under the viewer's slider. `goTo` takes the position that is clicked.
class LeadChart {
  static HEIGHT = 72;
  static LEAST_RANGE = 10;

  constructor(holder, goTo) {
    this.holder = holder;
    holder.addEventListener("click", ({ clientX }) => {
      const { left, width } = holder.firstChild.getBoundingClientRect();
      goTo(Math.round(((clientX - left) / width) * this.last));
    });
  }

  // `last` is the game's last position.
  show(evaluations, last) {
    this.holder.hidden = !evaluations.length;
    this.last = Math.max(last, 1);
    const { HEIGHT, LEAST_RANGE } = LeadChart;
    const largest = evaluations.reduce((most, { lead }) => Math.max(most, Math.abs(lead)), LEAST_RANGE);
    const range = Math.ceil(largest / 5) * 5;
    const y = (lead) => (HEIGHT / 2) * (1 - lead / range);
    // A bar for each position, so that one without an evaluation stays a gap.
    const bars = (side, sign) => {
      const own = evaluations.filter(({ lead }) => lead * sign >= 0);
      const d = own.map(({ position, lead }) => `M${position - 0.5} ${y(0)}V${y(lead)}h1V${y(0)}z`).join("");
      return svg("path", { d, class: side });
    };
    this.cursor = svg("path", { class: "now" });
    const chart = svg(
      "svg",
      { viewBox: `0 0 ${this.last} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": "KataGo's estimate of the lead, by move" },
      bars("black", 1), bars("white", -1), svg("path", { d: `M0 ${y(0)}H${this.last}`, class: "even" }), this.cursor,
    );
    this.holder.replaceChildren(chart, html("span", `B+${range}`), html("span", `W+${range}`));
  }

  mark(position) {
    this.cursor.setAttribute("d", `M${position} 0V${LeadChart.HEIGHT}`);
  }
}
