// Draws each element that has a data-chart, as reports/charts.py describes it.

const DAY = 86400000;
const DASHES = ["solid", "dash", "dot", "dashdot"];
const SYMBOLS = ["circle", "square", "diamond", "triangle-up"];
const PATTERNS = ["", "/", "x", "."];
const FONT_SIZE = 11;
const LANES = 2;
const LANE_HEIGHT = 18;
const LONGEST_LABEL = 36;
const MOST_MARGINS = 90; // of the pixels beside a plot
const AXES = {
  score: { tickformat: ".2f" },
  percent: { tickformat: ".0%" },
  rate: { tickformat: ".1~%", hoverformat: ".1%" },
  number: { tickformat: ",d", rangemode: "tozero" },
  usd: { tickformat: "$,.3~r", rangemode: "tozero" },
  duration: { tickformat: ",d", ticksuffix: " ms", rangemode: "tozero" },
};

const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
// Plotly reads tags in labels, and labels come from logs.
const asText = (label) => label.replace(/[&<>%]/g, (mark) => `&#${mark.charCodeAt(0)};`);
const family = () => getComputedStyle(document.body).fontFamily;
const textWidth = (text) => Object.assign(document.createElement("canvas").getContext("2d"), { font: `${FONT_SIZE}px ${family()}` }).measureText(text).width;
const instant = (x) => Date.parse(x.replace(" ", "T") + (x.length > 10 ? "Z" : ""));

function hoverText(chart, line, point) {
  const end = (value) => (chart.unit === "rate" ? `${(value * 100).toFixed(1)}%` : value.toFixed(2));
  const interval = point.low === null ? "" : ` (${end(point.low)} to ${end(point.high)})`;
  const count = point.n === null ? "" : ` of ${point.n.toLocaleString("en")}`;
  return `${interval}${count}<br>${asText(line.name)}, ${point.x}`;
}

// One shape for each run of points that have an interval, so that none spans a gap.
function bands(line, ink) {
  const runs = [[]];
  for (const point of line.points) {
    if (point.low === null) runs.push([]);
    else runs.at(-1).push(point);
  }
  return runs.filter((points) => points.length).map((points) => {
    const back = [...points].reverse();
    return {
      x: [...points, ...back].map((point) => point.x),
      y: [...points.map((point) => point.high), ...back.map((point) => point.low)],
      mode: "lines", fill: "toself", fillcolor: `${ink}2e`, line: { width: points.length > 1 ? 0 : 6, color: `${ink}55` },
      hoverinfo: "skip", showlegend: false,
    };
  });
}

function traces(chart, line, number) {
  const style = number % DASHES.length;
  const ink = colour(`--series-${(number + Math.floor(number / DASHES.length)) % DASHES.length}`);
  const shared = {
    name: asText(line.name),
    x: line.points.map((point) => point.x),
    y: line.points.map((point) => point.y),
    customdata: line.points.map((point) => point.url),
    hovertext: line.points.map((point) => hoverText(chart, line, point)),
    hovertemplate: "<b>%{y}</b>%{hovertext}<extra></extra>",
  };
  if (chart.bars) {
    const pattern = { shape: PATTERNS[style], fillmode: "overlay", fgcolor: colour("--card"), solidity: 0.15 };
    // Plotly takes a bar's width from the gaps between days, so a lone day's would be invisible.
    const width = line.points.length === 1 && line.points[0].x.length === 10 ? DAY * 0.7 : undefined;
    return [{ ...shared, type: "bar", width, marker: { color: ink, pattern } }];
  }
  const marker = { size: line.points.length > 60 ? 3 : 7, symbol: SYMBOLS[style] };
  return [...bands(line, ink), { ...shared, mode: "lines+markers", line: { color: ink, width: 2, dash: DASHES[style] }, marker }];
}

// Left to itself, Plotly takes a flat score to 2.00, and counts one turn in fifths.
function valueRange(chart) {
  const values = chart.series.flatMap((line) => line.points.flatMap((point) => [point.y, point.low, point.high])).filter((y) => y !== null);
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (["score", "percent", "rate"].includes(chart.unit)) {
    // A nearly flat score would fill the chart with its noise, under ticks that all read alike.
    const top = Math.max(0.1, most);
    const bottom = Math.min(least, chart.unit === "score" ? top - 0.1 : 0);
    const room = (top - bottom) * 0.04;
    return { range: [bottom - room, top + room] };
  }
  if (most === 0) return { range: [0, 1], dtick: 1 };
  return chart.unit !== "usd" && most < 5 ? { dtick: chart.series.length > 1 && most > 2 ? 2 : 1 } : {};
}

