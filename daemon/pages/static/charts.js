// Draws each element that has a data-chart (see charts.py), once it comes into view.
// No name from a log is handed to plotly, which would read markup in it: names stand in the page.
"use strict";

window.charts = (() => {
  const SYMBOLS = {
    products: "diamond", size: "cross", stoppage: "square", closed: "triangle-down", blocked: "x", inflow: "triangle-up",
  };
  const MOST_SHADED = 40;
  const REACH_PX = 16;
  const ON_PAPER = { // pixels on A4; the style sheet scales them to other paper
    queue: { width: 680, height: 210 }, evidence: { width: 420, height: 160 }, forecast: { width: 680, height: 130 },
  };
  const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  const rem = () => parseFloat(getComputedStyle(document.documentElement).fontSize);
  const date = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19);
  const WHEN = "%{x|%a %-d %b %Y, %H:%M}";

  const steps = (times, values, line, more) => ({
    x: times.map(date), y: values, mode: "lines", line: { shape: "hv", ...line }, ...more,
  });

  const upright = (x0, x1, more) => ({
    x0: date(x0), x1: date(x1), yref: "paper", y0: 0, y1: 1, layer: "below", ...more,
  });

  const dotted = (edges = {}) => Object.entries(edges).map(([text, time]) => upright(time, time, {
    type: "line", line: { width: 1, dash: "dot", color: colour("quiet") }, label: { text, textposition: "end", textangle: 0 },
  }));

  function surgeMarks({ surges, causes }, cause) {
    const own = (column) => column.filter((_, at) => surges.causes[at] === cause);
    const size = (surges.ids.length > 100 ? 7 : 10) + (cause === "stoppage" ? 0 : 1);
    return {
      x: own(surges.top_times).map(date), y: own(surges.tops),
      text: own(surges.growths).map(String), mode: "markers", cliponaxis: false,
      marker: { symbol: SYMBOLS[cause], size, color: colour(cause), line: { width: 1, color: colour("card") } },
      hovertemplate: `${causes[cause]}: grew by %{text}<br>${WHEN}<extra></extra>`,
    };
  }

  const kinds = {
    queue(chart) {
      const { surges, times, peaks } = chart;
      const line = steps(times, peaks, { color: colour("queue"), width: 1.25 }, {
        fill: "tozeroy", fillcolor: colour("queue-fill"), hovertemplate: `%{y:,} waiting<br>${WHEN}<extra></extra>`,
      });
      const shade = (cause, at) => upright(surges.starts[at], surges.ends[at], {
        type: "rect", fillcolor: colour(cause ?? "others"), opacity: 0.14, line: { width: 0 },
      });
      return {
        traces: [line, ...Object.keys(SYMBOLS).map((cause) => surgeMarks(chart, cause))],
        shapes: [...(surges.ids.length > MOST_SHADED ? [] : surges.causes.map(shade)), ...dotted(chart.edges)],
        x: { range: [date(times[0]), date(times.at(-1))] },
        y: { title: { text: "Waiting", standoff: 8 }, range: [0, 1.08 * Math.max(4, ...peaks)] },
      };
    },

    evidence({ matching, others, unit, top, edges }) {
      const marks = ({ times, values }, marker) => ({
        x: times.map(date), y: values.map((value) => Math.min(value, top)), customdata: values,
        mode: "markers", marker, cliponaxis: false,
        hovertemplate: `%{customdata:.3~r} ${unit}<br>${WHEN}<extra></extra>`,
      });
      return {
        traces: [
          marks(others, { size: 4, color: colour("others"), opacity: 0.6 }),
          marks(matching, { size: 7, symbol: "diamond", color: colour("products"), opacity: 0.9 }),
        ],
        shapes: dotted(edges),
        y: { ticksuffix: ` ${unit}`, range: [0, top] },
      };
    },

    forecast({ times, p10, p50, p90, top }) {
      const edge = { hoverinfo: "skip", fillcolor: colour("band") };
      return {
        traces: [
          steps(times, p10, { width: 0 }, edge),
          steps(times, p90, { width: 0 }, { ...edge, fill: "tonexty" }),
          steps(times, p50, { color: colour("queue"), width: 1.5 }, {
            customdata: p10.map((low, at) => [low, p90[at]]),
            hovertemplate: `%{y:,} waiting (%{customdata[0]} to %{customdata[1]})<br>${WHEN}<extra></extra>`,
          }),
        ],
        y: { range: [0, 1.05 * top], nticks: 4 },
      };
    },
  };

  function layout({ shapes = [], x, y }, element, size) {
    const axis = { automargin: true, gridcolor: colour("rule"), linecolor: colour("edge"), zeroline: false };
    return {
      ...size,
      shapes,
      font: { family: getComputedStyle(element).fontFamily, size: 0.75 * rem(), color: colour("quiet") },
      margin: { l: 36, r: 12, t: 1.125 * rem(), b: 24 },
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      showlegend: false,
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom", // a finger must scroll the page
      hoverlabel: { bgcolor: colour("ink"), bordercolor: colour("ink"), font: { color: colour("card") } },
      xaxis: {
        ...axis, type: "date", showgrid: false, showline: true, ticks: "outside", tickcolor: colour("edge"),
        tickangle: 0, nticks: Math.max(3, Math.floor((size?.width ?? element.clientWidth) / (4.4 * rem()))),
        tickformatstops: [
          { dtickrange: [null, 86399999], value: "%H:%M\n%a %-d %b" },
          { dtickrange: [86400000, 1728000000], value: "%-d %b\n%Y" },
          { dtickrange: [1728000001, null], value: "%b\n%Y" },
        ],
        ...x,
      },
      yaxis: { ...axis, fixedrange: true, nticks: 6, ticklabelstandoff: 6, ...y },
    };
  }

  // A mark lies on the queue's line, so the point that was hit may be the line's.
  function surgeNear({ x, y, xaxis, yaxis }, { ids, top_times: times, tops }) {
    const away = ids.map((_, at) =>
      Math.hypot(xaxis.d2p(date(times[at])) - xaxis.d2p(x), yaxis.d2p(tops[at]) - yaxis.d2p(y)));
    const least = Math.min(...away);
    return least < REACH_PX ? ids[away.indexOf(least)] : undefined;
  }

  async function draw(element) {
    const chart = JSON.parse(element.dataset.chart);
    const figure = kinds[chart.kind](chart);
    const config = { displayModeBar: false, responsive: true, showTips: false, doubleClick: "reset" };
    await Plotly.newPlot(element, figure.traces, layout(figure, element), config);
    if (chart.kind !== "queue") return;
    const tell = (type, detail) => element.dispatchEvent(new CustomEvent(type, { detail, bubbles: true }));
    element.on("plotly_click", ({ points: [point] }) => {
      const id = surgeNear(point, chart.surges);
      if (id === undefined) return;
      const told = document.getElementById(`surge-${id}`);
      if (!told) return tell("surge", id);
      if (told.parentElement.matches(".surge")) told.parentElement.open = true;
      location.hash = told.id;
    });
    element.on("plotly_relayout", ({ "xaxis.range[0]": since, "xaxis.range[1]": until }) => {
      if (since && until) tell("zoom", { since, until });
    });
  }

  // A browser lays out the paper only after the last script has run, so the size cannot be measured.
  function drawForPaper(element) {
    const chart = JSON.parse(element.dataset.chart);
    const [figure, size] = [kinds[chart.kind](chart), ON_PAPER[chart.kind]];
    Plotly.newPlot(element, figure.traces, layout(figure, element, size), { staticPlot: true });
    for (const svg of element.querySelectorAll(".main-svg")) svg.setAttribute("viewBox", `0 0 ${size.width} ${size.height}`);
  }

  const watcher = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      watcher.unobserve(target);
      draw(target);
    }
  }, { rootMargin: "600px" });

  const within = (root) => [...root.querySelectorAll("[data-chart]")];
  const watch = (root) => within(root).forEach((element) => watcher.observe(element));
  const forget = (root) => within(root).forEach((element) => {
    watcher.unobserve(element);
    Plotly.purge(element);
  });

  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => watch(document));
  let unfolded = [];
  addEventListener("beforeprint", () => {
    document.documentElement.classList.add("paper");
    unfolded = [...document.querySelectorAll(".fold:not([open])")];
    unfolded.forEach((fold) => (fold.open = true));
    forget(document);
    within(document).forEach(drawForPaper);
  });
  addEventListener("afterprint", () => {
    document.documentElement.classList.remove("paper");
    unfolded.forEach((fold) => (fold.open = false));
    forget(document);
    watch(document);
  });
  watch(document);
  return { watch, forget };
})();
