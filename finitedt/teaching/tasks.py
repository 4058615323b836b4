"""One variant of an exercise: its data, and the checking of answers to it."""

import copy
import hashlib
import json
from collections.abc import Callable
from datetime import UTC, datetime
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np

from ..model.labels import quote
from ..model.report import Report
from .answers import Answer
from .definitions import Data, Exercise, Wrong
from .draws import Draw
from .records import FORMAT, MIME_TYPE, Identity, Record
from .statements import check_placeholders, filled, say, statement
from .storage import decode, encode
from .verdicts import Note, Status, Verdict


class Task:
    """Shows its statement. Its data are attributes: `task.problem`, `task.prior` and so on."""

    def __init__(self, exercise: Exercise, lesson: str, variant: str, solutions: bool) -> None:
        self.exercise, self.lesson, self.variant = exercise, lesson, variant
        self.verdict: Verdict | None = None
        """The verdict on the latest answer checked."""
        self._solutions, self._hints_given = solutions, 0

    def check(self, answer: Any) -> Verdict:
        """The verdict, with its reason. In a notebook, the answer is stored in the output."""
        record = self.record(answer)
        if record is None:
            verdict = Verdict("unanswered", "Fill in the ... and run again, or try task.hint().")
            verdict.publish()
            return verdict
        self.verdict = self.mark(record)
        self.verdict.publish({MIME_TYPE: record})
        return self.verdict

    def require(self, answer: Any) -> None:
        """Raise `Wrong`, an `AssertionError`, unless the answer is right: for other graders."""
        record = self.record(answer)
        verdict = Verdict("unanswered", "") if record is None else self.mark(record)
        if not verdict:
            raise Wrong(repr(verdict).strip())

    def hint(self) -> Note:
        """One more hint at each call, after the earlier ones."""
        hints = [filled(hint, self._data) for hint in self.exercise.hints]
        self._hints_given += 1
        given = enumerate(hints[: self._hints_given], 1)
        return _note("\n\n".join(f"**Hint {i} of {len(hints)}.** {h}" for i, h in given))

    def solution(self) -> Note:
        """The worked solution, unless the workbook is an assignment."""
        if not self._solutions:
            return _note("This assignment has no worked solutions. Try `task.hint()`.")
        code = f"```python\n{self.exercise.code}\n```"
        return _note(f"{self.explanation}\n\n{code}")

    def close(self, given: Any, wanted: Any, scale: Any = 1) -> bool:
        """Whether two numbers, or all entries of two arrays, are within `scale * tolerance`."""
        return self.at_most(given, wanted, scale) and self.at_most(wanted, given, scale)

    def at_most(self, left: Any, right: Any, scale: Any = 1) -> bool:
        """Whether `left <= right + scale * tolerance`, in every entry."""
        return bool(np.all(left <= np.asarray(right, dtype=object) + scale * self.tolerance))

    def record(self, answer: Any) -> Record | None:
        """What `check` stores, or `None` if the answer was left blank."""
        try:
            stored = self._outputs(answer) if "trials" in self._data else encode(answer)
        except ValueError as error:
            content = {"failure": _short(error)}
        except (Exception, SystemExit) as error:
            content = {"failure": f"reading it raised {type(error).__name__}: {_short(error)}"}
        else:
            if _is_blank(stored):
                return None
            content = {"answer": stored}
        time = datetime.now(UTC).isoformat(timespec="microseconds")
        return {**self._identity, "time": time, **content}

    def mark(self, record: Record) -> Verdict:
        """The verdict on a stored record, from its answer alone. No code of the learner's runs."""
        for key, expected in self._identity.items():
            if record.get(key) != expected:
                found = quote(record.get(key))
                return Verdict("unreadable", f"The record's {key} is {found}, not {expected!r}.")
        if "answer" not in record:
            return Verdict("unreadable", _sentence(_short(record.get("failure", "no answer"))))
        return _judged(lambda: self._verify(decode(record["answer"])))

    @property
    def tolerance(self) -> Fraction:
        """How far a number may be from the right one."""
        return self.exercise.tolerance

    @property
    def explanation(self) -> str:
        """The prose of the worked solution, in Markdown."""
        return f"**Solution.** {filled(self.exercise.solution, self._data)}"

    @property
    def fingerprint(self) -> str:
        """A hash of the data: equal for two variants that pose the same problem."""
        return hashlib.sha256(json.dumps(encode(self._data)).encode()).hexdigest()[:16]

    @cached_property
    def _data(self) -> Data:
        seed = f"{self.lesson}/{self.exercise.name}/{self.exercise.version}/{self.variant}"
        data = self.exercise.generate(Draw(seed))
        for name in data.keys() & {*vars(self), *vars(Task)}:
            raise ValueError(f"{self.exercise.name} calls a datum {name!r}, which a task uses")
        if not data.get("trials", True):
            raise ValueError(f"{self.exercise.name} has no trials, so any function would pass")
        # Now, or a fault in a hint would first be seen by the student who asks for it.
        check_placeholders(self.exercise, data)
        return data

    @property
    def _identity(self) -> Record:
        name, version = self.exercise.name, self.exercise.version
        return Identity(FORMAT, self.lesson, name, version, self.variant)._asdict()

    def _outputs(self, function: Any) -> Any:
        if function is None or function is ...:
            return None
        if not callable(function):
            raise ValueError("this task asks for a function: pass its name, without calling it")
        outputs = []
        for number, arguments in enumerate(self.trials):
            try:
                output = function(*arguments.values())
            except (Exception, SystemExit) as error:
                raise ValueError(
                    f"on task.trials[{number}], your function of ({', '.join(arguments)}) raised "
                    f"{type(error).__name__}: {_short(error)}"
                ) from None
            # Now, in case the function returns the same list each time.
            outputs.append(encode(output))
        decode(outputs)
        return outputs

    def _verify(self, value: Any) -> Verdict:
        verify = self.exercise.verify
        if "trials" not in self._data:
            return _accepted(verify(self, Answer(value, self.tolerance)))
        trials = self.trials
        for number, output in enumerate(Answer(value, self.tolerance).entries(len(trials))):
            answer, arguments = Answer(output.value, self.tolerance, "the output"), trials[number]
            verdict = _judged(lambda: _accepted(verify(self, answer, **arguments)))  # noqa: B023
            if not verdict:
                given = "".join(f"\n  {name} = {say(v)[:300]}" for name, v in arguments.items())
                reason = f"{verdict.reason}\nThat was on task.trials[{number}]:{given}"
                return Verdict(verdict.status, reason)
        return Verdict("right", f"All {len(trials)} trials pass. {verdict.reason}")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name in vars(Task) or "exercise" not in vars(self):
            return object.__getattribute__(self, name)
        if name not in self._data:
            names = ", ".join(f"task.{n}" for n in self._data if not n.startswith("_"))
            raise AttributeError(f"this task has no {name}; its data are {names or 'none'}")
        # A copy, so that nothing a learner does to it changes the question.
        value = self._data[name]
        return value if isinstance(value, Report) else copy.deepcopy(value)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self._data]

    def __repr__(self) -> str:
        return statement(self.exercise, self._data, markdown=False)

    def _repr_markdown_(self) -> str:
        return statement(self.exercise, self._data, markdown=True)


def _note(text: str) -> Note:
    note = Note(text)
    note.publish()
    return note


def _judged(verify: Callable[[], Verdict]) -> Verdict:
    status: Status
    try:
        return verify()
    except AssertionError as error:
        status, reason = "wrong", str(error)
    except ValueError as error:
        status, reason = "unreadable", str(error)
    except Exception as error:
        status, reason = "unchecked", f"the verifier raised {type(error).__name__}: {error}"
    return Verdict(status, _sentence(reason))


def _accepted(reason: object) -> Verdict:
    # A verifier that returns False, or forgets a case, must not award the mark.
    if not isinstance(reason, str):
        raise TypeError(f"it must raise Wrong or return a sentence, but returned {quote(reason)}")
    return Verdict("right", reason)


def _is_blank(stored: Any) -> bool:
    """Whether the answer is `...` or `None`, or a list or dict of nothing else."""
    if isinstance(stored, dict) and "pairs" in stored:
        stored = [entry for _, entry in stored["pairs"]]
    if isinstance(stored, list):
        return bool(stored) and all(map(_is_blank, stored))
    return stored is None


def _short(error: object) -> str:
    return str(error)[:400]


def _sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "?")) else ".")
