// The People screen. Its states are loading, locked, failed, empty and listed.
import { call } from "../api.js";
import { stopSpeaking, toggleSpeech } from "../audio/speech.js";
import { $, fromTemplate, notify, paintAvatar, showState } from "../dom.js";
import { report } from "../errors.js";
import { health, onHealthCheck } from "../health.js";
import { write } from "../language.js";

const LANGUAGES = ["en", "ko"];
const FIELDS = ["name", ...LANGUAGES];
const INVALID = { name: "badName", en: "needsLatin", ko: "needsHangul" };
const screen = $("[data-screen=people]");
const cards = new Map(); // by Voice ID; they outlive a refresh, and so does what is typed in them

export async function enter() {
  if (!cards.size && screen.dataset.state !== "failed") showState(screen, "loading");
  try {
    list(await call("GET", "profiles"));
  } catch (error) {
    report($("#people-problem"), error);
    showState(screen, error.status === 401 ? "locked" : "failed");
  }
}

export const leave = stopSpeaking;

onHealthCheck(() => {
  if (!screen.hidden && screen.dataset.state === "failed" && health !== "unreachable") enter();
});

function list(profiles) {
  for (const voiceId of cards.keys()) {
    if (!profiles.some((profile) => profile.voice_id === voiceId)) remove(voiceId);
  }
  profiles.forEach((profile, index) => {
    if (!cards.has(profile.voice_id)) cards.set(profile.voice_id, new PersonCard(profile));
    const card = cards.get(profile.voice_id);
    card.update(profile);
    const place = $("#profiles").children[index] ?? null;
    if (place !== card.element) $("#profiles").insertBefore(card.element, place);
  });
  showState(screen, cards.size ? "listed" : "empty");
}

function remove(voiceId) {
  cards.get(voiceId)?.element.remove();
  cards.delete(voiceId);
  if (!cards.size) showState(screen, "empty");
}

function confirmForgetting(name) {
  const dialog = $("#confirm");
  write($("#confirm-title"), "forgetTitle", name);
  dialog.returnValue = "no";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

/** Its states are unchanged, edited, saving and saved. */
class PersonCard {
  element = fromTemplate("#profile");
  #stored = { name: "", en: "", ko: "" }; // each field as the server last gave it
  #voiceId;

  constructor({ voice_id: voiceId }) {
    this.#voiceId = voiceId;
    const form = $("form", this.element);
    form.oninput = ({ target }) => {
      this.#clearProblem(target.name);
      this.#refresh("unchanged");
    };
    form.onsubmit = (event) => {
      event.preventDefault();
      if (this.element.dataset.state === "edited") this.#save();
    };
    for (const code of LANGUAGES) {
      const button = $(`[data-hear=${code}]`, form);
      button.onclick = () =>
        toggleSpeech(button, this.#problem(code), this.#input(code).value, code);
    }
    for (const mode of ["add", "replace"]) $(`.${mode}`, form).href = `#enrol?${mode}=${voiceId}`;
    $(".forget", form).onclick = () => this.#forget();
  }

  /** A field takes the server's value, unless it has been typed in since it was as in `base`. */
  update(profile, base = this.#stored, state = "unchanged") {
    const values = { ...profile.spoken_names, name: profile.name };
    this.#stored = Object.fromEntries(FIELDS.map((field) => [field, values[field] ?? ""]));
    for (const field of FIELDS) {
      if (this.#input(field).value === base[field]) this.#input(field).value = this.#stored[field];
    }
    paintAvatar($(".avatar", this.element), profile.name, profile.voice_id);
    this.#refresh(state);
  }

  #input(field) {
    return $(`input[name=${field}]`, this.element);
  }

  #problem(field) {
    return $(`[data-problem=${field}]`, this.element);
  }

  #clearProblem(field) {
    this.#problem(field).hidden = this.#problem("card").hidden = true;
    this.#input(field).ariaInvalid = null;
  }

  #edits() {
    const typed = FIELDS.map((field) => [field, this.#input(field).value]);
    return Object.fromEntries(typed.filter(([field, value]) => value !== this.#stored[field]));
  }

  #refresh(stateIfUnedited) {
    this.#enter(Object.keys(this.#edits()).length ? "edited" : stateIfUnedited);
    for (const code of LANGUAGES) {
      $(`[data-hear=${code}]`, this.element).disabled = !this.#input(code).value.trim();
    }
  }

  #enter(state) {
    showState(this.element, state);
    $(".save", this.element).ariaDisabled = state !== "edited"; // `disabled` would drop the focus
  }

  /** Only what was edited is sent, so that a change made on another device stays. */
  async #save() {
    const edits = this.#edits();
    const spoken = LANGUAGES.filter((code) => code in edits);
    const changes = {
      name: edits.name,
      spoken_names: Object.fromEntries(spoken.map((code) => [code, edits[code].trim() || null])),
    };
    FIELDS.forEach((field) => this.#clearProblem(field));
    this.#enter("saving");
    try {
      const profile = await call("PATCH", `profiles/${this.#voiceId}`, changes);
      this.update(profile, { ...this.#stored, ...edits }, "saved");
    } catch (error) {
      this.#refresh("unchanged");
      const field = error.code === "name_taken" ? "name" : error.param?.split(".").at(-1);
      if (!FIELDS.includes(field)) return report(this.#problem("card"), error);
      report(this.#problem(field), error, { invalid_value: INVALID[field] });
      this.#input(field).ariaInvalid = true;
      this.#input(field).focus();
    }
  }

  async #forget() {
    if (!(await confirmForgetting(this.#stored.name))) return;
    notify(this.#problem("card"), null);
    try {
      await call("DELETE", `profiles/${this.#voiceId}`);
    } catch (error) {
      if (error.code !== "profile_not_found") return report(this.#problem("card"), error);
    }
    remove(this.#voiceId);
  }
}
