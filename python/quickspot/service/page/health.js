// The list of cameras, and what is wrong with them or with the service.

import { byId, fill, html, number, sentence } from "./dom.js";

const WORDS = {
  starting: "connecting",
  counting: "counting",
  waiting: "waiting for the next clip",
  offline: "offline",
  failed: "failed",
  finished: "finished survey",
};
const REMEDIES = {
  offline: "Check its power, its network and its source in the site file. Counting goes on by itself when it is back.",
  failed: "Check its source, password and model, and restart the service if you change them. It is tried again meanwhile.",
};

const notice = (tone, ...text) => html("p", { class: `notice ${tone}` }, text);

export function showHealth({ status, problems, cameras }, current) {
  fill(byId("problems"), problems.map((text) => notice(status === "failing" ? "bad" : "warn", text)));
  fill(byId("cameras"), cameras.map((camera) =>
    html("a", { href: `#${encodeURIComponent(camera.name)}`, title: camera.name, "aria-current": camera.name === current ? "page" : null },
      html("span", { class: `dot ${toneOf(camera)}` }),
      html("b", {}, camera.name),
      html("span", { class: "quiet" }, camera.doubts.join(", ") || camera.state))));
  const camera = cameras.find(({ name }) => name === current);
  const details = [WORDS[camera.state]];
  if (camera.rate !== null) details.push(`${number(camera.rate)} frames a second`);
  if (camera.lag >= 2) details.push(`${number(camera.lag)} s behind`);
  // On a phone the list scrolls sideways.
  if (byId("title").textContent !== current) byId("cameras").querySelector("[aria-current]").scrollIntoView({ block: "nearest", inline: "center" });
  byId("title").textContent = current;
  document.title = `${current} · quickspot`;
  fill(byId("health"), [html("span", { class: `dot ${toneOf(camera)}` }), ` ${details.join(" · ")}`]);
  fill(byId("trouble"), [
    camera.trouble && notice("bad", sentence(camera.trouble), " ", REMEDIES[camera.state]),
    ...camera.advice.map((text) => notice("warn", sentence(text))),
  ]);
}

export function showNoAnswer() {
  fill(byId("problems"), [notice("bad", "The service does not answer, so this page is out of date. Check that quickspot serve is running.")]);
}

function toneOf({ state, trouble, doubts }) {
  if (trouble) return "bad";
  if (doubts.length) return "warn";
  return ["counting", "waiting"].includes(state) ? "good" : "idle";
}
