// Each text in English, then Korean. {0} is the first value given with it, and so on.
export const STRINGS = {
  talk: ["Talk", "말하기"],
  enrol: ["Enrol", "등록"],
  people: ["People", "사람"],
  otherLanguage: ["한국어", "English"],
  theme: ["Switch between light and dark", "밝은 화면과 어두운 화면 전환"],
  privacy: [
    "A match personalises; it does not authenticate.",
    "목소리 인식은 맞춤 응답용이며 본인 인증 수단이 아닙니다.",
  ],
  tokenTitle: ["This needs the server's token", "서버 토큰이 필요합니다"],
  tokenHelp: [
    "Open the link that voxken serve printed, or paste it here.",
    "voxken serve가 출력한 링크를 열거나 여기에 붙여 넣으세요.",
  ],
  token: ["Token or link", "토큰 또는 링크"],
  unlock: ["Unlock", "확인"],
  wrongToken: ["The server does not accept that token.", "서버가 이 토큰을 받아들이지 않습니다."],
  oldLink: [
    "The token in that link is not this server's.",
    "링크의 토큰이 이 서버의 것이 아닙니다.",
  ],

  // The server, and what can go wrong in a request.
  serverUnreachable: [
    "The server cannot be reached. Is it still running?",
    "서버에 연결할 수 없습니다. 실행 중인지 확인해 주세요.",
  ],
  serverLoading: ["The server is loading its models.", "서버가 모델을 불러오고 있습니다."],
  serverFailed: [
    "The server's models have failed. Its log says why.",
    "서버의 모델에 문제가 생겼습니다. 서버 로그를 확인해 주세요.",
  ],
  waiting: ["One moment…", "잠시만요…"],
  noAnswer: [
    "The server did not answer. Try again.",
    "서버가 응답하지 않았습니다. 다시 시도해 주세요.",
  ],
  connectionLost: [
    "Listening stopped, because the connection was lost.",
    "연결이 끊겨 듣기를 멈췄습니다.",
  ],
  busy: [
    "The server was busy. Try again in a moment.",
    "서버가 바빴습니다. 잠시 후 다시 시도해 주세요.",
  ],
  needsToken: [
    "Enter the server's token, then try again.",
    "서버 토큰을 입력한 뒤 다시 시도해 주세요.",
  ],
  addressNotAllowed: [
    "The server does not allow this address. Start it with --allow-host.",
    "서버가 이 주소를 허용하지 않습니다. --allow-host 옵션으로 시작해 주세요.",
  ],
  tooSlow: [
    "The upload was too slow. Check the network.",
    "업로드가 너무 느렸습니다. 네트워크를 확인해 주세요.",
  ],
  tooLarge: ["That is more than the server takes.", "서버가 받을 수 있는 크기를 넘었습니다."],
  overMegabytes: ["The server takes files of up to {0} MB.", "서버는 {0}MB까지의 파일만 받습니다."],
  overMinutes: [
    "The server takes recordings of up to {0} minutes.",
    "서버는 {0}분까지의 녹음만 받습니다.",
  ],
  notAudio: [
    "This file is not audio, or it is damaged.",
    "오디오 파일이 아니거나 손상된 파일입니다.",
  ],
  textTooLong: ["That text is too long to speak.", "읽기에는 너무 긴 글입니다."],
  noModel: [
    "The server lacks a model that this needs.",
    "이 작업에 필요한 모델이 서버에 없습니다.",
  ],
  outOfMemory: ["The server ran out of memory.", "서버의 메모리가 부족했습니다."],
  personGone: ["This person is no longer enrolled.", "더 이상 등록되어 있지 않은 사람입니다."],
  unexpected: ["Something went wrong. Try again.", "문제가 생겼습니다. 다시 시도해 주세요."],

  // The microphone.
  needsTls: [
    "Browsers give the microphone only to localhost or HTTPS. Start the server with --certificate.",
    "마이크는 localhost나 HTTPS에서만 쓸 수 있습니다. 서버를 --certificate 옵션으로 시작해 주세요.",
  ],
  microphoneDenied: [
    "This page is not allowed to use the microphone. Allow it in the browser's settings.",
    "이 페이지는 마이크를 쓸 수 없습니다. 브라우저 설정에서 허용해 주세요.",
  ],
  microphoneMissing: [
    "No microphone was found. Connect one.",
    "마이크를 찾을 수 없습니다. 마이크를 연결해 주세요.",
  ],
  microphoneUnusable: [
    "The microphone cannot be used. Another program may have it.",
    "마이크를 쓸 수 없습니다. 다른 프로그램이 사용 중일 수 있습니다.",
  ],
  microphoneLost: [
    "The microphone was unplugged, or its permission was taken back.",
    "마이크 연결이 끊겼거나 사용 권한이 취소되었습니다.",
  ],

  // Talk.
  listen: ["Listen with the microphone", "마이크로 듣기"],
  idle: ["Press the microphone and speak", "마이크를 누르고 말해 보세요"],
  listening: ["Listening…", "듣고 있어요…"],
  hearing: ["Someone is speaking…", "말하는 중…"],
  opening: ["Opening the microphone…", "마이크를 여는 중…"],
  working: ["Working out the words…", "말을 알아듣는 중…"],
  finishing: ["Finishing the last turn…", "마지막 말을 정리하는 중…"],
  muted: ["Muted while the page speaks", "읽는 동안에는 듣지 않아요"],
  paused: ["The system has paused the microphone", "시스템이 마이크를 멈췄습니다"],
  loading: ["Waiting for the server's models…", "서버의 모델을 기다리는 중…"],
  stalled: ["Waiting for the server…", "서버를 기다리는 중…"],
  dropHint: ["Drop a recording here, or", "녹음 파일을 여기에 놓거나"],
  choose: ["choose a file", "파일 선택"],
  sayHint: ["Type something to hear it spoken", "들려줄 문장을 입력하세요"],
  say: ["Speak", "읽기"],
  stop: ["Stop", "멈춤"],
  preparing: ["Preparing the voice…", "음성을 준비하는 중…"],
  speaking: ["Speaking…", "읽는 중…"],
  nothingToSay: [
    "There is nothing in that text that can be spoken.",
    "소리 내어 읽을 수 있는 내용이 없습니다.",
  ],
  noVoice: [
    "The server has no voice that can speak this.",
    "이 글을 읽을 수 있는 음성이 서버에 없습니다.",
  ],
  queued: ["Waiting for earlier files…", "앞의 파일을 기다리는 중…"],
  uploading: ["Uploading…", "올리는 중…"],
  transcribing: ["Transcribing…", "받아쓰는 중…"],
  subtitles: ["Download subtitles:", "자막 내려받기:"],
  noTurns: [
    "Each turn appears here, with who said it.",
    "누가 무슨 말을 했는지 여기에 표시됩니다.",
  ],
  unknown: ["Unknown voice", "모르는 목소리"],
  too_short: ["Too short to tell", "너무 짧아 알 수 없음"],
  no_speech: ["No speech", "말소리 없음"],
  no_profiles: ["Nobody is enrolled yet", "등록된 사람 없음"],
  failed: ["The voice could not be checked", "목소리를 확인하지 못함"],
  unknownNumber: ["Unknown voice {0}", "모르는 목소리 {0}"],
  cutOff: ["Cut off before the voice was checked", "목소리를 확인하기 전에 끊김"],
  wordsFailed: ["The words could not be recognised.", "말을 받아쓰지 못했습니다."],
  seconds: ["{0} s", "{0}초"],
  stt: ["Words", "말"],
  speaker: ["Voice", "목소리"],
  join: ["Joined", "결과"],

  // An unknown turn.
  why: ["Why unknown?", "왜 모르나요?"],
  too_little_speech: [
    "There was too little speech to be sure. Say a longer sentence.",
    "확신하기에는 말이 너무 짧았습니다. 더 긴 문장으로 말해 주세요.",
  ],
  no_match: ["The voice is not like anyone enrolled.", "등록된 누구와도 닮지 않은 목소리입니다."],
  weak_match: [
    "The voice is like someone enrolled, but not enough to be sure. Come closer, or add recordings from this room.",
    "등록된 사람과 닮았지만 확신할 만큼은 아닙니다. 더 가까이에서 말하거나 이 방에서 녹음을 추가해 주세요.",
  ],
  two_alike: [
    "Two enrolled people match almost equally. Add recordings of each.",
    "등록된 두 사람과 거의 똑같이 닮았습니다. 두 사람의 녹음을 더 추가해 주세요.",
  ],
  speechHeard: ["Speech heard: {0} s.", "들린 말소리: {0}초."],
  nearest: [
    "Nearest: {0}. A name needs {1}.",
    "가장 가까운 사람: {0}. 이름을 붙이려면 {1} 이상이어야 합니다.",
  ],
  knownNow: [
    "Checked again, this is now recognised as {0}.",
    "다시 확인하니 이제 {0} 님으로 인식됩니다.",
  ],
  thatWasMe: ["That was me", "제가 한 말이에요"],
  whoAreYou: ["Who are you?", "누구신가요?"],
  addTurn: ["Add to my profile", "내 프로필에 추가"],
  turnAdded: ["Added to the profile of {0}.", "{0} 님의 프로필에 추가했습니다."],
  notTheirVoice: [
    "This does not sound enough like {0}, so it was not added.",
    "{0} 님의 목소리와 충분히 닮지 않아 추가하지 않았습니다.",
  ],
  soundsLike: [
    "Not added, because the profile would sound too much like {0}.",
    "프로필이 {0} 님과 너무 비슷해져서 추가하지 않았습니다.",
  ],
  profileFull: [
    "This profile holds all the recordings that it can. Replace the voice to start afresh.",
    "이 프로필에는 녹음을 더 담을 수 없습니다. 새로 시작하려면 목소리를 교체해 주세요.",
  ],

  // Enrol.
  enrolTitle: ["Enrol a voice", "목소리 등록"],
  enrolHelp: [
    "You read five short sets of sentences, then a few random words. It takes about a minute, alone in a quiet room. The recordings stay on the server's machine.",
    "짧은 문장 다섯 묶음과 무작위 단어 몇 개를 읽습니다. 조용한 곳에서 혼자 1분 정도면 됩니다. 녹음은 서버가 있는 기기에만 저장됩니다.",
  ],
  nickname: ["Nickname", "별명"],
  begin: ["Begin", "시작"],
  nameTaken: ["Someone already has that nickname.", "이미 쓰고 있는 별명입니다."],
  badName: [
    "A nickname needs 1 to 100 visible characters.",
    "별명은 보이는 글자 1~100자여야 합니다.",
  ],
  noSentences: [
    "This server's model cannot check words in this language. Switch the page's language.",
    "이 서버의 모델은 이 언어의 말을 확인할 수 없습니다. 페이지의 언어를 바꿔 주세요.",
  ],
  ifYours: ["If it is yours:", "본인의 별명이라면:"],
  addTitle: ["Add recordings of {0}", "{0} 님의 녹음 추가"],
  addHelp: [
    "Read five short sets of sentences from where you usually speak, with this microphone. The present recordings stay.",
    "평소 말하는 자리에서 이 마이크로 짧은 문장 다섯 묶음을 읽습니다. 지금 있는 녹음은 그대로 남습니다.",
  ],
  replaceTitle: ["Replace the voice of {0}", "{0} 님의 목소리 교체"],
  replaceHelp: [
    "Whoever reads now will be called {0}. Once the new recordings are accepted, all the present ones are erased for good.",
    "지금 읽는 사람이 앞으로 {0} 님으로 불립니다. 새 녹음이 통과되면 기존 녹음은 모두 영구히 지워집니다.",
  ],
  readAloud: [
    "{0}, step {1} of {2}: press Record and read aloud",
    "{0} 님, {1}/{2}단계: 녹음을 누르고 소리 내어 읽어 주세요",
  ],
  challenge: [
    "Last: press Record and say these words",
    "마지막: 녹음을 누르고 다음 단어를 말해 주세요",
  ],
  countdown: ["Press Record within {0} s", "{0}초 안에 녹음을 눌러 주세요"],
  expired: [
    "Those words have expired. Your recordings are kept.",
    "단어의 유효 시간이 지났습니다. 녹음은 그대로 남아 있습니다.",
  ],
  newWords: ["Show new words", "새 단어 보기"],
  triesLeft: ["Tries left: {0}", "남은 기회: {0}번"],
  dropped: [
    "Earlier recordings by another voice were dropped: {0}.",
    "목소리가 다른 앞의 녹음 {0}개를 뺐습니다.",
  ],
  tooManyRefusals: [
    "The enrolment ended, because too many recordings were refused",
    "거절된 녹음이 너무 많아 등록이 끝났습니다",
  ],
  timedOut: [
    "The enrolment ended, because nothing was recorded for too long",
    "오랫동안 녹음이 없어 등록이 끝났습니다",
  ],
  serverForgot: [
    "The enrolment was lost, because the server has restarted",
    "서버가 다시 시작되어 진행 중이던 등록이 사라졌습니다",
  ],
  interrupted: [
    "The enrolment was interrupted, and nothing was stored",
    "등록이 중단되어 아무것도 저장되지 않았습니다",
  ],
  alreadyEnrolled: ["This voice is already enrolled as {0}", "이미 {0} 님으로 등록된 목소리입니다"],
  same: ["I am {0}: add recordings", "제가 {0}입니다: 녹음 추가"],
  different: ["I am not {0}: start again", "저는 {0} 님이 아닙니다: 다시 시작"],
  startAgain: ["Start again", "다시 시작"],
  record: ["Record", "녹음"],
  recording: ["Recording…", "녹음 중…"],
  checking: ["Checking…", "확인 중…"],
  cancel: ["Cancel", "취소"],
  welcome: ["{0} is enrolled", "{0} 님이 등록되었습니다"],
  tryIt: ["Try it", "말해 보기"],
  added: ["The recordings of {0} were added", "{0} 님의 녹음을 추가했습니다"],
  done: ["Done", "완료"],

  // People.
  nobody: ["Nobody is enrolled yet.", "아직 등록된 사람이 없습니다."],
  spokenEn: ["Said in English", "영어로 부를 이름"],
  spokenKo: ["Said in Korean", "한국어로 부를 이름"],
  hearEn: ["Hear the English name", "영어 이름 듣기"],
  hearKo: ["Hear the Korean name", "한국어 이름 듣기"],
  notSaid: ["Not said", "부르지 않음"],
  needsLatin: ["Write this in Latin letters.", "로마자로 적어 주세요."],
  needsHangul: ["Write this in Hangul.", "한글로 적어 주세요."],
  addRecordings: ["Add recordings", "녹음 추가"],
  replaceVoice: ["Replace voice", "목소리 교체"],
  save: ["Save", "저장"],
  saving: ["Saving…", "저장 중…"],
  saved: ["Saved", "저장됨"],
  forget: ["Forget", "삭제"],
  keep: ["Keep", "그대로 두기"],
  forgetTitle: ["Forget {0}?", "{0} 님을 삭제할까요?"],
  forgetHelp: [
    "Their recordings and name are erased for good.",
    "녹음과 이름이 영구히 지워집니다.",
  ],
};
