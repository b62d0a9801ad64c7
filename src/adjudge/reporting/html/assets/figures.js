// Saves a chart as a file, in its light colours, and opens what is folded for printing.
const SVG = "http://www.w3.org/2000/svg";
const MARGIN = 20;
const PNG_SCALE = 4;
const TALLEST_PNG = 16000; // Browsers refuse a much larger canvas.

function download(name, address) {
  Object.assign(document.createElement("a"), { download: name, href: address }).click();
}

function svgNode(tag, attributes, ...children) {
  const node = document.createElementNS(SVG, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// SVG breaks no lines. A long name may break anywhere.
function wrapped(text, font, width) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font });
  const lines = [];
  for (const word of text.match(/\S{1,20}\s*/gu) ?? []) {
    const fits = lines.length && ruler.measureText(lines.at(-1) + word).width <= width;
    lines.push(fits ? lines.pop() + word : word);
  }
  return lines;
}

// The chart under its title, and over what it means and what was evaluated.
function standalone(figure) {
  const chart = figure.querySelector("svg").cloneNode(true);
  const [width, family] = [chart.width.baseVal.value, chart.getAttribute("font-family")];
  const { ink, muted, paper, subject } = document.body.dataset;
  const parts = [];
  let y = MARGIN - 6;
  function write(text, size, weight, fill) {
    const style = { fill, "font-size": size, "font-weight": weight, "font-family": family };
    for (const line of wrapped(text, `${weight} ${size}px ${family}`, width)) {
      parts.push(svgNode("text", { x: MARGIN, y: (y += 1.4 * size), ...style }, line));
    }
  }
  write(chart.getAttribute("aria-label"), 16, 600, ink);
  parts.push(svgNode("g", { transform: `translate(${MARGIN} ${y + 12})` }, chart));
  y += 14 + chart.height.baseVal.value;
  write(figure.dataset.caption, 12, 400, muted);
  let heading = figure;
  while (heading && heading.localName !== "h3") heading = heading.previousElementSibling;
  write(heading ? `${subject} · ${heading.textContent}` : subject, 12, 400, muted);
  const size = { width: width + 2 * MARGIN, height: Math.ceil(y + MARGIN) };
  const ground = svgNode("rect", { ...size, fill: paper });
  return svgNode("svg", { ...size, viewBox: `0 0 ${size.width} ${size.height}` }, ground, ...parts);
}

async function saveFigure(figure, format) {
  const title = figure.querySelector("svg").getAttribute("aria-label");
  const name = title.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80);
  const source = new XMLSerializer().serializeToString(standalone(figure));
  const address = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(source)}`;
  if (format === "svg") return download(`${name}.svg`, address);
  const image = Object.assign(new Image(), { src: address });
  await image.decode();
  const scale = Math.min(PNG_SCALE, TALLEST_PNG / image.height);
  const canvas = document.createElement("canvas");
  canvas.width = scale * image.width;
  canvas.height = scale * image.height;
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  canvas.toBlob((blob) => download(`${name}.png`, URL.createObjectURL(blob)));
}

for (const button of document.querySelectorAll("button[data-format]")) {
  button.parentElement.hidden = false;
  button.onclick = () => saveFigure(button.closest("figure"), button.dataset.format);
}

addEventListener("beforeprint", () => {
  for (const fold of document.querySelectorAll("details.warnings")) fold.open = true;
});
