"""`listen`."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from voxken.core.errors import VoxkenError
from voxken.interfaces.cli import options as o
from voxken.interfaces.cli.console import complain, meter, show, tell
from voxken.interfaces.cli.turns import describe

if TYPE_CHECKING:
    from voxken.core.audio import Floats
    from voxken.core.live import Event
    from voxken.listening.stream import LiveStream

_REDRAW_SECONDS = 0.1


def listen(
    source: Annotated[
        str | None,
        Option("--input", metavar="FILE", help="- is standard input. Default: the microphone."),
    ] = None,
    rate: Annotated[int | None, Option(help="The input is raw 16-bit PCM at this rate.")] = None,
    channels: Annotated[int, Option(help="Of raw PCM.")] = 1,
    as_json: o.Json = False,
    only_enrolled: Annotated[bool, Option("--only-enrolled", help="Ignore strangers.")] = False,
    reply: Annotated[
        str | None, Option(metavar="COMMAND_OR_URL", help="What answers each turn.")
    ] = None,
    output: Annotated[
        str | None, Option("-o", "--output", help="Write the replies to a file, and play nothing.")
    ] = None,
    pause: Annotated[
        float | None, Option(help="Seconds that end a turn. Default: it depends on the words.")
    ] = None,
    wake: Annotated[
        list[str] | None,
        Option(metavar="PHRASE", help="Ignore speech without this phrase. Repeat for several."),
    ] = None,
    follow_up: Annotated[
        float | None,
        Option(metavar="SECONDS", help="How long no phrase is needed after a reply. Default: 8."),
    ] = None,
    voice: o.Voice = None,
    language: o.Language = None,
    languages: o.Languages = None,
    model: o.Model = None,
    speaker_model: o.SpeakerModel = None,
    provider: o.Provider = None,
    npu_bundle: o.NpuBundle = None,
    vocabulary: o.Vocabulary = None,
    threads: o.Threads = None,
) -> None:
    """Take live turns, and answer them aloud."""
    from voxken.interfaces.cli.playback import Player, recorder

    is_terminal = sys.stderr.isatty()
    is_live = source is None or (source == "-" and not sys.stdin.seekable())
    chosen = {
        "pause": pause,
        "only_enrolled": only_enrolled or None,
        "wake": tuple(wake or ()) or None,
        "follow_up": follow_up,
    }
    options: dict[str, Any] = {name: value for name, value in chosen.items() if value is not None}
    failures: list[Exception] = []
    failed_turns = 0
    with suppress(KeyboardInterrupt), ExitStack() as cleanup:
        voxken = cleanup.enter_context(
            o.open_voxken(
                language=language, languages=languages, model=model, speaker_model=speaker_model,
                provider=provider, npu_bundle=npu_bundle, vocabulary=vocabulary, threads=threads,
            )
        )  # fmt: skip
        if is_live:
            voxken.warm(speech=reply is not None)
        enter = cleanup.enter_context
        sink = enter(recorder(output)) if output else enter(Player(voxken))
        stream = cleanup.enter_context(
            (voxken.listen if source is None else voxken.stream)(
                reply=reply,
                voice=voice,
                realtime=is_live,
                partials=is_terminal and is_live,
                **options,
            )
        )
        if source is None:
            tell("Listening. Ctrl-C ends it.")
        else:
            pieces = _pieces(source, rate, channels)
            threading.Thread(target=_feed, args=(stream, pieces, failures), daemon=True).start()
        status = _Status(is_terminal)
        cleanup.callback(status.erase)
        while event := status.next_event(stream):
            sink.take(event)
            _report(event, as_json, failures)
            failed_turns += _is_failed_turn(event)
    if failures:
        raise failures[0]
    if failed_turns:
        raise VoxkenError(f"{failed_turns} of the turns failed; --verbose shows where")


def _pieces(source: str, rate: int | None, channels: int) -> Iterator["Floats"]:
    from voxken.audio import decode
    from voxken.audio.pcm import PcmDecoder

    if rate is None and (source != "-" or sys.stdin.seekable()):
        yield from (piece.samples for piece in decode.stream(o.source_of(source)))
        return
    with open(0 if source == "-" else source, "rb", 0, closefd=source != "-") as pipe:
        if rate is None:
            yield from (piece.samples for piece in decode.as_it_arrives(pipe))
        else:
            yield from map(PcmDecoder(rate, channels).push, iter(lambda: pipe.read(1 << 15), b""))


def _feed(stream: "LiveStream", pieces: Iterator["Floats"], failures: list[Exception]) -> None:
    try:
        for samples in pieces:
            stream.push(samples)
    except Exception as error:
        if stream.state != "closed":
            failures.append(error)
    finally:
        stream.end()


def _is_failed_turn(event: "Event") -> bool:
    from voxken.core.live import HeardTurn, Ignored

    if isinstance(event, Ignored):
        return event.reason == "failed"
    return isinstance(event, HeardTurn) and bool(event.turn.errors)


def _report(event: "Event", as_json: bool, failures: list[Exception]) -> None:
    from voxken.core.live import HeardTurn, Ignored, Interrupted, Notice, ReplyEnded

    match event:
        case HeardTurn(turn=turn):
            times = ", ".join(f"{lane} {ms:.0f} ms" for lane, ms in turn.timings_ms.items())
            show(as_json, event.to_dict(), f"{describe(turn)}  ({times})")
            for error in turn.errors:
                complain(f"the {error.lane} lane failed: {error.message}")
        case ReplyEnded(text=text) if text:
            tell(f"  → {text}")
        case Ignored(reason="wake_phrase"):
            tell("  (listening)")
        case Interrupted():
            tell("  (interrupted)")
        case Notice(code="stream_failed"):
            failures.append(VoxkenError(event.message))
        case Notice():
            tell(f"warning: {event.message}")


class _Status:
    """One line at the foot of a terminal: the level, the state, and the words so far."""

    def __init__(self, is_shown: bool) -> None:
        self._is_shown, self._words = is_shown, ""

    def next_event(self, stream: "LiveStream") -> "Event | None":
        from voxken.core.live import PartialText

        if not self._is_shown:
            return stream.get()
        while (state := stream.state, event := stream.get(_REDRAW_SECONDS))[0] != "closed":
            if event:
                break
            line = f"{meter(stream.level, 12)} {state:<9} {self._words[-27:]}"
            print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
        self._words = event.text if isinstance(event, PartialText) else ""
        self.erase()
        return event

    def erase(self) -> None:
        if self._is_shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
