"""The words of the `objects` column. An answer has a text and a sketch, and each is made only when asked for."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..schemas.rubric import Kind
from ..stats.arrays import Ints, Mask
from .keys import constant, marked, positions
from .rows import Words

if TYPE_CHECKING:
    from .objects.sketches import Sketches


class Sketchbook(Words):
    def __init__(self) -> None:
        super().__init__()
        self._pages: Sketches | None = None
        self._page: Ints = constant(-1, 0)
        """Each code's answer in the pages, or -1."""
        self._unwritten = 0
        """How many codes, from 1, are still only sketches. While there are any, there are no others."""

    def __len__(self) -> int:
        return super().__len__() + self._unwritten

    def enter(self, sketches: "Sketches", wanted: Mask) -> Ints:
        """The code of each settled answer that is wanted, and 0 for the others."""
        codes, answers = np.zeros(len(wanted), np.int64), positions(wanted)
        if len(self) == 1:
            self._pages, self._page = None, constant(-1, 0)
            first = sketches.twins(answers)
            own = answers[first == answers]
            codes[own], self._unwritten = np.arange(len(own)) + 1, len(own)
            codes[answers] = codes[first]
        else:
            codes[answers] = self.codes(sketches.of_answers(answers).texts())
        if 8 * len(answers) >= len(self) - 1:  # a few cost less to parse again than to add
            self._add(codes, sketches)
        return codes

    def sketches(self, codes: Ints, kind: Kind) -> "tuple[Sketches, Ints]":
        """The distinct answers among some codes, and each code's place among them; -1 for no value."""
        from .objects.sketches import Sketches

        wanted = positions(marked(codes, len(self))[1:]) + 1
        missing = wanted[self._pages_of(kind)[wanted] < 0]
        if self._pages is None or len(missing):
            self._add(missing, Sketches.read(self.texts(missing), kind))
        assert self._pages is not None
        place = np.full(len(self), -1)
        place[wanted] = np.arange(len(wanted))
        return self._pages.of_answers(self._page[wanted]), place[codes]

    def having(self, codes: Ints, kind: Kind, wanted: Callable[[str], bool]) -> Mask:
        """For each code, whether its answer has an object with such a label."""
        sketches, place = self.sketches(codes, kind)
        return np.append(sketches.having(wanted), False)[place]

    def code(self, text: str | None) -> int:
        return int(self.codes([text])[0])

    def codes(self, texts: Sequence[str | None]) -> Ints:
        self._write()
        return super().codes(texts)

    def text(self, code: int | np.integer) -> str:
        return self.texts(np.array([code]))[0] or ""

    def texts(self, codes: Ints) -> list[Any]:
        if not (self._unwritten and self._pages) or 8 * len(codes) >= len(self):
            self._write()
            return super().texts(codes)
        texts = np.full(len(codes), None)
        texts[codes > 0] = self._pages.of_answers(self._page[codes[codes > 0]]).texts()
        return texts.tolist()

    def forget(self, size: int) -> None:
        self._page, self._unwritten = self._page[:size], min(self._unwritten, size - 1)
        super().forget(size)

    def _write(self) -> None:
        if self._unwritten and self._pages:
            answers, self._unwritten = self._page[1 : self._unwritten + 1], 0
            super().codes(self._pages.of_answers(answers).texts())

    def _pages_of(self, kind: Kind) -> Ints:
        if self._pages is not None and self._pages.kind != kind:
            self._write()
            self._pages, self._page = None, constant(-1, 0)
        self._page = np.concatenate((self._page, constant(-1, len(self) - len(self._page))))
        return self._page

    def _add(self, codes: Ints, sketches: "Sketches") -> None:
        page = self._pages_of(sketches.kind)
        page[codes] = np.arange(len(codes)) + len(self._pages or ())
        self._pages = sketches.joined(sketches.kind, [self._pages, sketches]) if self._pages else sketches
