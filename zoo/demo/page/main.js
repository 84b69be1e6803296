// Opens the chosen model, and draws again whenever a control changes.

import { loadLiteRt } from "@litertjs/core";
import { CONTROLS } from "./controls.js";
import { element } from "./elements.js";
import { Generator } from "./generator.js";
import { normals } from "./noise.js";

const page = Object.fromEntries([...document.querySelectorAll("[id]")].map((node) => [node.id, node]));
const main = document.querySelector("main");
const started = Promise.all([fetch("models.json").then((response) => response.json()), loadLiteRt("litert/core/wasm/")]);
let [current, isStale, isBusy] = [null, false, false];

async function open(index) {
  current?.generator.close();
  current = null;
  for (const part of [page.controls, page.pictures, page.credit]) part.replaceChildren();
  const generator = await Generator.open(`models/${index}`);
  const { card } = generator;
  const controls = await CONTROLS[card.condition.kind](card, changed);
  const [, height, width] = card.outputs.image.shape;
  const columns = Math.max(1, Math.min(4, Math.floor(192 / Math.max(width, height))));
  page.controls.replaceChildren(...controls.nodes);
  page.pictures.style.setProperty("--columns", columns);
  page.pictures.replaceChildren(...Array.from({ length: columns ** 2 }, () => element("canvas", { width, height })));
  const about = [card.data.name, card.data.credit, card.data.terms].filter(Boolean);
  page.credit.textContent = about.length ? `Trained on ${about.join(". ")}.` : "";
  current = { index, generator, controls };
}

async function draw({ generator, controls }) {
  if (!page.seed.validity.valid) throw new Error(`A seed is a whole number from 0 to ${page.seed.max}.`);
  const start = performance.now();
  const { inputs, note = "" } = controls.read();
  const source = normals(page.seed.valueAsNumber);
  for (const canvas of page.pictures.children) {
    const noise = Array.from({ length: generator.card.inputs.noise.shape[1] }, () => source.next().value);
    canvas.getContext("2d").putImageData(await generator.draw({ ...inputs, noise }), 0, 0);
  }
  page.time.value = `${((performance.now() - start) / page.pictures.children.length).toFixed(1)} ms a picture`;
  return note;
}

/** Changes that come in while it draws are answered together, by one more drawing. */
async function changed() {
  isStale = true;
  if (isBusy) return;
  main.ariaBusy = isBusy = true;
  while (isStale) {
    await new Promise((resolve) => setTimeout(resolve)); // lets a stroke go on
    isStale = false;
    try {
      const [names] = await started;
      if (!page.model.length) page.model.append(...names.map((name) => element("option", {}, name)));
      if (current?.index !== page.model.selectedIndex) await open(page.model.selectedIndex);
      page.message.textContent = await draw(current);
    } catch (error) {
      for (const canvas of page.pictures.children) canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
      page.message.textContent = error.message;
    }
  }
  main.ariaBusy = isBusy = false;
}

page.model.onchange = page.seed.oninput = changed;
page.next.onclick = () => (page.seed.stepUp(), changed());
changed();
