// A canvas to paint a picture or a label map on. Strokes are written pixel by pixel, since a
// canvas's own smoothing would make colours that are no class.

import { chooser, element, labelled, row } from "./elements.js";

// A painting holds one integer for each pixel: 0xRRGGBB, or a class.
const fromHex = (text) => parseInt(text.slice(1), 16);
const toHex = (colour) => `#${colour.toString(16).padStart(6, "0")}`;
const parts = (colour) => [colour >> 16, (colour >> 8) & 255, colour & 255];

async function coloursOf(dataUrl) {
  if (!dataUrl.startsWith("data:image/png;")) throw new Error("A sample in the card is no PNG.");
  const image = element("img", { src: dataUrl });
  await image.decode();
  const { width, height } = image;
  const context = element("canvas", { width, height }).getContext("2d");
  context.drawImage(image, 0, 0);
  const { data } = context.getImageData(0, 0, width, height);
  return Int32Array.from({ length: width * height }, (_, i) => (data[4 * i] << 16) | (data[4 * i + 1] << 8) | data[4 * i + 2]);
}

function swatch(colour, name = "") {
  const patch = element("span", { className: "swatch", title: toHex(colour) });
  patch.style.background = toHex(colour);
  return element("span", {}, patch, name);
}

class Painting {
  constructor([height, width], samples, paper, colourOf, changed) {
    Object.assign(this, { width, height, samples, colourOf, changed, history: [], ink: 0, isBrush: false });
    this.blank = new Int32Array(width * height).fill(paper);
    this.pixels = (samples[0] ?? this.blank).slice();
    this.canvas = element("canvas", { width, height, className: "painting", ariaLabel: "Painting" });
    this.canvas.onpointerdown = (event) => event.isPrimary && event.button === 0 && this.begin(event);
    this.canvas.onpointermove = (event) => event.isPrimary && this.from && this.drag(event);
    this.canvas.onlostpointercapture = () => (this.from = null);
    this.show();
  }

  tools() {
    let shown = 0;
    const button = (text, onclick, hidden = false) => element("button", { onclick, hidden }, text);
    const replace = (pixels) => (this.remember(), this.update(pixels.slice()));
    return row(
      chooser("Tool", ["Box", "Brush"], (i) => (this.isBrush = i === 1)),
      button("Undo", () => this.history.length && this.update(this.history.pop())),
      button("Clear", () => replace(this.blank)),
      button("Another example", () => replace(this.samples[++shown % this.samples.length]), !this.samples.length),
    );
  }

  remember() {
    this.history = [...this.history.slice(-19), this.pixels.slice()];
  }

  place({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return [((clientX - box.left) * this.width) / box.width, ((clientY - box.top) * this.height) / box.height].map(Math.floor);
  }

  begin(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.remember();
    [this.from, this.before] = [this.place(event), this.pixels.slice()];
    this.drag(event);
  }

  drag(event) {
    const [[x0, y0], [x1, y1]] = [this.from, this.place(event)];
    if (this.isBrush) {
      const reach = Math.ceil(this.width / 128);
      const steps = Math.max(1, Math.abs(x1 - x0), Math.abs(y1 - y0));
      for (let i = 0; i <= steps; i++) {
        const [x, y] = [x0 + ((x1 - x0) * i) / steps, y0 + ((y1 - y0) * i) / steps].map(Math.round);
        this.fill(x - reach, y - reach, x + reach, y + reach);
      }
      this.from = [x1, y1];
    } else {
      this.pixels.set(this.before);
      this.fill(Math.min(x0, x1), Math.min(y0, y1), Math.max(x0, x1), Math.max(y0, y1));
    }
    this.update(this.pixels);
  }

  fill(left, top, right, bottom) {
    const within = (x) => Math.min(Math.max(x, 0), this.width);
    for (let y = Math.max(top, 0); y <= Math.min(bottom, this.height - 1); y++) {
      this.pixels.fill(this.ink, y * this.width + within(left), y * this.width + within(right + 1));
    }
  }

  update(pixels) {
    this.pixels = pixels;
    this.show();
    this.changed();
  }

  show() {
    const picture = new ImageData(this.width, this.height);
    const view = new DataView(picture.data.buffer);
    this.pixels.forEach((value, i) => view.setUint32(4 * i, (this.colourOf(value) << 8) | 255));
    this.canvas.getContext("2d").putImageData(picture, 0, 0);
  }
}

/** The commonest values first, leaving out those that `isLike` an earlier one. */
function commonest(samples, isLike) {
  const counts = new Map();
  for (const pixels of samples) for (const value of pixels) counts.set(value, (counts.get(value) ?? 0) + 1);
  const found = [];
  for (const [value] of [...counts].sort((a, b) => b[1] - a[1]).slice(0, 3000)) {
    if (found.length < 12 && !found.some((other) => isLike(value, other))) found.push(value);
  }
  return found;
}

export async function labelMapControls({ condition }, changed) {
  const colours = condition.class_colours.map(fromHex);
  const samples = (await Promise.all(condition.samples.map(coloursOf))).map((greys) => greys.map((grey) => grey & 255));
  const [paper = 0, ink = colours.length - 1] = commonest(samples, () => false);
  const painting = new Painting(condition.sides, samples, paper, (label) => colours[label], changed);
  const names = condition.class_names.map((name, i) => swatch(colours[i], name));
  painting.ink = ink;
  return {
    nodes: [painting.canvas, painting.tools(), chooser("Class", names, (i) => (painting.ink = i), ink)],
    read: () => ({ inputs: { label_map: painting.pixels } }),
  };
}

export async function imageControls({ condition }, changed) {
  const { channels } = condition;
  const samples = await Promise.all(condition.samples.map(coloursOf));
  const isLike = (one, other) => parts(one).every((part, i) => Math.abs(part - parts(other)[i]) < 60);
  const found = commonest(samples, isLike);
  const colours = found.length > 1 ? found : [0xffffff, 0];
  const painting = new Painting(condition.sides, samples, colours[0], (colour) => colour, changed);
  const own = element("input", { type: "color" });
  own.oninput = own.onclick = () => (painting.ink = fromHex(own.value));
  const palette = chooser("Colour", colours.map((colour) => swatch(colour)), (i) => (painting.ink = colours[i]), 1);
  painting.ink = colours[1];

  function read() {
    const source = new Float32Array(painting.pixels.length * channels);
    painting.pixels.forEach((colour, i) => {
      for (let c = 0; c < channels; c++) source[i * channels + c] = ((colour >> (16 - 8 * c)) & 255) / 127.5 - 1;
    });
    return { inputs: { source } };
  }
  return { nodes: [painting.canvas, painting.tools(), palette, ...(channels === 3 ? [labelled("Another colour", own)] : [])], read };
}
