// Describing elements, and bringing the page in line with a description. Elements are reused,
// so that a live update keeps the focus, the scroll position and what is being typed.

const SVG = "http://www.w3.org/2000/svg";
// Control characters, and those that reorder the text around them.
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}]/gu;
const drawn = new WeakMap();

/** `tag` may carry classes: `div.card.wide`. A child that is a string is only ever text. */
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split(".");
  const all = [...classes, props?.class].filter(Boolean).join(" ");
  return { name, props: { ...props, class: all || null }, children };
}

export function render(parent, ...children) {
  const wanted = children.flat(Infinity);
  wanted.forEach((child, index) => {
    const old = parent.childNodes[index];
    const node = child?.name ? element(parent, old, child) : text(old, child);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

// An absent child stays as empty text, so that its siblings keep their places.
function text(old, value) {
  const content = String(value === false ? "" : (value ?? "")).replace(UNPRINTABLE, escaped);
  if (old?.nodeType !== Node.TEXT_NODE) return new Text(content);
  if (old.data !== content) old.data = content;
  return old;
}

const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

function element(parent, old, { name, props, children }) {
  const reused = old?.localName === name && drawn.get(old).key === props.key;
  const space = name === "svg" ? SVG : parent.namespaceURI;
  const node = reused ? old : document.createElementNS(space, name);
  const before = reused ? drawn.get(old) : {};
  if (!name.includes("-")) render(node, children); // a custom element draws itself
  for (const prop of Object.keys({ ...before, ...props })) {
    if (prop !== "key" && props[prop] !== before[prop]) set(node, prop, props[prop]);
  }
  drawn.set(node, props);
  return node;
}

function set(node, prop, value) {
  if (prop.startsWith("on") || prop === "spec" || prop === "selected") node[prop] = value ?? null;
  else if (prop === "style") node.style.cssText = value ?? "";
  else if (value == null || (value === false && !prop.startsWith("aria-")))
    node.removeAttribute(prop);
  else node.setAttribute(prop, value);
  if (prop === "value" && node.localName === "input") node.value = value ?? "";
}
