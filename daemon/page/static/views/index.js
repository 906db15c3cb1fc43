// Lists the views. Each is a module with:
//   title, tab            its name, and the tab that it belongs under
//   query(place)          optional: the part of the place that decides what its figures stand for
//   load(query, place)    asks for its reports; `query.hide` leaves the user's text out
//   draw(data, place)     describes its content
//   toolbar(place)        optional: controls that stay in view while it loads
//   refreshAfter(data)    optional: milliseconds until its data is old, though no log has changed

import { Failure } from "../daemon/api.js";

const PATHS = {
  overview: "./overview/overview.js",
  sessions: "./sessions/sessions.js",
  session: "./session/session.js",
  causes: "./causes/causes.js",
  now: "./now/now.js",
  compare: "./compare/compare.js",
  runs: "./runs/runs.js",
  run: "./runs/run.js",
  collection: "./runs/collection.js",
};
const NOT_IMPORTED = { title: "Loading" };
const imported = new Map();

const nameAt = ({ view }) => (Object.hasOwn(PATHS, view) ? view : "overview");

export const viewAt = (place) => imported.get(nameAt(place)) ?? NOT_IMPORTED;

/** Fetches the code of a place's view. The first view is drawn without waiting for the others. */
export async function importView(place) {
  const name = nameAt(place);
  try {
    if (!imported.has(name)) imported.set(name, await import(PATHS[name]));
  } catch (error) {
    throw error instanceof TypeError ? new Failure(0, error.message) : error;
  }
}

export const importAllViews = () =>
  Promise.all(Object.keys(PATHS).map((view) => importView({ view })));
