// Lets any module ask for the page to be updated. main.js does the work.

/** Draws the page again, after a change that needs no new data. */
export const redraw = () => dispatchEvent(new Event("redraw"));

/** Loads and draws the view again, after the user changed something that is not in the URL. */
export const reload = () => dispatchEvent(new Event("reload"));
