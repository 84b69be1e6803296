// Strings become text nodes here, so nothing from a card or a user is ever read as HTML.

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const row = (...children) => element("div", { className: "row" }, ...children);

export const labelled = (text, ...children) => element("label", {}, element("span", {}, text), ...children);

/** One button for each choice, of which one is pressed, or a menu if there are many. */
export function chooser(title, choices, onChoice, first = 0) {
  if (choices.length > 24) {
    const options = choices.map((choice) => element("option", {}, choice));
    const menu = element("select", { onchange: () => onChoice(menu.selectedIndex) }, ...options);
    menu.selectedIndex = first;
    return labelled(title, menu);
  }
  const mark = (chosen) => buttons.forEach((button, i) => button.setAttribute("aria-pressed", i === chosen));
  const buttons = choices.map((choice, i) => element("button", { onclick: () => (mark(i), onChoice(i)) }, choice));
  mark(first);
  return Object.assign(row(...buttons), { role: "group", ariaLabel: title });
}
