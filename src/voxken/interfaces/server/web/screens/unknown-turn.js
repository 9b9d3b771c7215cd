// For the token's holder, on an unknown turn's card: why it is unknown, and "That was me".
// The server keeps no turn's sound, so the card sends its own copy again.
import { call, upload } from "../api.js";
import { $, fromTemplate, make, notify, showState } from "../dom.js";
import { report } from "../errors.js";
import { write } from "../language.js";

const REASONS = ["too_little_speech", "no_match", "weak_match", "two_alike"];
const REFUSALS = { INCONSISTENT_SPEAKER: "notTheirVoice", ALREADY_ENROLLED: "soundsLike" };

const percent = (share) => `${Number((100 * share).toFixed(1))}%`;

/** The panel's states are offered, waiting, choosing and added. */
export function offerHelp(card, audio) {
  const panel = fromTemplate("#unknown-turn");
  const [problem, people] = [$(".problem", panel), $("select", panel)];

  /** `work` gives the next state. After a failure, the panel offers its buttons again. */
  const step = (work, messages) => async (event) => {
    event.preventDefault();
    notify(problem, null);
    showState(panel, "waiting");
    const next = await work().catch((error) => report(problem, error, messages));
    showState(panel, next ?? "offered");
    $(next === "choosing" ? "select" : ".mine", panel).focus();
  };

  $(".why", panel).onclick = step(async () => {
    const speaker = await upload("identify", { file: audio, explain: true });
    $(".explanation", panel).replaceChildren(...explained(speaker));
  });
  $(".mine", panel).onclick = step(async () => {
    const profiles = await call("GET", "profiles");
    // Nobody is chosen in advance: a hasty press must not add a voice to the nearest profile.
    const options = profiles.map(({ name, voice_id: id }) => new Option(name, id));
    people.replaceChildren(people.firstElementChild, ...options);
    people.value = "";
    return "choosing";
  });
  $(".back", panel).onclick = step(async () => "offered");
  $("form", panel).onsubmit = step(
    async () => {
      const [{ value: voiceId, text: name }] = people.selectedOptions;
      const answer = await upload(`profiles/${voiceId}/recordings`, { file: audio });
      if (!answer.ok) {
        notify(problem, REFUSALS[answer.code] ?? answer.advice_in, answer.enrolled_as ?? name);
        return "offered";
      }
      write($(".added", panel), "turnAdded", name);
      $(".explanation", panel).replaceChildren();
      return "added";
    },
    { invalid_value: "profileFull" },
  );
  showState(panel, "offered");
  $(".timeline", card).before(panel);
}

function explained({ status, name, explanation }) {
  const paragraph = (...message) => {
    const element = make("p");
    write(element, ...message);
    return element;
  };
  if (name) return [paragraph("knownNow", name)];
  if (status !== "unknown") return [paragraph(status)];
  const { reason, nearest = [], speech_seconds: seconds, required_confidence: bar } = explanation;
  const scored = (nearest ?? []).filter(({ confidence }) => confidence !== null);
  const people = scored.map((person) => `${person.name} ${percent(person.confidence)}`);
  return [
    paragraph(REASONS.includes(reason) ? reason : "no_match"),
    paragraph("speechHeard", seconds.toFixed(1)),
    ...(people.length ? [paragraph("nearest", people.join(", "), percent(bar))] : []),
  ];
}
