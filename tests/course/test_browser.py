"""`finitedt course` as a learner meets it: in JupyterLab, and as web pages."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest

from finitedt.teaching import workbook
from finitedt.teaching.lessons import NOTEBOOKS
from finitedt.teaching.pages import write_pages
from finitedt.teaching.records import records

pytestmark = pytest.mark.course

LAB_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


def eventually(find, seconds=120):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            if found := find():
                return found
        except ValueError:  # a file caught while it is being written
            pass
        time.sleep(0.2)
    raise TimeoutError(f"{find} found nothing in {seconds} s")


def write_json(path, content):
    path.parent.mkdir(parents=True)
    path.write_text(json.dumps(content))


@pytest.fixture
def lab(page, tmp_path):
    """A server for a user whose venv is not active and whose own python3 kernel is broken."""
    home = tmp_path / "jupyter"
    broken = {"argv": ["no-such-python"], "display_name": "Broken", "language": "python"}
    write_json(home / "path/kernels/python3/kernel.json", broken)
    settings = home / "settings/@jupyterlab"
    write_json(
        settings / "notebook-extension/tracker.jupyterlab-settings", {"windowingMode": "none"}
    )
    write_json(
        settings / "apputils-extension/notification.jupyterlab-settings", {"fetchNews": "false"}
    )
    folders = {
        "JUPYTER_PATH": "path", "JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data",
        "JUPYTER_RUNTIME_DIR": "runtime", "JUPYTERLAB_SETTINGS_DIR": "settings",
        "JUPYTERLAB_WORKSPACES_DIR": "workspaces", "IPYTHONDIR": "ipython",
    }  # fmt: skip
    environment = os.environ | {name: str(home / folder) for name, folder in folders.items()}
    command = [sys.executable, "-m", "finitedt", "course", *(f"--lab={o}" for o in LAB_OPTIONS)]
    server = subprocess.Popen(
        command, cwd=tmp_path, env=environment | {"PATH": os.defpath}, stdin=subprocess.DEVNULL
    )

    def announced():
        assert server.poll() is None, "JupyterLab stopped"
        return [json.loads(file.read_text()) for file in home.glob("runtime/jpserver-*.json")]

    try:
        yield eventually(announced)[0]
    finally:
        server.terminate()
        server.wait(60)


def has_kernel(page, lab, path):
    sessions = page.request.get(f"{lab['url']}api/sessions?token={lab['token']}").json()
    kernels = [session["kernel"] for session in sessions if session["path"] == path]
    return any(kernel["execution_state"] == "idle" and kernel["connections"] for kernel in kernels)


def test_a_learner_runs_a_lesson_drags_a_slider_and_saves_an_answer(page, lab):
    assert page.request.get(f"{lab['url']}api/contents").status == 403
    page.goto(f"{lab['url']}?token={lab['token']}")
    page.get_by_role("link", name="1. Risk").click()
    lesson = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)", has_text="sore throat")
    # The indicator also says idle before there is a kernel, and cells run then are dropped.
    eventually(lambda: has_kernel(page, lab, "01_risk.ipynb"))
    lesson.locator('.jp-Notebook-ExecutionIndicator[data-status="idle"]').wait_for()
    page.get_by_role("menuitem", name="Run", exact=True).click()
    page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()

    picture = lesson.locator("img.widget-image")
    error = lesson.locator('[data-mime-type="application/vnd.jupyter.stderr"]')
    picture.or_(error).first.wait_for()
    assert error.all_text_contents() == []
    lesson.get_by_text("0 of 6 right").wait_for()
    picture.scroll_into_view_if_needed()
    before = picture.screenshot()
    handle = lesson.locator(".noUi-handle").first
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.mouse.move(box["x"] + 100, box["y"] + box["height"] / 2, steps=5)
    page.mouse.up()
    assert eventually(lambda: picture.screenshot() != before)
    assert not lesson.get_by_text("No picture for these values").count()

    task = workbook("01_risk")["count_rules"]
    answer = task.actions ** (task.ages * 2**task.tests)
    cell = lesson.locator(".jp-CodeCell", has_text='task = book["count_rules"]')
    cell.locator(".cm-line", has_text="answer = ...").click()
    for key in ("End", "Backspace", "Backspace", "Backspace"):
        page.keyboard.press(key)
    page.keyboard.insert_text(str(answer))
    page.keyboard.press("Shift+Enter")
    cell.get_by_text("Right.").wait_for()
    assert cell.get_by_text("Right.").count() == 1
    page.keyboard.press("ControlOrMeta+s")

    path = Path(lab["root_dir"]) / "01_risk.ipynb"
    [record] = eventually(lambda: list(records(nbformat.read(path, as_version=4))))
    assert task.mark(record)


def test_the_pages_are_linked_and_typeset_offline(page, tmp_path):
    requests, failures = [], []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.on("requestfailed", lambda request: failures.append(request.url))
    page.goto(write_pages(tmp_path, solutions=True).as_uri())
    for name in NOTEBOOKS:
        page.locator("nav a", has_text="→").first.click()
        page.wait_for_url(f"**/{name}.html")
        page.evaluate("new Promise(done => MathJax.Hub.Queue(() => done()))")
        assert page.locator(".MathJax .math").count() > 0, name
        errors = page.locator('.MathJax_Error, .noError, .merror, .mtext[style*="color: red"]')
        assert errors.all_text_contents() == [], name
        assert not page.locator('a[href$=".ipynb"]').count()
    assert [url for url in requests if not url.startswith(("file:", "data:", "about:"))] == []
    assert [url for url in failures if url.startswith("file:")] == []
