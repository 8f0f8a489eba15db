"""The objects of many answers in flat arrays: read from their texts, and written back."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from struct import Struct
from typing import Any, Self

import numpy as np
import orjson
from msgspec import UNSET

from ...schemas.rubric import Kind
from ...stats.arrays import Floats, Ints, Mask, distinct, offsets, owners, spread, sums
from ...stats.geometry.ragged import batches
from . import notation
from .notation import NO_ANSWER, UNREADABLE, BadShape, Rings

Outline = Rings | notation.Mask

MAX_CHARACTERS = 32_000_000

_CHARACTERS = 1 << 18
"""The text that is read at once. Parsed, it takes many times its size."""
_TOO_LONG = BadShape(f"the answer is longer than {MAX_CHARACTERS:,} characters")
_OBJECTS = 1 << 13
NO_BOX = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class Sketches:
    """Answer k has the next `counts[k]` objects."""

    kind: Kind
    counts: Ints
    size: Floats
    """Each answer's image width and height; NaN where it states none."""
    names: Sequence[str]
    label: Ints
    """Each object's place in `names`."""
    numbers: Floats
    """A row for each object: its box, its segment, or its cuboid's centre, sides and rotation."""
    outlines: dict[int, Outline]
    """The objects that are polygons or masks, in order. Their rows of `numbers` are NO_BOX."""

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def first(self) -> Ints:
        return offsets(self.counts)

    @property
    def answer(self) -> Ints:
        """Each object's answer."""
        return owners(self.counts)

    @classmethod
    def read(cls, texts: Sequence[str], kind: Kind) -> Self:
        """From settled texts, which need no second check."""
        return cls.joined(kind, (draft.whole() for draft in drafted(texts, kind)))

    @classmethod
    def joined(cls, kind: Kind, pieces: "Iterable[Sketches]") -> Self:
        """Pieces end to end. Each is copied as it comes, so that the whole is never held twice."""
        counts, size, label, numbers = (bytearray() for _ in range(4))
        places, outlines = defaultdict[str, int](count().__next__), dict[int, Outline]()
        for piece in pieces:
            outlines |= {len(label) // 8 + k: outline for k, outline in piece.outlines.items()}
            named = np.array([places[name] for name in piece.names], np.int64)[piece.label]
            for whole, more in ((counts, piece.counts), (size, piece.size), (label, named), (numbers, piece.numbers)):
                whole.extend(more.reshape(-1).view(np.uint8).data)
        return cls(
            kind,
            np.frombuffer(counts, np.int64),
            np.frombuffer(size).reshape(-1, 2),
            list(places),
            np.frombuffer(label, np.int64),
            np.frombuffer(numbers).reshape(-1, _NOTATIONS[kind].width),
            outlines,
        )

    def of_answers(self, answers: Ints) -> Self:
        counts, size = self.counts[answers], self.size.take(answers, axis=0)
        if len(answers) and not self.outlines and (np.diff(answers) == 1).all():  # a run, which needs no copy
            run = slice(self.first[answers[0]], self.first[answers[-1]] + counts[-1])
            return replace(self, counts=counts, size=size, label=self.label[run], numbers=self.numbers[run])
        return replace(self.of_objects(spread(self.first[answers], counts)[1]), counts=counts, size=size)

    def of_objects(self, objects: Ints) -> Self:
        """The same answers, with these objects in place of their own."""
        old: list[int] = objects.tolist() if self.outlines else []
        outlines = {at: self.outlines[k] for at, k in enumerate(old) if k in self.outlines}
        return replace(self, label=self.label[objects], numbers=self.numbers.take(objects, axis=0), outlines=outlines)

    def labels_among(self, labels: Sequence[str]) -> Ints:
        """Each object's place among these labels. Raises KeyError if it has none."""
        places = {label: place for place, label in enumerate(labels)}
        label = np.array([places.get(name, -1) for name in self.names], np.int64)[self.label]
        if label.min(initial=0) < 0:
            raise KeyError(self.names[self.label[label.argmin()]])
        return label

    def masks(self) -> list[tuple[int, notation.Mask]]:
        """Each mask, with its answer."""
        masks = {k: outline for k, outline in self.outlines.items() if isinstance(outline, notation.Mask)}
        return list(zip(self.answer[list(masks)].tolist(), masks.values(), strict=True)) if masks else []

    def grids(self) -> Floats:
        """The width and height of each answer's masks; NaN where it has none."""
        grids = np.full((len(self), 2), np.nan)
        for answer, mask in self.masks():
            grids[answer] = mask.size[::-1]
        return grids

    def having(self, wanted: Callable[[str], bool]) -> Mask:
        """For each answer, whether it has an object with such a label."""
        return sums(np.array(list(map(wanted, self.names)), np.int64)[self.label], self.counts) > 0

    def twins(self, answers: Ints) -> Ints:
        """For each of these answers, the first of them that is the same.

        Answers whose numbers add up differently are different, so only the others need a look at their texts.
        """
        bits = self.numbers.view(np.int64)
        plain = [sums(bits[:, 0] ^ bits[:, 0] >> 29, self.counts), sums(bits[:, 1], self.counts)]
        checksum = (plain[0] * 1_000_003 + plain[1])[answers]
        ordered = np.sort(checksum)
        alike = np.flatnonzero(np.isin(checksum, ordered[1:][ordered[1:] == ordered[:-1]]))
        first, seen = answers.copy(), dict[str, int]()
        first[alike] = list(map(seen.setdefault, self.of_answers(answers[alike]).texts(), answers[alike].tolist()))
        return first

    def texts(self) -> list[str]:
        """Each answer as JSON."""
        answers = np.arange(len(self))
        return _chained([self.of_answers(answers[run])._texts() for run in batches(self.counts + 1, _OBJECTS)])

    def _texts(self) -> list[str]:
        """Objects are written together, with a line break before each answer's first."""
        opening, shapes = _NOTATIONS[self.kind].opening, _NOTATIONS[self.kind].write(self.numbers)
        used, label = distinct(self.label)
        leads = [
            f'{before}{{"label":{_json(self.names[at])},{opening}'
            for at in used.tolist()
            for before in ("},", '}]}\n{"objects":[')
        ]
        lead, drawn = 2 * label, np.flatnonzero(self.counts)
        lead[self.first[drawn]] += 1
        pieces = ["}]}"] * (2 * len(lead) + 1)
        pieces[:-1:2], pieces[1::2] = np.array(leads, object)[lead].tolist(), shapes
        for k, outline in self.outlines.items():
            pieces[2 * k], pieces[2 * k + 1] = pieces[2 * k].removesuffix(opening), _outline_text(outline)
        texts = np.full(len(self), '{"objects":[]}', object)
        texts[drawn] = "".join(pieces).split("\n")[1:]
        sized = np.flatnonzero(self.size[:, 0] > 0)
        sizes = zip(texts[sized].tolist(), _rows(self.size[sized]), strict=True)
        texts[sized] = [f'{text[:-1]},"size":[{size}}}' for text, size in sizes]
        return texts.tolist()


@dataclass(frozen=True)
class Draft:
    """Answers as they were given. One that is not in the notation has a refusal, and perhaps no objects."""

    sketches: Sketches
    unusual: dict[int, notation.Region]
    """The regions that are anything but an upright box."""
    refusals: dict[int, BadShape]

    def whole(self) -> Sketches:
        """The sketches, if no answer is refused."""
        if self.refusals:
            raise next(iter(self.refusals.values()))
        return self.sketches

    def refuse(self, k: int, reason: object) -> None:
        """Refuse the answer that has object k, unless it is refused already."""
        ends = np.cumsum(self.sketches.counts)
        answer = int(ends.searchsorted(k, "right"))
        number = k - ends[answer] + self.sketches.counts[answer] + 1
        self.refusals.setdefault(answer, BadShape(f"object {number}: {reason}"))


def drafted(texts: Iterable[str | None], kind: Kind) -> Iterator[Draft]:
    """The answers a batch at a time."""
    unread = iter(texts)
    while len((draft := _draft(unread, kind)).sketches):
        yield draft


def _draft(unread: Iterator[str | None], kind: Kind) -> Draft:
    how, room = _NOTATIONS[kind], _CHARACTERS
    parse = notation.parser(how.drawn)
    answers: list[list[Any]] = []
    sizes: dict[int, notation.Point] = {}
    refusals: dict[int, BadShape] = {}
    for text in unread:
        length = len(text or "[]")
        try:
            if text is None or length > MAX_CHARACTERS:
                answer, refusals[len(answers)] = [], NO_ANSWER if text is None else _TOO_LONG
            elif not isinstance(answer := parse(text), list):
                answer, sizes[len(answers)] = answer.objects, answer.size or (np.nan, np.nan)
        except UNREADABLE as error:
            answer, refusals[len(answers)] = [], notation.explained(error, kind)
        answers.append(answer)
        if (room := room - length) < 0:
            break
    size = np.full((len(answers), 2), np.nan)
    size[list(sizes)] = np.reshape(list(sizes.values()), (-1, 2))
    objects, places = _chained(answers), defaultdict[str | float, int](count().__next__)
    label = _packed([places[drawn.label] for drawn in objects], np.int64)
    numbers = _packed(_chained(how.read(objects)), np.float64).reshape(-1, how.width) + 0.0  # no negative zero
    names = list(map(notation.name_of, places))
    sketches = Sketches(kind, _packed(list(map(len, answers)), np.int64), size, names, label, numbers, {})
    draft = Draft(sketches, {}, refusals)
    for k, region in enumerate(objects) if kind == "regions" else ():
        if not region.box or region.polygon or region.mask or region.rotation is not UNSET:
            draft.unusual[k] = region
            try:
                if outline := notation.rings_in(region.polygon) if region.polygon else region.mask:
                    sketches.outlines[k] = outline
            except BadShape as refusal:
                draft.refuse(k, refusal)
    return draft


def _chained(runs: Sequence[Sequence[Any]]) -> list[Any]:
    chained: list[Any] = []
    deque(map(chained.extend, runs), 0)  # twice as quick as itertools.chain
    return chained


def _packed(values: Sequence[float], dtype: type[np.int64 | np.float64]) -> Any:
    """The values as a read-only array: `struct` converts them in half of numpy's time."""
    return np.frombuffer(Struct(f"{len(values)}{'q' if dtype is np.int64 else 'd'}").pack(*values), dtype)


def _json(value: object) -> str:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()


def _rows(numbers: Floats) -> list[str]:
    """Each row as a JSON list without its opening bracket."""
    return _json(np.ascontiguousarray(numbers))[2:-1].split(",[") if len(numbers) else []


def _cuboid_texts(numbers: Floats) -> list[str]:
    columns = zip(*map(_rows, np.split(numbers, [3, 6], axis=1)), strict=True)
    return [f'{centre},"size":[{sides},"rotation":[{turn}}}' for centre, sides, turn in columns]


def _outline_text(outline: Outline) -> str:
    if isinstance(outline, notation.Mask):
        return '"mask":' + _json({"size": list(map(int, outline.size)), "counts": outline.counts})
    return '"polygon":' + _json(outline).replace("-0.0,", "0.0,").replace("-0.0]", "0.0]")


@dataclass(frozen=True)
class _Notation:
    """How one kind of object turns into a row of `width` numbers, and back into the text after `opening`."""

    drawn: type[notation.Drawn]
    width: int
    read: Callable[[list[Any]], list[tuple[float, ...]]]
    opening: str
    write: Callable[[Floats], list[str]] = _rows


_NOTATIONS: dict[Kind, _Notation] = {
    "regions": _Notation(notation.Region, 4, lambda objects: [each.box or NO_BOX for each in objects], '"box":['),
    "segments": _Notation(notation.Segment, 2, lambda objects: [each.segment for each in objects], '"segment":['),
    "cuboids": _Notation(
        notation.Cuboid,
        10,
        lambda objects: [each.cuboid.center + each.cuboid.size + each.cuboid.rotation for each in objects],
        '"cuboid":{"center":[',
        _cuboid_texts,
    ),
}
