"""What the decoder must know of a converted model, stored beside its graphs."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Spec:
    mel_bins: int
    width: int
    heads: int
    layers: int  # of the decoder
    context: int  # the most tokens that it can attend to
    end: int  # every token from here up is special
    start: int
    previous: int
    transcribe: int
    no_speech: int
    no_timestamps: int
    languages: dict[str, int]  # empty for an English-only model
    suppressed: list[int]

    def save(self, folder: Path) -> None:
        (folder / "spec.json").write_text(json.dumps(asdict(self)), "utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Spec":
        return cls(**json.loads((folder / "spec.json").read_text("utf-8")))
