// Keeps the two choices that the browser stores: the theme, and whether the user's text is hidden.

import { redraw, reload } from "../core/events.js";

const THEMES = ["system", "light", "dark"];
const root = document.documentElement;

export const preferences = {
  theme: (root.dataset.theme = localStorage.theme ?? THEMES[0]),
  hideText: localStorage.hideText === "true",
};

export function nextTheme() {
  const theme = THEMES[(THEMES.indexOf(preferences.theme) + 1) % THEMES.length];
  preferences.theme = root.dataset.theme = localStorage.theme = theme;
  redraw();
}

export function toggleText() {
  localStorage.hideText = preferences.hideText = !preferences.hideText;
  reload();
}
