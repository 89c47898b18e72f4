// The picture of volume against quality, as web/volumes.py describes it. charts.js draws it.

// Each kind of mark has its own shape, so that none relies on colour.
const KINDS = {
  usual: { symbol: "circle-open", size: 8, ink: "--muted" },
  new: { symbol: "square", size: 9, ink: "--series-3" },
  noise: { symbol: "x", size: 10, ink: "--series-0" },
  "stands out": { symbol: "triangle-up", size: 13, ink: "--series-2" },
  harmful: { symbol: "triangle-up", size: 13, ink: "--bad" },
  gap: { symbol: "diamond", size: 12, ink: "--bad" },
};
const MOST_NAMED = 8;
const LABEL_GAP = 9;
const LONGEST_HOVER = 44;

const asRate = (value) => `${(value * 100).toFixed(1)}%`;

// The middle goes, since the end of a path or URL tells as much as its start.
function shortened(label, length) {
  const letters = [...label];
  return letters.length > length ? `${letters.slice(0, length / 2).join("")}…${letters.slice(1 - length / 2).join("")}` : label;
}

function volumeTraces(chart) {
  return Object.entries(KINDS).flatMap(([kind, { symbol, size, ink }]) => {
    const points = chart.points.filter((point) => point.kind === kind);
    if (!points.length) return [];
    return {
      name: kind, mode: "markers", cliponaxis: false, marker: { symbol, size, color: colour(ink) },
      x: points.map((point) => point.x),
      y: points.map((point) => point.y),
      customdata: points.map((point) => point.url),
      hovertext: points.map((point) => `<b>${asText(shortened(point.label, LONGEST_HOVER))}</b><br>${asRate(point.y)} bad (${asRate(point.low)} to ${asRate(point.high)})<br>of ${point.x.toLocaleString("en")} ${chart.counted}`),
      hovertemplate: "%{hovertext}<extra></extra>",
    };
  });
}

// Names for the marks that stand apart, worst first, each on a side where it covers no mark or name.
function pointLabels(chart, [left, right], top, width, height) {
  const placed = chart.points.map((point) => ({ point, x: (width * (Math.log10(point.x) - left)) / (right - left), y: (height * point.y) / top }));
  const taken = placed.map(({ x, y }) => ({ from: x - 4, to: x + 4, y, reach: FONT_SIZE }));
  const isFree = ({ from, to, y }) => y >= 0 && from > 0 && to < width && !taken.some((box) => box.from < to && from < box.to && Math.abs(box.y - y) < box.reach);
  return placed.filter(({ point }) => point.kind !== "usual").slice(0, MOST_NAMED).flatMap(({ point, x, y }) => {
    const text = shortened(point.label, width < 500 ? 22 : LONGEST_LABEL);
    const room = textWidth(text) + 4;
    const shifts = [[-LABEL_GAP - room, 0], [LABEL_GAP, 0], [-room / 2, -LANE_HEIGHT], [LABEL_GAP - room, -LANE_HEIGHT]];
    const box = shifts.map(([across, up]) => ({ from: x + across, to: x + across + room, y: y + up, reach: LANE_HEIGHT })).find(isFree);
    if (!box) return [];
    taken.push(box);
    const side = { xanchor: "left", xshift: box.from - x, yshift: box.y - y };
    return { x: Math.log10(point.x), y: point.y, ...side, text: asText(text), showarrow: false, font: { color: colour("--ink") }, bgcolor: colour("--card") };
  });
}

function volumeLayout(chart, width, height) {
  const xs = chart.points.map((point) => point.x);
  const range = [Math.log10(Math.min(...xs)) - 0.1, Math.log10(Math.max(...xs)) + 0.1];
  const top = Math.max(0.1, chart.app_rate ?? 0, ...chart.points.map((point) => point.y));
  const steps = range[1] - range[0] > width / 120 ? [1] : range[1] - range[0] > 1.2 ? [1, 2, 5] : [1, 2, 3, 4, 5, 7];
  const round = [...Array(9).keys()].flatMap((power) => steps.map((step) => step * 10 ** power));
  const tickvals = round.filter((x) => range[0] <= Math.log10(x) && Math.log10(x) <= range[1]);
  const axis = { gridcolor: colour("--line"), zeroline: false, fixedrange: true, automargin: true };
  const usual = chart.app_rate === null ? [] : [{
    type: "line", xref: "paper", x0: 0, x1: 1, y0: chart.app_rate, y1: chart.app_rate, layer: "below",
    line: { color: colour("--muted"), width: 1, dash: "dot" },
  }];
  return {
    ...frame(width),
    margin: { l: 8, r: 8, t: 40, b: 40 },
    xaxis: { ...axis, type: "log", range, tickvals: tickvals.length ? tickvals : [xs[0]], tickformat: ",d", title: { text: chart.counted, standoff: 6 } },
    yaxis: { ...axis, ...AXES.rate, range: [-0.05 * top, 1.06 * top], nticks: 6, title: { text: "bad rate", standoff: 6 } },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1.05, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    shapes: usual,
    annotations: pointLabels(chart, range, top, width - MOST_MARGINS, height - MOST_MARGINS),
  };
}
