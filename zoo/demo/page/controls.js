// Each kind of condition gets its controls from its card. `read()` gives the generator's inputs
// as they stand, and perhaps a note; it throws if there is nothing to draw.

import { chooser, element, labelled } from "./elements.js";
import { imageControls, labelMapControls } from "./painting.js";

function classControls({ condition }, changed) {
  let label = 0;
  const node = chooser("Class", condition.class_names, (i) => ((label = i), changed()));
  return { nodes: [node], read: () => ({ inputs: { label: [label] } }) };
}

export const wordsOf = (text) =>
  text.normalize("NFKC").toLowerCase().replace(/['\u2019]/g, "").match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

function textControls({ condition: { vocabulary, max_tokens: most, samples } }, changed) {
  const tokenOf = new Map(vocabulary.map((word, i) => [word, i + 1]));
  const box = element("textarea", { rows: 3, value: samples[0] ?? "", ariaLabel: "Caption", oninput: changed });
  let shown = 0;
  const onclick = () => ((box.value = samples[++shown % samples.length]), changed());

  function read() {
    const words = wordsOf(box.value);
    const known = words.filter((word) => tokenOf.has(word));
    const unknown = [...new Set(words.filter((word) => !tokenOf.has(word)))];
    if (!words.length) throw new Error("Describe the picture.");
    if (!known.length) throw new Error(`The model knows no word of “${box.value.slice(0, 200)}”.`);
    const notes = [
      unknown.length && `Left out unknown words: ${unknown.slice(0, 20).join(", ")}.`,
      known.length > most && `A caption ends after ${most} words. Left out: ${known.slice(most, most + 20).join(" ")}.`,
    ];
    const tokens = Array.from({ length: most }, (_, i) => tokenOf.get(known[i]) ?? 0);
    return { inputs: { tokens }, note: notes.filter(Boolean).join(" ") };
  }
  return { nodes: [box, element("button", { onclick, hidden: !samples.length }, "Another example")], read };
}

function embeddingControls({ condition: { samples, embedding_dim: length } }, changed) {
  const box = element("textarea", { rows: 6, value: samples[0]?.join(", ") ?? "", ariaLabel: "Embedding", oninput: changed });

  function read() {
    const embedding = (box.value.match(/[^\s,;[\]]+/g) ?? []).map(Number);
    if (embedding.length !== length || !embedding.every(Number.isFinite)) {
      throw new Error(`Paste an embedding of ${length} numbers.`);
    }
    return { inputs: { embedding } };
  }
  return { nodes: [box], read };
}

function codeControls({ condition }, changed) {
  const { categories = [], continuous = [] } = condition.code_names ?? {};
  const chosen = categories.map(() => 0);
  const choosers = categories.map((names, code) =>
    chooser(`Code ${code + 1}`, names, (i) => ((chosen[code] = i), changed())),
  );
  const sliders = continuous.map(() =>
    element("input", { type: "range", min: -2, max: 2, step: 0.05, value: 0, oninput: changed }),
  );

  function read() {
    const oneHots = categories.flatMap((names, code) => names.map((_, i) => Number(i === chosen[code])));
    const codes = [...oneHots, ...sliders.map((slider) => slider.valueAsNumber)];
    return { inputs: { codes: codes.length ? codes : [0] } };
  }
  return { nodes: [...choosers, ...sliders.map((slider, i) => labelled(continuous[i], slider))], read };
}

function attributeControls({ condition }, changed) {
  const parts = condition.attributes.map(({ name, kind, range, choices = ["no", "yes"], usual }) => {
    if (kind === "number") {
      const slider = element("input", { type: "range", min: -1, max: 1, step: "any", oninput: changed });
      slider.value = (2 * (usual - range[0])) / (range[1] - range[0]) - 1;
      return { node: labelled(name, slider), read: () => [slider.valueAsNumber] };
    }
    let chosen = kind === "choice" ? choices.indexOf(usual) : Number(usual);
    const titles = choices.map((choice) => `${name}: ${choice}`);
    const node = chooser(name, titles, (i) => ((chosen = i), changed()), chosen);
    return { node, read: () => (kind === "choice" ? choices.map((_, i) => Number(i === chosen)) : [2 * chosen - 1]) };
  });
  return { nodes: parts.map(({ node }) => node), read: () => ({ inputs: { label: parts.flatMap(({ read }) => read()) } }) };
}

export const CONTROLS = {
  class: classControls,
  attributes: attributeControls,
  text: textControls,
  embedding: embeddingControls,
  codes: codeControls,
  image: imageControls,
  label_map: labelMapControls,
};
