// Each text in English, then Korean.
const STRINGS = {
  talk: ["Talk", "말하기"],
  enrol: ["Enrol", "등록"],
  people: ["People", "사람"],
  otherLanguage: ["한국어", "English"],
  theme: ["Switch between light and dark", "밝은 화면과 어두운 화면 전환"],
  privacy: ["A match personalises; it does not authenticate.", "목소리 인식은 맞춤 응답용이며 본인 인증 수단이 아닙니다."],
  tokenTitle: ["This needs the server's token", "서버 토큰이 필요합니다"],
  tokenHelp: ["Open the link that voxken serve printed, or paste it here.", "voxken serve가 출력한 링크를 열거나 여기에 붙여 넣으세요."],
  token: ["Token or link", "토큰 또는 링크"],
  unlock: ["Unlock", "확인"],
  offline: ["The server cannot be reached. Is it still running?", "서버에 연결할 수 없습니다. 실행 중인지 확인해 주세요."],
  needsTls: ["Browsers give the microphone only to localhost or HTTPS. Start the server with --certificate.", "마이크는 localhost나 HTTPS에서만 쓸 수 있습니다. 서버를 --certificate 옵션으로 시작해 주세요."],
  noMicrophone: ["The microphone cannot be used. Connect one, and allow this page to use it.", "마이크를 쓸 수 없습니다. 마이크를 연결하고 이 페이지의 사용을 허용해 주세요."],
  listen: ["Listen with the microphone", "마이크로 듣기"],
  idle: ["Press the microphone and speak", "마이크를 누르고 말해 보세요"],
  listening: ["Listening…", "듣고 있어요…"],
  hearing: ["Someone is speaking…", "말하는 중…"],
  dropHint: ["Drop a recording here, or", "녹음 파일을 여기에 놓거나"],
  choose: ["choose a file", "파일 선택"],
  sayHint: ["Type something to hear it spoken", "들려줄 문장을 입력하세요"],
  say: ["Speak", "읽기"],
  noTurns: ["Each turn appears here, with who said it.", "누가 무슨 말을 했는지 여기에 표시됩니다."],
  unknown: ["Unknown voice", "모르는 목소리"],
  too_short: ["Too short to tell", "너무 짧아 알 수 없음"],
  no_speech: ["No speech", "말소리 없음"],
  no_profiles: ["Nobody is enrolled yet", "등록된 사람 없음"],
  failed: ["The voice could not be checked", "목소리를 확인하지 못함"],
  alsoHeard: ["Also heard: {}", "함께 들린 말: {}"],
  seconds: ["{} s", "{}초"],
  stt: ["Words", "말"],
  speaker: ["Voice", "목소리"],
  join: ["Joined", "결과"],
  enrolTitle: ["Enrol a voice", "목소리 등록"],
  enrolHelp: ["You read five short sets of sentences, then a few random words. It takes about a minute, alone in a quiet room. The recordings stay on the server's machine.", "짧은 문장 다섯 묶음과 무작위 단어 몇 개를 읽습니다. 조용한 곳에서 혼자 1분 정도면 됩니다. 녹음은 서버가 있는 기기에만 저장됩니다."],
  nickname: ["Nickname", "별명"],
  begin: ["Begin", "시작"],
  nameTaken: ["Someone already has that nickname.", "이미 쓰고 있는 별명입니다."],
  replace: ["That is me: record my voice afresh", "제 별명입니다. 목소리를 다시 녹음합니다"],
  different: ["I am a different person who sounds alike", "목소리가 비슷한 다른 사람입니다"],
  readAloud: ["Step {} of {}: press Record and read aloud", "{}/{}단계: 녹음을 누르고 소리 내어 읽어 주세요"],
  challenge: ["Last: press Record and say these words", "마지막: 녹음을 누르고 다음 단어를 말해 주세요"],
  record: ["Record", "녹음"],
  recording: ["Recording…", "녹음 중…"],
  checking: ["Checking…", "확인 중…"],
  cancel: ["Cancel", "취소"],
  welcome: ["{} is enrolled", "{} 님이 등록되었습니다"],
  tryIt: ["Try it", "말해 보기"],
  another: ["Enrol someone else", "다른 사람 등록"],
  nobody: ["Nobody is enrolled yet.", "아직 등록된 사람이 없습니다."],
  spokenEn: ["Said in English", "영어로 부를 이름"],
  spokenKo: ["Said in Korean", "한국어로 부를 이름"],
  hearEn: ["Hear the English name", "영어 이름 듣기"],
  hearKo: ["Hear the Korean name", "한국어 이름 듣기"],
  notSaid: ["Not said", "부르지 않음"],
  save: ["Save", "저장"],
  saved: ["Saved", "저장됨"],
  forget: ["Forget", "삭제"],
  keep: ["Keep", "그대로 두기"],
  forgetTitle: ["Forget {}?", "{} 님을 삭제할까요?"],
  forgetHelp: ["Their recordings and name are erased for good.", "녹음과 이름이 영구히 지워집니다."],
};

export let language = localStorage.getItem("language") ?? (navigator.language.startsWith("ko") ? "ko" : "en");

export function text(key, ...values) {
  return STRINGS[key][Number(language === "ko")].replaceAll("{}", () => values.shift());
}

export function write(element, key, ...values) {
  Object.assign(element.dataset, { text: key, values: JSON.stringify(values) });
  element.textContent = text(key, ...values);
}

export function translate(root) {
  document.documentElement.lang = language;
  for (const element of root.querySelectorAll("[data-text]")) {
    element.textContent = text(element.dataset.text, ...JSON.parse(element.dataset.values ?? "[]"));
  }
  for (const element of root.querySelectorAll("[data-label]")) {
    element.ariaLabel = element[element.matches("input") ? "placeholder" : "title"] = text(element.dataset.label);
  }
  return root;
}

export function switchLanguage() {
  localStorage.setItem("language", (language = language === "ko" ? "en" : "ko"));
  translate(document);
}
