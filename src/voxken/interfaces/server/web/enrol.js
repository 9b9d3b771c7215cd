import { call } from "./api.js";
import { $, make, reporting, show } from "./page.js";
import { openMicrophone, wavOf } from "./sound.js";
import { language, text, write } from "./strings.js";

const BARS = 40;
let current = null; // { microphone, progress, blocks, onFull }

function showCard(id) {
  for (const card of ["apply", "reading", "enrolled"]) $(`#${card}`).hidden = card !== id;
}

function setButton(key) {
  write($("#record span"), key);
  $("#record").ariaDisabled = key !== "record"; // not `disabled`, which would drop the focus
  $("#reading").classList.toggle("recording", key === "recording");
}

function takeBlock(block, level) {
  if (!current?.progress) return;
  const { blocks, microphone, progress } = current;
  if (!blocks) return $("#gauge").style.setProperty("--level", level);
  const share = (blocks.push(block) * block.length) / (progress.set_seconds * microphone.rate);
  if (share >= 1) return current.onFull();
  const bar = $("#gauge").children[Math.floor(share * BARS)];
  bar.style.setProperty("--level", Math.max(level, bar.style.getPropertyValue("--level")));
  bar.className = "heard";
}

function showProgress(progress) {
  const { stage, accepted, needed } = (current.progress = progress);
  if (stage === "recording" || stage === "challenge") {
    const state = (step) => (step < accepted ? "done" : step === accepted ? "now" : "");
    const label = (step) => (step < accepted ? "✓" : step < needed ? step + 1 : "★");
    $("#steps").replaceChildren(...Array.from({ length: needed + 1 }, (_, step) => make("li", state(step), label(step))));
    write($("#step-title"), stage === "challenge" ? "challenge" : "readAloud", accepted + 1, needed);
    show($("#advice"), progress.advice);
    $("#prompt").replaceChildren(...progress.prompt.map((line) => make("p", "", line)));
    $("#gauge").replaceChildren(...Array.from({ length: BARS }, () => make("span")));
    setButton("record");
    showCard("reading");
    return $("#record").focus();
  }
  current.progress = null;
  leave();
  if (stage === "enrolled") {
    write($("#welcome"), "welcome", $("#nickname").value);
    $("#apply").reset();
    $("#replace").hidden = $("#different").hidden = true;
    showCard("enrolled");
    return $("#welcome").focus();
  }
  show($("#apply-problem"), progress.advice);
  if (progress.code === "ALREADY_ENROLLED") $("#different").hidden = false;
  $("#nickname").focus();
}

export function leave() {
  current?.microphone?.close();
  if (current?.progress) call("DELETE", `enrollments/${current.progress.id}`).catch(() => {});
  current = null;
  showCard("apply");
}

$("#apply").onsubmit = reporting(async () => {
  if (current) return;
  const own = (current = {});
  show($("#apply-problem"), null);
  try {
    own.microphone = await openMicrophone(takeBlock);
    const progress = await call("POST", "enrollments", {
      name: $("#nickname").value,
      language,
      replace: $("#replace input").checked,
      different_person: $("#different input").checked,
    });
    if (current === own) showProgress(progress);
    else own.microphone.close();
  } catch (error) {
    leave();
    if (error.code !== "name_taken") throw error;
    show($("#apply-problem"), text("nameTaken"));
    $("#replace").hidden = false;
  }
});

$("#record").onclick = reporting(async () => {
  if ($("#record").ariaDisabled === "true") return;
  const own = current;
  setButton("recording");
  $("#gauge").style.removeProperty("--level");
  await new Promise((onFull) => Object.assign(own, { blocks: [], onFull }));
  const recording = wavOf(own.blocks, own.microphone.rate);
  own.blocks = null;
  setButton("checking");
  let progress = own.progress; // after a failed send, the same step is asked again
  try {
    progress = await call("POST", `enrollments/${progress.id}/sets`, recording);
  } finally {
    if (current === own) showProgress(progress);
  }
});

$("#cancel").onclick = $("#another").onclick = () => {
  leave();
  $("#nickname").focus();
};
$("#nickname").oninput = () => {
  $("#replace").hidden = true;
  $("#replace input").checked = false;
};
