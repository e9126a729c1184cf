// Small makers of elements. Names from a deck enter the page through these alone, and so only as text.

// The colours of Okabe and Ito, and of the viridis map.
const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#333333", "#8c6d31"];
const RAMP = ["#440154", "#414487", "#2a788e", "#22a884", "#7ad151", "#fde725"];

function filled(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else node.setAttribute(key, value);
  }
  for (const child of children.flat()) if (child !== null && child !== false) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function brief(value, digits = 4) {
  if (typeof value !== "number") return String(value);
  const rounded = Number(value.toPrecision(digits));
  const plain = rounded === 0 || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e6);
  return plain ? String(rounded) : rounded.toExponential().replace("e+", "e");
}

// A labelled list. Calls `choose` with the first choice at once, and then with each that the user makes.
function chooser(label, names, choose, first = 0) {
  const list = html("select", { change: () => choose(list.selectedIndex) }, names.map((name) => html("option", {}, name)));
  list.selectedIndex = first;
  choose(first);
  return html("label", {}, label + " ", list);
}

function swatch(colour, ...text) {
  return html("span", {}, html("span", { class: "swatch", style: `background: ${colour}` }), ...text);
}

// The red, green and blue of a colour, from 0 to 1.
function channels(colour) {
  return [1, 3, 5].map((at) => parseInt(colour.slice(at, at + 2), 16) / 255);
}

function rampAt(fraction) {
  const place = fraction * (RAMP.length - 1);
  const low = Math.min(Math.floor(place), RAMP.length - 2);
  const [from, to] = [RAMP[low], RAMP[low + 1]].map(channels);
  return from.map((value, at) => value + (to[at] - value) * (place - low));
}

// The colour of one of `count` curves.
function colourOf(index, count) {
  if (count <= COLOURS.length) return COLOURS[index];
  return `rgb(${rampAt((0.9 * index) / (count - 1)).map((value) => Math.round(255 * value))})`;
}