function timeAxis(chart, width) {
  const xs = chart.series.flatMap((line) => line.points.map((point) => point.x));
  const times = xs.map(instant);
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const isDaily = xs[0].length === 10;
  const margin = isDaily ? DAY * 0.6 : Math.max((last - first) / 20, 60000);
  return {
    type: "date", showgrid: false, fixedrange: true, linecolor: colour("--line"), tickangle: 0,
    nticks: Math.floor(width / (isDaily ? 80 : 120)),
    range: [first - margin, last + margin].map((time) => new Date(time).toISOString().slice(0, 19)),
    tickformat: isDaily || last - first > 5 * DAY ? "%b %-d" : "%b %-d %H:%M",
    ...(isDaily && last - first < 5 * DAY && { dtick: DAY }),
  };
}

// Labels for the marks, newest first, each in the lowest lane with room. A mark that finds none keeps its line.
function markLabels(marks, axis, width) {
  const [first, last] = axis.range.map(instant);
  const plotWidth = width - MOST_MARGINS;
  const freeUntil = Array(LANES).fill(Infinity);
  return marks.toReversed().flatMap(([x, listed]) => {
    const labels = listed.map((mark) => mark.label).join(", ");
    const text = labels.length > LONGEST_LABEL ? `${labels.slice(0, LONGEST_LABEL - 1)}…` : labels;
    const half = textWidth(text) / 2 + 6;
    const place = (plotWidth * (instant(x) - first)) / (last - first);
    const centre = Math.min(Math.max(place, half), plotWidth - half);
    const lane = freeUntil.findIndex((edge) => centre + half <= edge);
    if (lane < 0) return [];
    freeUntil[lane] = centre - half;
    const shifts = { xshift: centre - place, yshift: lane * LANE_HEIGHT };
    return { x, yref: "paper", y: 1, xanchor: "center", yanchor: "bottom", ...shifts, showarrow: false, text: asText(text), hovertext: asText(labels) };
  });
}

// What every chart's layout has.
function frame(width) {
  return {
    width, paper_bgcolor: "transparent", plot_bgcolor: "transparent",
    font: { color: colour("--muted"), size: FONT_SIZE, family: family() },
    dragmode: false, hovermode: "closest", hoverdistance: 40,
    hoverlabel: { bgcolor: colour("--card"), bordercolor: colour("--muted"), font: { color: colour("--ink") } },
  };
}

function layout(chart, width) {
  const muted = colour("--muted");
  const xaxis = timeAxis(chart, width);
  const [first, last] = xaxis.range.map(instant);
  const shown = chart.marks.filter((mark) => first < instant(mark.x) && instant(mark.x) < last);
  const marks = Object.entries(Object.groupBy(shown, (mark) => mark.x));
  const annotations = markLabels(marks, xaxis, width);
  return {
    ...frame(width),
    margin: { l: 8, r: 8, t: 26 + Math.max(0, ...annotations.map((label) => label.yshift)), b: 24 },
    xaxis,
    yaxis: { ...AXES[chart.unit], ...valueRange(chart), gridcolor: colour("--line"), zeroline: false, fixedrange: true, automargin: true, nticks: 6 },
    barmode: "stack", bargap: 0.3,
    showlegend: chart.series.length > 1,
    legend: { orientation: "h", x: 0, y: -0.16, yanchor: "top", traceorder: "normal" },
    shapes: marks.map(([x]) => ({ type: "line", x0: x, x1: x, yref: "paper", y0: 0, y1: 1, line: { color: muted, width: 1, dash: "dot" } })),
    annotations,
  };
}

function draw(element) {
  const chart = JSON.parse(element.dataset.chart);
  const [data, look] = chart.points
    ? [volumeTraces(chart), volumeLayout(chart, element.clientWidth, element.clientHeight)]
    : [chart.series.flatMap((line, number) => traces(chart, line, number)), layout(chart, element.clientWidth)];
  return Plotly.react(element, data, look, { displayModeBar: false });
}

for (const element of document.querySelectorAll("[data-chart]")) {
  draw(element).then(() => {
    const point = (cursor) => () => { element.querySelector(".nsewdrag").style.cursor = cursor; };
    element.on("plotly_click", (event) => location.assign(event.points[0].customdata));
    element.on("plotly_hover", point("pointer"));
    element.on("plotly_unhover", point(""));
  });
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => draw(element));
  addEventListener("resize", () => draw(element));
}
