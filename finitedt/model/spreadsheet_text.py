"""Text that a spreadsheet would run as a formula, marked so that it stays text."""

import re

# After a separator too, since a spreadsheet may split the line elsewhere than we do. The end of an
# interval such as (-2, -1] is no formula.
_FORMULA = re.compile(r'(^|[;,])[\s"{]*(?!-[\d.]+[)\]]\Z)[-=+@]')
_ESCAPED = re.compile(r"""((?:^|[;,])[\s"{]*)'(?=[-=+@])""")


def as_text(cell: str) -> str:
    """The cell with a quotation mark wherever a spreadsheet would start a formula in it."""
    return cell if len(cell) < 2 else _FORMULA.sub(lambda m: f"{m[0][:-1]}'{m[0][-1]}", cell)


def as_typed(cell: str) -> str:
    """The inverse of `as_text`."""
    return _ESCAPED.sub(r"\1", cell)
