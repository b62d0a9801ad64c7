// Saves a chart as a file, in its light colours, and opens what is folded for printing.
const PNG_SCALE = 4;

function download(name, address) {
  Object.assign(document.createElement("a"), { download: name, href: address }).click();
}

async function saveFigure(figure, format) {
  const svg = figure.querySelector("svg");
  const name = svg.ariaLabel.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "-").slice(0, 80);
  const source = new XMLSerializer().serializeToString(svg);
  const address = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(source)}`;
  if (format === "svg") return download(`${name}.svg`, address);
  const image = Object.assign(new Image(), { src: address });
  await image.decode();
  const canvas = document.createElement("canvas");
  canvas.width = PNG_SCALE * image.width;
  canvas.height = PNG_SCALE * image.height;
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
