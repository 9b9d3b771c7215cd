import { call } from "./api.js";
import { $, fromTemplate, paintAvatar, reporting } from "./page.js";
import { speak } from "./sound.js";
import { text, write } from "./strings.js";

const LANGUAGES = ["en", "ko"];

function confirmed(name) {
  const dialog = $("#confirm");
  write($("#confirm-title"), "forgetTitle", name);
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

function card(profile) {
  const item = fromTemplate("#profile");
  const form = $("form", item);
  const fields = form.elements;
  const path = `profiles/${encodeURIComponent(profile.voice_id)}`;

  function fill() {
    paintAvatar($(".avatar", item), profile.name, profile.voice_id);
    fields.nickname.value = profile.name;
    for (const code of LANGUAGES) {
      Object.assign(fields[code], { value: profile.spoken_names[code] ?? "", placeholder: text("notSaid") });
    }
    refresh();
  }

  // Only what was edited is sent, so that a rename can make the other spoken names afresh.
  const edited = () => LANGUAGES.filter((code) => fields[code].value !== (profile.spoken_names[code] ?? ""));

  function refresh() {
    $(".save", item).disabled = fields.nickname.value === profile.name && !edited().length;
    $(".saved", item).textContent = "";
    for (const code of LANGUAGES) $(`[data-hear=${code}]`, item).disabled = !fields[code].value.trim();
  }

  form.oninput = refresh;
  form.onsubmit = reporting(async () => {
    const spoken = Object.fromEntries(edited().map((code) => [code, fields[code].value.trim() || null]));
    profile = await call("PATCH", path, { name: fields.nickname.value, spoken_names: spoken });
    fill();
    $(".saved", item).textContent = text("saved");
  });
  for (const code of LANGUAGES) {
    $(`[data-hear=${code}]`, item).onclick = reporting(() => speak(fields[code].value, code));
  }
  $(".forget", item).onclick = reporting(async () => {
    if (!(await confirmed(profile.name))) return;
    await call("DELETE", path);
    await enter();
  });
  fill();
  return item;
}

export async function enter() {
  const profiles = await call("GET", "profiles");
  $("#profiles").replaceChildren(...profiles.map(card));
  $("#nobody").hidden = profiles.length > 0;
}
