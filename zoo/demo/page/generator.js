// An export folder in the browser: named inputs in, a picture out.

import { loadAndCompile, Tensor } from "@litertjs/core";

const FORMAT_VERSION = 1;
const ARRAYS = { float32: Float32Array, int32: Int32Array };

async function fetched(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`Cannot fetch ${url} (${response.status}).`);
  return response;
}

export class Generator {
  static async open(folder) {
    const card = await (await fetched(`${folder}/card.json`)).json();
    if (card.format_version !== FORMAT_VERSION) {
      throw new Error(`This page reads cards of version ${FORMAT_VERSION}, not ${card.format_version}.`);
    }
    const file = await (await fetched(`${folder}/${card.files.tflite.path}`)).arrayBuffer();
    return new Generator(card, await loadAndCompile(new Uint8Array(file), { accelerator: "wasm" }));
  }

  constructor(card, model) {
    this.card = card;
    this.model = model;
  }

  /** `inputs` has a flat list of numbers for each of the card's inputs. Returns an ImageData. */
  async draw(inputs) {
    const tensors = {};
    try {
      for (const [name, { shape, dtype }] of Object.entries(this.card.inputs)) {
        tensors[name] = new Tensor(new ARRAYS[dtype](inputs[name]), shape);
      }
      Object.assign(tensors, await this.model.run(this.card.files.tflite.signature, tensors));
      return this.toPicture(await tensors.image.data());
    } finally {
      Object.values(tensors).forEach((tensor) => tensor.delete());
    }
  }

  toPicture(values) {
    const [, height, width, channels] = this.card.outputs.image.shape;
    const picture = new ImageData(width, height);
    const { data } = picture; // it rounds and clamps what it is given
    for (let i = 0; i < width * height; i++) {
      for (let c = 0; c < 3; c++) data[4 * i + c] = (values[channels * i + (c % channels)] + 1) * 127.5;
      data[4 * i + 3] = 255;
    }
    return picture;
  }

  close() {
    this.model.delete();
  }
}
