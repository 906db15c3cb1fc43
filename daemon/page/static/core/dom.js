// Describes elements, and brings the page in line with a description. Elements are reused, so
// that a live update keeps the focus, the selection and what is being typed.

const SVG = "http://www.w3.org/2000/svg";
// Control characters, and those that reorder the text around them.
const UNPRINTABLE = /[\p{Cc}\p{Bidi_Control}]/gu;
const PROPERTIES = ["spec", "selected"]; // set on the object, and not as attributes
const slots = new WeakMap();
const drawnProps = new WeakMap();

/**
 * Describes an element. `tag` may carry classes: `div.card.wide`. A child that is a string is only
 * ever text. The prop `key` keeps an element's identity when its position changes.
 */
export function h(tag, props, ...children) {
  const [name, ...classes] = tag.split(".");
  const all = [...classes, props?.class].filter(Boolean).join(" ");
  return { name, props: { ...props, class: all || null }, children };
}

/** Makes `children` the content of `parent`. */
export function render(parent, ...children) {
  const unused = new Map([...parent.childNodes].map((node) => [slots.get(node), node]));
  const nodes = withSlots(children, "").map(([slot, child]) => {
    const old = unused.get(slot);
    unused.delete(slot);
    const node = child.name ? element(parent, old, child) : text(old, child);
    slots.set(node, slot);
    return node;
  });
  arrange(parent, nodes);
}

/** Flattens nested children, and names each by its key or else by its place in the nesting. */
function withSlots(children, path) {
  return children.flatMap((child, index) => {
    if (Array.isArray(child)) return withSlots(child, `${path}${index}.`);
    if (child == null || child === false || child === "") return [];
    const key = child.props?.key;
    return [[key == null ? `${path}${index}` : `key ${key}`, child]];
  });
}

/** Puts the nodes in order. The focused one is never moved, since that would blur it. */
function arrange(parent, nodes) {
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) if (!kept.has(node)) node.remove();
  let previous = null;
  const next = () => (previous ? previous.nextSibling : parent.firstChild);
  for (const node of nodes) {
    if (node.contains(document.activeElement)) while (next() !== node) next().remove();
    else if (next() !== node) parent.insertBefore(node, next());
    previous = node;
  }
}

function text(old, value) {
  const content = String(value).replace(UNPRINTABLE, escaped);
  if (old?.nodeType !== Node.TEXT_NODE) return new Text(content);
  if (old.data !== content) old.data = content;
  return old;
}

const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;

function element(parent, old, { name, props, children }) {
  const space = name === "svg" ? SVG : parent.namespaceURI;
  const node = old?.localName === name ? old : document.createElementNS(space, name);
  const before = drawnProps.get(node) ?? {};
  if (!name.includes("-")) render(node, children); // a custom element draws itself
  for (const prop of Object.keys({ ...before, ...props })) {
    if (prop !== "key" && props[prop] !== before[prop]) set(node, prop, props[prop]);
  }
  drawnProps.set(node, props);
  return node;
}

function set(node, prop, value) {
  if (prop.startsWith("on") || PROPERTIES.includes(prop)) node[prop] = value ?? null;
  else if (prop === "style") node.style.cssText = value ?? "";
  else if (prop === "value" && node.localName === "input") {
    if (node.value !== (value ?? "")) node.value = value ?? "";
  } else if (value == null || (value === false && !prop.startsWith("aria-")))
    node.removeAttribute(prop);
  else node.setAttribute(prop, value);
}
