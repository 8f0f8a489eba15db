"""Did the reviewers find the same objects, did they name them alike, and where was agreement lost?"""

from collections.abc import Iterable

import numpy as np

from ...schemas.estimate import Estimate
from ...schemas.objects import Classification, Detection, Miss, Shortfall
from ...stats.alpha import alphas
from ...stats.arrays import Floats, Ints, distinct, offsets, starts, total
from ...stats.geometry.assignment import components
from ...stats.geometry.matching import Matching, Side, match
from ...stats.geometry.presence import presence_alpha
from ...stats.votes import Votes
from ..keys import listed, marked, positions
from .pairs import Block, MatchedPairs, design


def detection(pairs: MatchedPairs) -> Detection:
    tally = pairs.tally
    return Detection(
        agreement=pairs.share(2 * tally.matched, pairs.counts.sum(axis=0), "Share of objects with a match"),
        alpha=_presence_alpha(pairs),
        matched=int(tally.matched.sum()),
        unmatched=int(tally.unmatched.sum()),
        misses=_misses(pairs),
    )


def classification(pairs: MatchedPairs) -> Classification:
    labels, label = pairs.catalogue.labels, pairs.catalogue.drawings.label
    agreement = pairs.share(pairs.tally.same_label, pairs.tally.matched, "Share of matches with one label")
    if pairs.catalogue.arbitrary:
        alpha = Estimate(method="Krippendorff's alpha", undefined="names mean nothing outside their answer")
        return Classification(agreement=agreement, alpha=alpha, labels=[], table=[])

    def named(block: Block) -> tuple[Ints, Ints]:
        return _counted(label[block.matching.left] * len(labels) + label[block.matching.right])

    table = total(*pairs.gather(named), len(labels) ** 2).astype(np.int64).reshape(len(labels), -1)
    table += table.T - np.diag(table.diagonal())
    used = positions(table.sum(axis=0) > 0)
    return Classification(
        agreement=agreement,
        alpha=_naming_alpha(pairs),
        labels=[labels[at] for at in used.tolist()],
        table=table[np.ix_(used, used)].tolist(),
    )


def shortfall(pairs: MatchedPairs) -> Shortfall:
    """Splits the lost agreement. Two unmatched objects that overlap at all were found, but placed apart."""
    tally, shapes = pairs.tally, pairs.catalogue.drawings.shapes
    near = 2 * pairs.gather(lambda block: match(shapes, *block.matching.left_over, len(block.left), 0).tally[:1])[0]
    lost = tally.unmatched - near, tally.forfeited, tally.matched - tally.iou + near
    found, named, placed = (float(np.mean(part / np.maximum(tally.objects, 1))) for part in lost)
    return Shortfall(detection=found, classification=named, localisation=placed)


def diagnosis(pairs: MatchedPairs, lost: Shortfall | None) -> str:
    """Which question costs the most agreement. It ranks the three and passes no verdict."""
    if lost is None:
        return "No part has answers from two reviewers, so nothing was compared."
    if not pairs.counts.any():
        return "No reviewer found any object, so there is nothing to name or to place."
    causes = {
        "detection": (lost.detection, "objects that one reviewer marked and another did not"),
        "classification": (lost.classification, "matched objects with different labels"),
        "localisation": (lost.localisation, "objects that both marked, but with different bounds"),
    }
    if not (whole := sum(part for part, _ in causes.values())):
        return "The reviewers marked the same objects, with the same labels and the same bounds."
    first, second, third = sorted(causes, key=lambda name: -round(causes[name][0], 9))
    shares = {name: f"{part / whole:.0%}" for name, (part, _) in causes.items()}
    text = (
        f"The largest share of the disagreement, {shares[first]}, is {first}: {causes[first][1]} "
        f"({second} {shares[second]}, {third} {shares[third]})."
    )
    if first == "detection":
        surplus, unmatched = int(np.ptp(pairs.counts, axis=0).sum()), int(pairs.tally.unmatched.sum())
        text += (
            f" Unequal counts, which point at what the rubric calls an object, explain {surplus:,} of the "
            f"{unmatched:,} unmatched objects"
            + ("; the others were marked in different places." if surplus < unmatched else ".")
        )
    return text


def _counted(keys: Ints) -> tuple[Ints, Ints]:
    """The different keys in ascending order, and how often each occurs."""
    if keys.max(initial=0) > 4 * len(keys):
        return np.unique(keys, return_counts=True)
    found = positions((counts := np.bincount(keys)) > 0)
    return found, counts[found]


