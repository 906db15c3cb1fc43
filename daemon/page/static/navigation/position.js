// Keeps the reader's scroll position and focus through live updates, and restores them on Back.

const positions = new Map(); // by history entry
let entry = history.state?.entry;
let lastLink = null;

history.scrollRestoration = "manual";
addEventListener("click", ({ target }) => (lastLink = target.closest("main a")), true);

const topOf = (element) => element.getBoundingClientRect().top;
const main = () => document.querySelector("main");

/** Notes the position in the history entry that was just left. Call it before drawing the next. */
export function leaveEntry() {
  const followed = lastLink?.isConnected && {
    address: lastLink.getAttribute("href"),
    top: topOf(lastLink),
    byKeyboard: lastLink.matches(":focus-visible"),
  };
  positions.set(entry, { scrollY, followed });
  [entry, lastLink] = [history.state?.entry, null];
}

/** Returns to where this entry was left, or else to the top. Call it once a new view is drawn. */
export function arrive() {
  const { scrollY = 0, followed } = positions.get(entry) ?? {};
  scrollTo(0, scrollY);
  const links = followed ? [...main().querySelectorAll("a")] : [];
  const [again] = links
    .filter((link) => link.getAttribute("href") === followed.address)
    .sort((a, b) => Math.abs(topOf(a) - followed.top) - Math.abs(topOf(b) - followed.top));
  if (again) scrollBy(0, topOf(again) - followed.top);
  if (again && followed.byKeyboard) again.focus({ preventScroll: true });
}

/** Runs `draw`, then scrolls so that what is under the pointer or the focus has not moved. */
export function withoutMoving(draw) {
  const pointed = [...document.querySelectorAll(".view :hover")].at(-1);
  const anchor = (pointed ?? document.activeElement).closest(".view :is(tr, li, section)");
  const before = anchor && topOf(anchor);
  draw();
  if (anchor?.isConnected && before < innerHeight) scrollBy(0, topOf(anchor) - before);
}

/** Runs `draw`. If that removes the focused element, its nearest ancestor takes the focus. */
export function withoutLosingFocus(draw) {
  const ancestors = [];
  for (let node = document.activeElement; main()?.contains(node); node = node.parentElement) {
    ancestors.push(node);
  }
  draw();
  const heir = ancestors.find((node) => node.isConnected);
  if (!heir || document.activeElement !== document.body) return;
  if (heir.tabIndex < 0) heir.tabIndex = -1;
  heir.focus({ preventScroll: true });
}
