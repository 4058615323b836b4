"""The open notebook, as far as its kernel can know it.

That is the file as it was last saved, with the cells that have been run since in their places. The
kernel cannot see that an output was cleared, so a score is always shown together with copies of
the answers that it counts. It is then the score that the notebook will earn.
"""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from ...model.progress import kernel_shell
from ..checking.records import MIME_TYPE, Record, dicts, read_notebook, records_in
from .backups import Key, as_output, copies_in, with_right_answers, withdrawal
from .cells import MAX_SOURCE, is_code, is_same_code, likeness, source_of

_NOTEBOOK_ID = re.compile(r"[\w-]+")
"""What a file may have as a cell's id. VS Code sends a URI instead."""


class Session:
    """Follows the cells that a kernel runs."""

    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._cells: dict[str, dict[str, Any]] = {}
        self._last_seen: dict[str, dict[str, Any]] = {}
        """Deleted cells too, since the kernel is not told when one is pasted or restored."""
        self._keys: dict[str | None, str] = {}
        """For each id that is not the file's, the key of its cell."""
        self._copies: dict[Key, Record] = {}
        self._file_status: os.stat_result | None = None
        self._shows_copies = False
        self._has_shown_copies = False
        self._display_id = f"finitedt-copies-{os.urandom(8).hex()}"
        self.issued_variant: str | None = None
        """The variant that the notebook was issued with, if it is an assignment."""
        self.followers: dict[object, Callable[[], None]] = {}
        """What to call after a cell that answers an exercise has run."""
        self._start()
        shell.events.register("pre_run_cell", self._start)
        shell.events.register("pre_run_cell", self._rescue_saved_copies)
        shell.events.register("post_run_cell", self._finish)

    @property
    def cells(self) -> list[dict[str, Any]]:
        """The cells with the records in their outputs, as a file would hold them."""
        if self._read_file():
            self._cells[self._key] = self._running
        return [*self._cells.values(), self._cell_of_copies()]

    @property
    def file(self) -> Path | None:
        """The notebook's file, if the front end has said where it is."""
        name = os.environ.get("JPY_SESSION_NAME") or self._shell.user_ns.get("__vsc_ipynb_file__")
        if not name:
            return None
        places = [Path(name), Path(Path(name).name)]
        if named := next(filter(Path.is_file, places), None):
            return named
        if self._file_status is None:
            return None
        # A kernel is not told of a new name, but the file keeps its identity on the disk.
        for place in places:
            for path in filter(Path.is_file, place.parent.glob("*.ipynb")):
                if os.path.samestat(path.stat(), self._file_status):
                    return path
        return None

    def store(self, record: Record, verdict: str) -> Record:
        """The record with the running cell's code, which is noted as that cell's output."""
        source = self._running["source"]
        record = {**record, "cell": source} if len(source) <= MAX_SOURCE else record
        self._running["outputs"].append({"data": {MIME_TYPE: record, "text/plain": verdict}})
        return record

    def show_copies(self) -> None:
        """Give the running cell an output with the copies, which is then kept up to date."""
        if not self._shows_copies:
            self._shows_copies = True
            self._has_shown_copies = True
            self._copy_right_answers()
            self._publish(is_update=False)

    def _start(self, _info: object = None) -> None:
        request = self._shell.get_parent()
        metadata = request.get("metadata") or {}
        cell_id = metadata.get("cellId") or metadata.get("colab", {}).get("cell_id")
        source = request.get("content", {}).get("code", "")
        self._copies_before = dict(self._copies)
        self._read_file()
        for gone in metadata.get("deletedCells", []):
            self._cells.pop(gone, None)
        self._key = self._key_of(cell_id, source)
        self._replaced = self._last_seen.get(self._key, {})
        self._running: dict[str, Any] = {"cell_type": "code", "source": source, "outputs": []}
        self._cells[self._key] = self._running
        self._shows_copies = False

    def _rescue_saved_copies(self, _info: object) -> None:
        """Run All has cleared the copies by now, and the kernel may die before it reaches ours."""
        if self._copies and not self._has_shown_copies:
            self.show_copies()

    def _finish(self, result: Any) -> None:
        if self._read_file():
            self._cells[self._key] = self._running
        self._last_seen[self._key] = self._running
        self._withdraw_changed_answers()
        self._copy_right_answers()
        has_changed = self._copies != self._copies_before
        if has_changed:
            self._publish(is_update=True)
        # The cell that failed may be one that would have shown the copies.
        if self._copies and result is not None and not result.success:
            self.show_copies()
        if has_changed or self._running["outputs"] or ".check(" in self._running["source"]:
            for follower in self.followers.values():
                follower()

    def _key_of(self, cell_id: str | None, source: str) -> str:
        """Which cell is being run. Without the file's id, it is the one that is most like it."""
        if cell_id and _NOTEBOOK_ID.fullmatch(cell_id):
            return cell_id
        if cell_id and self._keys.get(cell_id) in self._cells:
            return self._keys[cell_id]
        taken = set(self._keys.values()) if cell_id else set()
        scores = {
            key: likeness(source, source_of(cell))
            for key, cell in self._cells.items()
            if is_code(cell) and key not in taken
        }
        best = max(scores, key=scores.__getitem__, default="")
        self._keys[cell_id] = best if scores.get(best) else cell_id or source
        return self._keys[cell_id]

    def _read_file(self) -> bool:
        """Take the cells from the file, if it has been saved since it was last read."""
        try:
            if (path := self.file) is None:
                return False
            status = path.stat()
            if self._file_status and _revision(status) == _revision(self._file_status):
                return False
            notebook = read_notebook(path.read_bytes())
        except (OSError, ValueError):
            return False
        self._file_status = status
        cells = dicts(notebook["cells"])
        self._cells = {str(cell.get("id", place)): cell for place, cell in enumerate(cells)}
        self._last_seen |= self._cells
        self._copies = copies_in([*cells, self._cell_of_copies()])
        self.issued_variant = issued_variant(notebook)
        self._copy_right_answers()
        return True

    def _copy_right_answers(self) -> None:
        self._copies = with_right_answers(self._copies, self._cells.values(), self.issued_variant)

    def _withdraw_changed_answers(self) -> None:
        """Drop an answer's copy if its cell has just run other code, on the same variant."""
        book = self._shell.user_ns.get("book")
        variants = [record["variant"] for record in records_in(self._running)]
        variants = variants or [getattr(book, "variant", None)]
        times = [record.get("time") for record in records_in(self._replaced)]
        for key, copy in self._copies.items():
            if "answer" not in copy or copy.get("variant") not in variants:
                continue
            code = str(copy.get("cell"))
            was_here = copy.get("time") in times or is_same_code(code, source_of(self._replaced))
            if was_here and not is_same_code(code, self._running["source"]):
                self._copies[key] = withdrawal(copy)

    def _cell_of_copies(self) -> dict[str, Any]:
        return {"cell_type": "code", "outputs": [{"data": as_output(self._copies.values())}]}

    def _publish(self, *, is_update: bool) -> None:
        from IPython.display import display

        data = as_output(self._copies.values())
        display(data, raw=True, display_id=self._display_id, update=is_update)