def _misses(pairs: MatchedPairs) -> list[Miss]:
    catalogue = pairs.catalogue
    labels = 1 if catalogue.arbitrary else len(catalogue.labels)

    def shown(block: Block, sides: Iterable[Side]) -> tuple[Ints, Ints]:
        """Each side's objects, counted by their label and by the reviewer on the other side."""
        keys = [
            (pairs.ratings.reviewer[other] * labels)[side.pair] + (0 if catalogue.arbitrary else side.label)
            for side, other in zip(sides, (block.right, block.left), strict=True)
        ]
        return _counted(np.concatenate(keys))

    def matched(found: Matching) -> list[Side]:
        return [Side(found.pair, shape, catalogue.drawings.label[shape]) for shape in (found.left, found.right)]

    size = len(pairs.ratings.reviewers) * labels
    missed = total(*pairs.gather(lambda block: shown(block, block.matching.left_over)), size)
    drawn = total(*pairs.gather(lambda block: shown(block, matched(block.matching))), size) + missed
    misses = [
        Miss(
            reviewer=pairs.ratings.reviewers[key // labels],
            label=None if catalogue.arbitrary else catalogue.labels[key % labels],
            count=int(missed[key]),
            of=int(drawn[key]),
        )
        for key in listed(positions(missed > 0))
    ]
    return sorted(misses, key=lambda miss: -miss.count)


def _presence_alpha(pairs: MatchedPairs) -> Estimate:
    """A unit is a part and a label that anyone used; each reviewer says whether there is such an object."""
    catalogue, unit = pairs.catalogue, pairs.ratings.unit
    labels = 1 if catalogue.arbitrary else len(catalogue.labels)

    def present(block: Block) -> tuple[Ints, Ints, Ints]:
        decisions = _decisions(block)
        drawn = catalogue.drawings.side(catalogue.number[decisions])
        seen = _counted(drawn.pair * labels + drawn.label * (labels > 1))[0]
        shift = (unit[decisions] - np.arange(len(decisions))) * labels
        return unit[decisions], *np.unique(seen + shift[seen // labels], return_counts=True)

    answered, cells, yes = pairs.gather(present)
    (units, row), used = distinct(answered), max(np.count_nonzero(np.bincount(cells % labels)), 1)
    part = np.cumsum(marked(units, len(pairs.ratings.part)))[cells // labels] - 1
    return presence_alpha(part, yes, np.bincount(row), int(used), design(pairs.ratings, units))


def _naming_alpha(pairs: MatchedPairs) -> Estimate:
    """A unit is one thing on the part: the objects, at most one a reviewer, that matches link together.

    Where matches chain two objects of one reviewer together, each of those matches is a unit of its own.
    """
    labels = len(pairs.catalogue.labels)

    def pooled(block: Block) -> tuple[Ints, Ints, Ints, Floats]:
        """The things' labels, counted by part; and each part with the mismatches of a thing on it."""
        thing, label, unit = _things(pairs, block)
        cells, votes = np.unique(thing * labels + label, return_counts=True)
        size = np.bincount(thing)
        mismatches = size * size - total(cells // labels, votes * votes, len(size))
        mixed, unit_of = positions(mismatches > 0), np.empty_like(size)
        unit_of[thing] = unit
        least = int(unit.min(initial=len(pairs.ratings.part)))
        cells, votes = _counted((unit - least) * labels + label)
        return cells + least * labels, votes, unit_of[mixed], mismatches[mixed] / (size[mixed] - 1)

    cells, votes, mixed, mismatches = pairs.gather(pooled)
    units, row = distinct(cells // labels)
    given = Votes(row, cells % labels, labels, design(pairs.ratings, units), votes.astype(np.float64))
    return alphas(given, "nominal", within=total(mixed, mismatches, len(pairs.ratings.part))[units])[0]


def _things(pairs: MatchedPairs, block: Block) -> tuple[Ints, Ints, Ints]:
    """For each member of each thing: the thing's number, the member's label, and the unit."""
    drawings, decisions, found = pairs.catalogue.drawings, _decisions(block), block.matching
    answers = pairs.catalogue.number[decisions]
    drawn, shift = drawings.side(answers), offsets(drawings.counts[answers]) - drawings.first[answers]
    a = shift[decisions.searchsorted(block.left)][found.pair] + found.left
    b = shift[decisions.searchsorted(block.right)][found.pair] + found.right
    thing = components(a, b, nodes := len(drawn.pair))
    seen = np.sort(thing * len(decisions) + drawn.pair)
    chained = marked(seen[~starts(seen)] // max(len(decisions), 1), nodes)
    sound = (np.bincount(thing, minlength=nodes) > 1) & ~chained
    whole, loose = positions(sound[thing]), positions(chained[thing[a]])
    members = np.concatenate((whole, a[loose], b[loose]))
    thing = np.concatenate((thing[whole], np.tile(nodes + np.arange(len(loose)), 2)))
    return thing, drawn.label[members], pairs.ratings.unit[decisions][drawn.pair[members]]


def _decisions(block: Block) -> Ints:
    both = np.sort(np.concatenate((block.left, block.right)))
    return both[starts(both)]
