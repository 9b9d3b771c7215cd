"""Where a reply's text comes from: a function, a command, or an OpenAI-compatible chat endpoint."""

import codecs
import json
import os
import shlex
import shutil
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial

from voxken.conversation.reasoning import without_reasoning
from voxken.core.cancel import CancelToken
from voxken.core.errors import InvalidInput, VoxkenError
from voxken.core.live import HeardTurn, ListenOptions
from voxken.runtime.child import kill_with_children

ReplyFunction = Callable[[HeardTurn], str | Iterable[str] | None]


class Responder(ABC):
    has_side_effects = True  # if not, it may be asked before the turn is final

    @abstractmethod
    def __call__(self, heard: HeardTurn, cancel: CancelToken) -> Iterable[str]: ...

    def remember(self, heard: HeardTurn, said: str, time: float) -> None:  # noqa: B027
        """The reply to a final turn is over, and `said` is as much of it as was played."""


def responder_for(reply: str | ReplyFunction, options: ListenOptions) -> Responder:
    if isinstance(reply, str):
        if not reply.lower().startswith(("http://", "https://")):
            return Command(reply)
        from voxken.conversation.chat import Chat  # imports the HTTP client

        return Chat(reply, options)
    return Function(reply)


class Function(Responder):
    def __init__(self, reply: ReplyFunction) -> None:
        self._reply = reply

    def __call__(self, heard: HeardTurn, cancel: CancelToken) -> Iterable[str]:
        text = self._reply(heard) or ""
        return without_reasoning([text] if isinstance(text, str) else text)


class Command(Responder):
    """The turn is one JSON line on its input, and its output is the reply."""

    def __init__(self, line: str) -> None:
        try:
            self._command = shlex.split(line, posix=os.name == "posix")
        except ValueError as error:
            raise InvalidInput(f"cannot read the reply command: {error}") from None
        if not (self._command and shutil.which(self._command[0])):
            raise InvalidInput(f"the reply command {line!r} is not a program that can be run")

    def __call__(self, heard: HeardTurn, cancel: CancelToken) -> Iterator[str]:
        pipe = subprocess.PIPE
        process = subprocess.Popen(self._command, 0, None, pipe, pipe, start_new_session=True)
        source, sink = process.stdout, process.stdin
        assert source
        assert sink
        kill = partial(kill_with_children, process)
        with process:
            try:
                with cancel.calling(kill):
                    with suppress(BrokenPipeError), sink:  # it need not read the turn
                        sink.write(json.dumps(heard.to_dict(), ensure_ascii=False).encode() + b"\n")
                    blocks = iter(lambda: source.read(4096), b"")
                    yield from without_reasoning(codecs.iterdecode(blocks, "utf-8-sig", "replace"))
                    process.wait()
            except BaseException:  # one that ends by itself may leave work running, such as a timer
                kill()
                raise
        cancel.raise_if_set()
        if process.returncode:
            raise VoxkenError(f"the reply command ended with status {process.returncode}")
