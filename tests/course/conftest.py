import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from finitedt.teaching.work import saving, startup

from jupyterlab_driver import eventually

LAB_OPTIONS = [
    "--no-browser",
    "--allow-root",
    "--ip=127.0.0.1",
    "--port=0",
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]


def write_json(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


@pytest.fixture
def lab(page, tmp_path):
    with running_course(tmp_path) as server:
        yield server


@pytest.fixture
def start_course(page, tmp_path):
    """For a test that stops the server and starts it again."""
    return lambda: running_course(tmp_path)


@pytest.fixture
def is_user_install():
    """After `pip install --user`, Jupyter finds the wheel's files and IPython does not."""
    return False


@pytest.fixture
def own_lab(page, tmp_path, is_user_install):
    """A student's own JupyterLab and kernel, with the files that the wheel installs."""
    profile = tmp_path / "jupyter/ipython/profile_default"
    (profile / "startup").mkdir(parents=True)
    if is_user_install:
        # The environment of the tests may have the startup file.
        hide = "from IPython.core.application import ENV_CONFIG_DIRS\nENV_CONFIG_DIRS.clear()"
        (profile / "ipython_kernel_config.py").write_text(hide)
    else:
        shutil.copy(startup.__file__, profile / "startup")
    extensions = tmp_path / "jupyter/config/jupyter_server_config.d"
    extensions.mkdir(parents=True)
    shutil.copy(Path(saving.__file__).with_suffix(".json"), extensions)
    with running_lab(tmp_path, ["jupyterlab", *LAB_OPTIONS]) as server:
        yield server


def running_course(tmp_path):
    """A server for a user whose venv is not active and whose own python3 kernel is broken."""
    broken = {"argv": ["no-such-python"], "display_name": "Broken", "language": "python"}
    write_json(tmp_path / "jupyter/path/kernels/python3/kernel.json", broken)
    return running_lab(tmp_path, ["finitedt", "course", *(f"--lab={o}" for o in LAB_OPTIONS)])


@contextmanager
def running_lab(tmp_path, arguments):
    home = tmp_path / "jupyter"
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
    command = [sys.executable, "-m", *arguments]
    server = subprocess.Popen(
        command, cwd=tmp_path, env=environment | {"PATH": os.defpath}, stdin=subprocess.DEVNULL
    )

    def announced():
        assert server.poll() is None, "JupyterLab stopped"
        return [
            json.loads(file.read_text("utf-8")) for file in home.glob("runtime/jpserver-*.json")
        ]

    try:
        yield eventually(announced)[0]
    finally:
        server.terminate()
        server.wait(60)


@pytest.fixture
def page():
    """A tab in headless Chromium."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if chromium is None:
        pytest.skip("there is no chromium on PATH")
    playwright = pytest.importorskip("playwright.sync_api")
    flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--no-first-run"]
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium, args=flags)
        tab = browser.new_page(viewport={"width": 1280, "height": 1000})
        tab.set_default_timeout(120_000)
        yield tab
        browser.close()
