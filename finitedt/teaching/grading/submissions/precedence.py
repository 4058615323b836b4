"""Which of a student's files counts: the best of those that no later one replaces.

A file replaces another if it has answers, and is known to be the student's and the later. Any other
may be a classmate's copy, an old draft or a run that was cut short, and must not lower a mark.
"""

from collections.abc import Collection

from ..platforms import stamp
from .matching import Pile
from .papers import Paper


def contenders(pile: Pile, chosen: Collection[Paper]) -> list[Paper]:
    """The files that no later one replaces, in the order in which they win a tie of marks.

    `chosen` has the files that the instructor gave singly.
    """
    variant = pile.student.variant
    files = _since_the_last_choice(pile, chosen)
    known = [paper for paper in files if paper in pile.signed or paper in chosen]
    complete = [p for p in known if p.has_answers(variant) and not p.needs_a_run(variant)]
    replaced = [old for old in known if any(_is_later(new, old, variant) for new in complete)]
    # Two clocks that disagree can make each file the later of some other.
    standing = [paper for paper in files if paper not in replaced] or files

    def merit(paper: Paper) -> tuple[bool, bool, str, bool, bool]:
        has_work = variant in paper.work
        is_readable = not paper.fault
        return paper.has_answers(variant), has_work, paper.time(variant), is_readable, paper.was_run

    # The sort is stable, so among equals the last to arrive comes first.
    newest_first = standing[::-1]
    return sorted(newest_first, key=merit, reverse=True)


def _since_the_last_choice(pile: Pile, chosen: Collection[Paper]) -> list[Paper]:
    """A file that the instructor chose replaces all that came before it, and their copies."""
    variant = pile.student.variant
    choices = [i for i, p in enumerate(pile.own) if p in chosen and p.has_answers(variant)]
    start = max(choices, default=0)
    before = {paper.digest for paper in pile.own[:start]}
    return [p for i, p in enumerate(pile.own) if i == start or p.digest not in before]


def _is_later(paper: Paper, other: Paper, variant: str) -> bool:
    """By the platform's clock if both files have it, and otherwise by the last answer checked."""
    for ours, theirs in zip(_times(paper, variant), _times(other, variant)):
        if ours and theirs and ours != theirs:
            return ours > theirs
    return False


def _times(paper: Paper, variant: str) -> tuple[str, str]:
    stamped = stamp(paper.path)
    return stamped.time if stamped else "", paper.time(variant)