def keep_answers() -> None:
    """In a notebook, see that no right answer is lost because a cell did not run.

    From now on an error in one cell does not stop Run All, and the output of the running cell holds
    a copy of each right answer. `workbook` and `sheet` call this too. Elsewhere it does nothing.
    """
    if (live := session()) is not None:
        live.show_copies()


def load_ipython_extension(_shell: Any) -> None:
    """Follow a kernel from its start, before the notebook's first cell."""
    session()


def _go_on_after_errors(shell: Any) -> None:
    """Let the cells that are waiting run after an error.

    JupyterLab has cleared their outputs by then, and asks the kernel to drop them unless the cell
    that failed has a tag, which a learner's own cell lacks.
    """
    handlers = shell.kernel.shell_handlers
    execute = handlers["execute_request"]

    def execute_and_go_on(stream: Any, sender: Any, request: dict[str, Any]) -> Any:
        request["content"]["stop_on_error"] = False
        return execute(stream, sender, request)

    handlers["execute_request"] = execute_and_go_on


def session() -> Session | None:
    """The session of this kernel; `None` outside a notebook."""
    return None if kernel_shell() is None else _session()


def issued_variant(notebook: dict[str, Any]) -> str | None:
    """The variant that an assignment was issued with, whatever its code has been changed to."""
    match notebook:
        case {"metadata": {"finitedt": {"variant": str(variant)}}}:
            return variant
    return None


@cache
def _session() -> Session:
    _go_on_after_errors(kernel_shell())
    return Session(kernel_shell())


def _revision(status: os.stat_result) -> tuple[int, int]:
    """What changes when a file is saved."""
    return status.st_mtime_ns, status.st_size
