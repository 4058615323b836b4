"""What a roster's columns hold, told from their order and contents, in any language.

Moodle's grading worksheet has the order of columns in its `mod/assign/gradingtable.php`: the
identifier, the name, any fields such as the email, the status, the grade, its maximum, whether it
can be changed, and the dates of the submission and of the grade. Settings add others between.
"""

import re
from collections.abc import Sequence

from .platforms import EMAIL_COLUMNS, ID_COLUMNS, NAME_COLUMNS, key, layout_of
from .totals import read_points

Column = Sequence[str]

EMAIL = re.compile(r"[^@\s,;]+@[^@\s,;]+\.\w+")
_PARTICIPANT = re.compile(r"(?P<word>[^\W\d]\D{2,})[1-9]\d*")
_DATE = re.compile(r"-|(?=.*\d{4})\D{0,30}(\d+\D{1,30}){2,5}\d+\D{0,10}")
_MAXIMUM = re.compile(r"\d+[.,]\d\d")
_MIN_WORKSHEET_COLUMNS = 5


def in_english(headings: Sequence[str], columns: Sequence[Column]) -> list[str]:
    """The headings, with an English one for each column that is known by its contents."""
    if layout_of(headings).heading in headings:
        # A worksheet in English needs no guess, and may have its columns in any order.
        found = {}
    elif _is_worksheet(columns):
        found = _worksheet(headings, columns)
    else:
        found = _class_list(headings, columns)
    return [found.get(place, heading) for place, heading in enumerate(headings)]


def are_participants(cells: Column) -> bool:
    """Whether all are one word and a number, as in "Participant 7731", unlike "s1" or "STU12"."""
    words = {match["word"] if (match := _PARTICIPANT.fullmatch(cell)) else "" for cell in cells}
    word = words.pop() if len(words) == 1 else ""
    return bool(word) and not word.isupper() and not word.islower()


def worksheet_maxima(headings: Sequence[str], columns: Sequence[Column]) -> dict[str, str]:
    """By its heading in English, the maximum of each column that could be a worksheet's grades."""
    maxima = {headings[place]: text for place, text in _graded_columns(columns).items()}
    for heading, column in zip(headings, columns):
        if key(heading) == "maximumgrade":
            maxima["Grade"] = column[0]
    return maxima


def _graded_columns(columns: Sequence[Column]) -> dict[int, str]:
    """By its place, each column of marks that is followed by one number, by words and by dates."""
    return {
        place: maxima[0]
        for place, (grades, maxima, words) in enumerate(zip(columns, columns[1:], columns[2:]))
        if all(read_points(cell) for cell in grades if cell)
        and len(set(maxima)) == 1
        and read_points(maxima[0])
        and not any(map(read_points, words))
        and any(map(_are_dates, columns[place + 2 :]))
    }


def _is_worksheet(columns: Sequence[Column]) -> bool:
    if len(columns) < _MIN_WORKSHEET_COLUMNS or not any(map(_are_dates, columns)):
        return False
    if are_participants(columns[0]):
        return any(map(_are_dates, columns[3:]))
    # A word that could also begin a school's own ids needs the grades and their maximum beside it.
    if _are_numbered(columns[0]) and any(
        map(_MAXIMUM.fullmatch, _graded_columns(columns).values())
    ):
        return True
    has_maximum = any(len(set(c)) == 1 and _MAXIMUM.fullmatch(c[0]) for c in columns)
    if has_maximum and any(are_participants(c) and _are_distinct(c) for c in columns):
        raise ValueError(
            "it seems to be Moodle's grading worksheet with its columns in another order, "
            "so they cannot be told apart; give it as it was downloaded"
        )
    return False


def _worksheet(headings: Sequence[str], columns: Sequence[Column]) -> dict[int, str]:
    dates = [place for place, column in enumerate(columns) if _are_dates(column)]
    found = {0: "Identifier", dates[-1]: "Last modified (grade)"}
    grades = list(_graded_columns(columns))
    if len(grades) == 1:
        found |= {grades[0]: "Grade", grades[0] + 1: "Maximum grade"}
        first_date = next(place for place in dates if place > grades[0])
        found.setdefault(first_date - 1, "Grade can be changed")
        found.setdefault(first_date, "Last modified (submission)")
    # Between the name and the status. With anonymous marking there is not even a name.
    fields = range(2, min(grades, default=dates[-1]) - 1)
    emails = [place for place in (1, *fields) if _are_emails(columns[place])]
    if emails:
        found[emails[-1]] = "Email address"
    if fields or (fields.stop == 2 and _are_distinct(columns[1])):
        found.setdefault(1, "Full name")
    if not set(ID_COLUMNS) & {key(headings[place]) for place in fields}:
        for place in fields:
            if place not in found and _are_ids(columns[place]):
                is_number = all(map(str.isdigit, columns[place]))
                heading = "ID number" if is_number else "Username"
                found |= {} if heading in found.values() else {place: heading}
    return found


def _class_list(headings: Sequence[str], columns: Sequence[Column]) -> dict[int, str]:
    """The emails, and the one or two columns of names before them, as in Moodle's participants."""
    keys = list(map(key, headings))
    others = [place for place, k in enumerate(keys) if k not in ID_COLUMNS]
    emails = [place for place in others if _are_emails(columns[place])]
    if len(emails) != 1:
        return {}
    found = {} if set(EMAIL_COLUMNS) & set(keys) else {emails[0]: "Email address"}
    if not any(set(choice) <= set(keys) for choice in NAME_COLUMNS):
        names = [place for place in others[:2] if place < emails[0] and _are_names(columns[place])]
        found |= zip(names, ["First name", "Last name"] if names[1:] else ["Full name"])
    return found


def _are_numbered(column: Column) -> bool:
    """Whether all are the same words before or after a number."""
    forms = {re.sub(r"\d+", "0", cell) for cell in column}
    return len(forms) == 1 and bool(re.fullmatch(r"\D{2,}0\D*|0\D{2,}", forms.pop()))


def _are_dates(column: Column) -> bool:
    return all(map(_DATE.fullmatch, column))


def _are_emails(column: Column) -> bool:
    """Whether these are people's own, unlike those of their advisers, which repeat."""
    filled = list(filter(None, column))
    return all(map(EMAIL.fullmatch, filled)) and 2 * len(set(filled)) > len(filled)


def _are_names(column: Column) -> bool:
    """Whether these are words that seldom repeat, unlike a section or a status."""
    is_varied = 2 * len(set(column)) > len(column)
    return is_varied and all(re.fullmatch(r"[^\d@]+", cell) for cell in column)


def _are_distinct(column: Column) -> bool:
    return len(set(column)) == len(column) > 1


def _are_ids(column: Column) -> bool:
    return _are_distinct(column) and all(re.fullmatch(r"[a-z\d._-]+|\w*\d\w*", c) for c in column)
