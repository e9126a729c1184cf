// Line plots. A curve is { name, x, y } and perhaps a colour; pointing at a plot shows the values there, and
// dragging across it zooms.

const MOST_IN_LEGEND = 12;
// In pixels: how far from the pointer a point is sought, and the least drag that zooms.
const REACH = 3;

// Maps the range of the values in `lists` onto the pixels from `start` to `end`.
function axis(lists, start, end, logarithmic) {
  const warp = logarithmic ? Math.log10 : (value) => value;
  let [low, high] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) {
      if (Number.isFinite(warp(value))) [low, high] = [Math.min(low, warp(value)), Math.max(high, warp(value))];
    }
  }
  if (low > high) [low, high] = [0, 0];
  if (logarithmic) [low, high] = [Math.floor(low), Math.max(Math.ceil(high), Math.floor(low) + 1)];
  if (high - low <= 1e-9 * Math.abs(high)) [low, high] = [low - (Math.abs(low) || 10) / 10, high + (Math.abs(high) || 10) / 10];
  const decade = 10 ** Math.floor(Math.log10((high - low) / 5));
  const round = decade * [1, 2, 5, 10].find((factor) => (high - low) / (decade * factor) <= 5.5);
  const step = logarithmic ? Math.ceil(round) : round;
  const ticks = [];
  for (let count = Math.ceil(low / step - 1e-9); count <= high / step + 1e-9; count++) {
    ticks.push(logarithmic ? 10 ** (count * step) : count * step);
  }
  return { ticks, place: (value) => start + ((end - start) * (warp(value) - low)) / (high - low) };
}

function plot(title, curves, options = {}) {
  const [shown, whole] = [html("div"), html("button", { click: () => show(curves) }, "Show all")];
  const show = (part) => {
    whole.hidden = part === curves;
    shown.replaceChildren(...chartOf(title, part, options, show));
  };
  show(curves);
  return html("div", { class: "plot" }, html("h3", {}, title, whole), shown);
}

// The chart and its legend. `zoom` is given the part of the curves that the user drags across.
function chartOf(title, curves, { xLabel = "time", logX = false, logY = false, dots = false, wide = false }, zoom) {
  const [width, height] = wide ? [560, 300] : [360, 220];
  const [top, right, bottom] = [10, width - 18, height - 38];
  logY &&= curves.some((curve) => curve.y.some((value) => value > 0));
  const y = axis(curves.map((curve) => curve.y), bottom, top, logY);
  const left = 12 + 7.5 * Math.max(4, ...y.ticks.map((tick) => brief(tick, 10).length));
  const x = axis(curves.map((curve) => curve.x), left, right, logX);
  const colour = (index) => curves[index].colour ?? colourOf(index, curves.length);
  const line = (x1, y1, x2, y2, stroke = "#e4e8ee") => svg("line", { x1, y1, x2, y2, stroke });
  const label = (x, y, anchor, text) => svg("text", { x, y, "text-anchor": anchor }, text);

  const drawn = curves.flatMap((curve, index) => {
    let [path, pen] = ["", "M"];
    const marks = [];
    curve.x.forEach((value, at) => {
      const [cx, cy] = [x.place(value), y.place(curve.y[at])];
      const shown = Number.isFinite(cx + cy);
      if (shown) path += `${pen}${cx.toFixed(1)} ${cy.toFixed(1)}h0`;
      if (shown && dots) marks.push(svg("circle", { cx, cy, r: 3.5, fill: colour(index) }));
      pen = shown ? "L" : "M";
    });
    const style = { fill: "none", stroke: colour(index), "stroke-width": 1.5, "stroke-linecap": "round", "stroke-linejoin": "round" };
    return [svg("path", { d: path, ...style }, svg("title", {}, curve.name)), ...marks];
  });

  const [cursor, legend] = [line(0, top, 0, bottom, "none"), html("div", { class: "legend" })];
  const describe = ([pixel, level] = []) => {
    const entries = curves.slice(0, MOST_IN_LEGEND).map((curve, index) => {
      if (pixel === undefined || curve.x.length === 0) return swatch(colour(index), curve.name);
      // Among the points within reach the height decides, so that any peak can be picked.
      const distance = (at) => 1e6 * Math.max(Math.abs(x.place(curve.x[at]) - pixel) - REACH, 0) + Math.abs(y.place(curve.y[at]) - level);
      const nearest = curve.x.reduce((best, _, at) => (distance(at) < distance(best) ? at : best), 0);
      return swatch(colour(index), `${curve.name} ${brief(curve.y[nearest], 6)} at ${brief(curve.x[nearest], 10)}`);
    });
    legend.replaceChildren(...entries, curves.length > MOST_IN_LEGEND ? `and ${curves.length - MOST_IN_LEGEND} more` : "");
    filled(cursor, { x1: pixel ?? 0, x2: pixel ?? 0, stroke: pixel === undefined ? "none" : "#8893a3" }, []);
  };
  describe();
  const pixels = (event) => {
    const box = chart.getBoundingClientRect();
    return [event.clientX - box.left, event.clientY - box.top].map((offset) => (offset * width) / box.width);
  };
  const band = svg("rect", { y: top, height: bottom - top, width: 0, fill: "#0072b2", opacity: 0.12 });
  let pressed = null;
  const dragged = (event) => [pressed, pixels(event)[0]].sort((a, b) => a - b);
  const pointerdown = (event) => {
    [pressed] = pixels(event);
    chart.setPointerCapture(event.pointerId);
  };
  const pointermove = (event) => {
    describe(pixels(event));
    if (pressed !== null) filled(band, { x: dragged(event)[0], width: dragged(event)[1] - dragged(event)[0] }, []);
  };
  const pointerup = (event) => {
    if (pressed === null) return;
    const [from, to] = dragged(event);
    pressed = null;
    filled(band, { width: 0 }, []);
    const part = curves.map((curve) => {
      const inside = (_, at) => from <= x.place(curve.x[at]) && x.place(curve.x[at]) <= to;
      return { ...curve, x: curve.x.filter(inside), y: curve.y.filter(inside) };
    });
    if (to - from > REACH && part.some((curve) => curve.x.length > 1)) zoom(part);
  };
  const chart = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": title, pointerdown, pointermove, pointerup, pointerleave: () => describe() },
    y.ticks.flatMap((tick) => [line(left, y.place(tick), right, y.place(tick)), label(left - 6, y.place(tick) + 4, "end", brief(tick, 10))]),
    x.ticks.flatMap((tick) => [line(x.place(tick), top, x.place(tick), bottom), label(x.place(tick), bottom + 16, "middle", brief(tick, 10))]),
    label((left + right) / 2, height - 4, "middle", xLabel),
    drawn,
    band,
    cursor,
  );
  return [chart, legend];
}
