// Lists the views. Each is a module with:
//   title, tab            its name, and the tab that it belongs under
//   query(place)          optional: the part of the place that decides what its figures stand for
//   load(query, place)    asks for its reports; `query.hide` leaves the user's text out
//   draw(data, place)     describes its content
//   toolbar(place)        optional: controls that stay in view while it loads
//   refreshAfter(data)    optional: milliseconds until its data is old, though no log has changed

import * as causes from "./causes/causes.js";
import * as compare from "./compare/compare.js";
import * as now from "./now/now.js";
import * as overview from "./overview/overview.js";
import * as collection from "./runs/collection.js";
import * as run from "./runs/run.js";
import * as runs from "./runs/runs.js";
import * as session from "./session/session.js";
import * as sessions from "./sessions/sessions.js";

const VIEWS = new Map(
  Object.entries({ overview, sessions, session, causes, now, compare, runs, run, collection }),
);

export const viewAt = (place) => VIEWS.get(place.view) ?? overview;
