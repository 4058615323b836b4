"""What a student does in JupyterLab, done through Playwright."""

import time
from pathlib import Path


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


def has_kernel(page, lab, path):
    sessions = page.request.get(f"{lab['url']}api/sessions?token={lab['token']}").json()
    kernels = [session["kernel"] for session in sessions if session["path"] == path]
    return any(kernel["execution_state"] == "idle" and kernel["connections"] for kernel in kernels)


class Notebook:
    """A notebook that is being opened in the page, and is known by some of its text."""

    def __init__(self, page, lab, name, text):
        self.page, self.path = page, Path(lab["root_dir"]) / name
        self.panel = page.locator(".jp-NotebookPanel:not(.lm-mod-hidden)", has_text=text)
        self._lab = lab
        self._name = name
        self._wait_for_kernel()

    def _wait_for_kernel(self):
        # The indicator also says idle before there is a kernel, and cells run then are dropped.
        eventually(lambda: has_kernel(self.page, self._lab, self._name))
        self.panel.locator('.jp-Notebook-ExecutionIndicator[data-status="idle"]').wait_for()

    def menu(self, title, item):
        self.page.get_by_role("menuitem", name=title, exact=True).click()
        self.page.locator(".lm-Menu").get_by_text(item, exact=True).click()

    def run_all(self):
        self.menu("Run", "Run All Cells")

    def cell(self, text):
        editor = self.page.locator(".cm-content", has_text=text)
        return self.panel.locator(".jp-CodeCell", has=editor)

    def answer(self, name, code, run=True):
        """Write `answer = code` in an exercise's cell."""
        cell = self.cell(f'book["{name}"].check')
        cell.locator(".cm-line", has_text="answer = ").click()
        for key in "End", "Shift+Home":
            self.page.keyboard.press(key)
        self.page.keyboard.insert_text(f"answer = {code}")
        if run:
            self.page.keyboard.press("ControlOrMeta+Enter")
        return cell

    def run(self, text):
        """Run the cell that holds this code, and wait for it to end."""
        cell = self.cell(text)
        prompt = cell.locator(".jp-InputPrompt")
        before = prompt.inner_text()
        cell.locator(".cm-line").last.click()
        self.page.keyboard.press("ControlOrMeta+Enter")
        eventually(lambda: prompt.inner_text() not in (before, "[*]:", "[ ]:"))
        return cell

    def add_cell(self, below, text, kind="y"):
        """Type in a new cell under the code cell that holds `below`. The kind "m" is Markdown."""
        self.press_on(below, "b", kind, "Enter")
        self.page.keyboard.insert_text(text)

    def add_first_cell(self, code):
        """Type in a new code cell at the very top."""
        self.panel.locator(".jp-Cell .jp-InputPrompt").first.click()
        self._press("a", "Enter")
        self.page.keyboard.insert_text(code)

    def press_on(self, text, *keys):
        """Select the code cell that holds this text, and press keys in command mode."""
        self.cell(text).first.locator(".cm-line").last.click()
        self._press(*keys)

    def _press(self, *keys):
        for key in "Escape", *keys:
            self.page.keyboard.press(key)
            # A change of mode takes effect at the next frame.
            self.page.wait_for_timeout(300)

    def finish_run_all(self):
        """Run all the cells, and wait for the last of them."""
        last = self.panel.locator(".jp-CodeCell .jp-InputPrompt").last
        before = last.inner_text()
        self.run_all()
        eventually(lambda: last.inner_text() not in (before, "[*]:", "[ ]:"))

    def restart(self):
        self.menu("Kernel", "Restart Kernel…")
        with self.page.expect_response(lambda response: "/restart" in response.url):
            self.page.locator(".jp-Dialog .jp-mod-accept").click()
        self._wait_for_kernel()

    def rename(self, name):
        self.menu("File", "Rename Notebook…")
        self.page.locator(".jp-Dialog input").first.fill(name)
        self.page.locator(".jp-Dialog .jp-mod-accept").click()
        self._name = name
        self.path = self.path.with_name(name)
        self._wait_for_kernel()

    def save(self):
        before = self.path.stat().st_mtime_ns
        with self.page.expect_response(
            lambda response: response.request.method == "PUT" and self.path.name in response.url
        ):
            self.page.keyboard.press("ControlOrMeta+s")
        eventually(lambda: self.path.stat().st_mtime_ns != before)
