"""An extension of Jupyter's server, by which a save keeps the right answers that the file had.

A kernel can write only to outputs, and is not told when they are cleared. The server sees both the
file and the notebook that is about to replace it. `saving.json` turns the extension on.
"""

from pathlib import Path
from typing import Any

from ..checking.records import dicts, read_notebook
from .backups import as_output, copies_in, with_right_answers
from .cells import is_code, is_same_code, source_of
from .session import issued_variant


def carry_answers(saved: dict[str, Any], notebook: dict[str, Any]) -> None:
    """Give the notebook a copy of each right answer that only its saved version holds.

    An answer goes with its code, so none is hidden in a notebook that was blanked to be handed out,
    or in another notebook that is saved under this name.
    """
    before = dicts(saved["cells"])
    cells = dicts(notebook.get("cells"))
    copies = with_right_answers(copies_in(before), before, issued_variant(notebook))
    kept = copies_in(cells)
    lost = [
        copy
        for key, copy in copies.items()
        if "answer" in copy
        and str(copy.get("copied")) > str(kept.get(key, {}).get("copied", ""))
        and any(is_same_code(str(copy.get("cell")), source_of(cell)) for cell in cells)
    ]
    holder = next(filter(is_code, cells), None)
    if lost and holder is not None:
        output = {"output_type": "display_data", "data": as_output(lost), "metadata": {}}
        holder["outputs"].append(output)


def _before_save(model: dict[str, Any], path: str, contents_manager: Any) -> None:
    if model.get("type") != "notebook":
        return
    try:
        saved = read_notebook(Path(contents_manager.root_dir, path).read_bytes())
    except (OSError, ValueError):
        return
    carry_answers(saved, model["content"])


def _load_jupyter_server_extension(server: Any) -> None:
    server.contents_manager.register_pre_save_hook(_before_save)
