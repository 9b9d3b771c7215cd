// The Enrol screen. Before an EnrolmentSession gives it its states, it is "naming" a new person,
// or "confirming" that an enrolled one's recordings are added to or replaced.
import { call, storedToken } from "../api.js";
import { $, make, notify, showState } from "../dom.js";
import { report } from "../errors.js";
import { onHealthCheck } from "../health.js";
import { language, write } from "../language.js";
import { askForToken } from "../token.js";
import { EnrolmentSession } from "./enrolment-session.js";

const BARS = 40;
const screen = $("[data-screen=enrol]");
let session = null;
let target = null; // { mode: "add" or "replace", name, voiceId }, for someone already enrolled
let wasLeftUnderWay = false;
let rendered = {}; // the state and the progress on show

export async function enter(query) {
  const mode = ["add", "replace"].find((name) => query.has(name));
  const isSame = !mode || (mode === target?.mode && query.get(mode) === target.voiceId);
  // Coming back to the screen goes on with the enrolment, or shows how it ended meanwhile.
  if (session && isSame && (wasLeftUnderWay || !session.isOver)) return session.resume();
  if (session?.state === "enrolled") $("#apply").reset();
  target = null;
  reset();
  if (!storedToken()) askForToken();
  if (mode) await askToConfirm(mode, query.get(mode));
}

export function leave() {
  wasLeftUnderWay = Boolean(session) && !session.isOver;
  session?.pause();
}

async function askToConfirm(mode, person) {
  const address = location.hash;
  showState(screen, "loading");
  try {
    const profile = await call("GET", `profiles/${encodeURIComponent(person)}`);
    if (location.hash !== address) return;
    target = { mode, name: profile.name, voiceId: profile.voice_id };
    write($("#target-title"), `${mode}Title`, profile.name);
    write($("#target-help"), `${mode}Help`, profile.name);
    $("#target-help").className = mode === "replace" ? "banner" : "soft";
    reset();
  } catch (error) {
    reset();
    report($("#apply-problem"), error);
  }
}

function reset() {
  const old = session;
  session = null;
  wasLeftUnderWay = false;
  old?.cancel();
  $("#apply-problem").hidden = $("#target-problem").hidden = $("#taken").hidden = true;
  $("#nickname").ariaInvalid = null;
  render();
}

/** `overrides` hold for this attempt alone, so that "a different person" never carries over. */
async function begin(overrides = {}) {
  reset();
  const name = target?.voiceId ?? $("#nickname").value;
  const options = target ? { [target.mode]: true, challenge: target.mode !== "add" } : {};
  const application = { name, language, ...options, ...overrides };
  const own = new EnrolmentSession(application, { onChange: render, onLevel });
  session = own;
  render();
  try {
    await own.start();
    if (session === own && own.isOver) reset(); // the screen was left while it started
  } catch (error) {
    if (session !== own) return;
    reset();
    refuse(error, name);
  }
}

function refuse(error, name) {
  // The server gives one code for these three.
  let invalid = target?.mode === "add" ? "profileFull" : "noSentences";
  if (/^[\s\p{Cf}]*$|\p{Cc}/u.test(name)) invalid = "badName";
  report($(target ? "#target-problem" : "#apply-problem"), error, { invalid_value: invalid });
  if (error.code !== "name_taken") return;
  $("#nickname").ariaInvalid = true;
  $("#taken").hidden = false;
  for (const mode of ["add", "replace"]) {
    $(`#taken .${mode}`).href = `#enrol?${new URLSearchParams({ [mode]: name })}`;
  }
}

function render() {
  const { state = target ? "confirming" : "naming", progress, error } = session ?? {};
  const name = target?.name ?? $("#nickname").value.trim();
  showState(screen, state);
  $("#record").ariaDisabled = state !== "prompting"; // `disabled` would drop the focus
  if (state === "enrolled")
    write($("#welcome"), target?.mode === "add" ? "added" : "welcome", name);
  else if (state === "ended") renderEnding(progress);
  else if (progress) renderStep(progress, name);
  $("#step-problem").hidden = true;
  if (error) report($("#step-problem"), error);
  if (state !== rendered.state || progress !== rendered.progress) onNewState(state);
  rendered = { state, progress };
}

function onNewState(state) {
  if (state !== "checking") {
    $("#gauge").replaceChildren(...Array.from({ length: BARS }, () => make("span")));
  }
  $("#gauge").style.removeProperty("--level");
  const focus = { prompting: "#record", expired: "#renew", enrolled: "#welcome", ended: "#ending" };
  if (focus[state]) $(focus[state]).focus();
}

function renderStep(progress, name) {
  const { stage, accepted, needed, code, dropped, prompt } = progress;
  if (Number.isFinite(session.secondsToPress))
    notify($("#countdown"), "countdown", session.secondsToPress);
  $("#countdown").hidden = stage !== "challenge" || session.state !== "prompting";
  if (progress === rendered.progress) return;
  const steps = Array.from({ length: needed + (target?.mode !== "add") }, (_, step) => {
    if (step < accepted) return make("li", "done", "✓");
    return make("li", step === accepted ? "now" : "", step < needed ? step + 1 : "★");
  });
  $("#steps").replaceChildren(...steps);
  write(
    $("#step-title"),
    stage === "challenge" ? "challenge" : "readAloud",
    name,
    accepted + 1,
    needed,
  );
  $("#advice").hidden = !code && !dropped;
  notify($("#cause"), dropped ? "dropped" : progress.advice_in, dropped);
  notify($("#tries"), code && "triesLeft", progress.tries_left);
  $("#prompt").replaceChildren(...prompt.map((line) => make("p", "", line)));
  $("#prompt").lang = session.application.language;
}

function renderEnding(progress) {
  const { code, enrolled_as: enrolledAs, advice_in: advice } = progress ?? {};
  let cause = code ? "tooManyRefusals" : "interrupted";
  if (!progress) cause = "serverForgot";
  if (code === "TIMED_OUT") cause = "timedOut";
  if (enrolledAs) cause = "alreadyEnrolled";
  write($("#ending"), cause, enrolledAs);
  notify($("#ending-advice"), cause === "tooManyRefusals" && advice);
  $("#different").hidden = $("#same").hidden = !enrolledAs;
  $("#again").hidden = Boolean(enrolledAs);
  if (!enrolledAs) return;
  write($("#different"), "different", enrolledAs);
  write($("#same"), "same", enrolledAs);
  $("#same").href = `#enrol?${new URLSearchParams({ add: enrolledAs })}`;
}

function onLevel(level, share) {
  if (share === null) return $("#gauge").style.setProperty("--level", level);
  const bar = $("#gauge").children[Math.floor(share * BARS)];
  bar.style.setProperty("--level", Math.max(level, bar.style.getPropertyValue("--level")));
  bar.className = "heard";
}

function goBack() {
  if (session?.state === "enrolled") $("#apply").reset();
  if (target) location.hash = "people";
  target = null;
  reset();
  $("#nickname").focus();
}

$("#apply").onsubmit = $("#target").onsubmit = (event) => {
  event.preventDefault();
  begin();
};
$("#nickname").oninput = reset;
$("#record").onclick = () => session.record();
$("#renew").onclick = () => session.renewChallenge();
$("#again").onclick = () => begin(session.application);
$("#different").onclick = () => begin({ different_person: true });
for (const button of screen.querySelectorAll(".back")) button.onclick = goBack;
onHealthCheck(() => session?.refresh());
window.addEventListener("pagehide", reset);
