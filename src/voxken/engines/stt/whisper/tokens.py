"""Tokens to text and back. Only a vocabulary hint needs the full tokenizer, which loads slowly."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np


def pieces_of(tokenizer: Any, count: int) -> list[bytes]:
    # Byte-level BPE spells each unprintable byte as a letter from U+0100 on.
    printable = [*range(33, 127), *range(161, 173), *range(174, 256)]
    others = [byte for byte in range(256) if byte not in printable]
    byte_of = {chr(byte): byte for byte in printable}
    byte_of |= {chr(256 + index): byte for index, byte in enumerate(others)}
    return [bytes(map(byte_of.__getitem__, tokenizer.id_to_token(n))) for n in range(count)]


def save_tokens(tokenizer: Any, count: int, folder: Path) -> None:
    pieces = pieces_of(tokenizer, count)
    (folder / "pieces.bin").write_bytes(b"".join(pieces))
    np.save(folder / "offsets.npy", np.cumsum([0, *map(len, pieces)]))
    tokenizer.save(str(folder / "tokenizer.json"))


class Tokens:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pieces = (folder / "pieces.bin").read_bytes()
        self._offsets = np.load(folder / "offsets.npy")

    def piece(self, token: int) -> bytes:
        """A token's bytes, which may be only part of a character."""
        return self._pieces[self._offsets[token] : self._offsets[token + 1]]

    def is_mark(self, token: int) -> bool:
        """Whether it holds only spaces and ASCII punctuation."""
        piece = self.piece(token)
        return piece.isascii() and not any(map(str.isalnum, piece.decode()))

    def encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._folder / "tokenizer.json"))
        tokenizer.encode_special_tokens = True  # "<|ko|>" in a user's text stays text
        return tokenizer
