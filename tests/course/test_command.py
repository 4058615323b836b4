import sys
import tomllib
from pathlib import Path

import nbformat
import pytest
from click.testing import CliRunner

from finitedt.cli import main
from finitedt.teaching.course.lessons import NOTEBOOKS, source


def course(*arguments):
    return CliRunner().invoke(main, ["course", *map(str, arguments)])


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_it_copies_the_listed_lessons_and_nothing_else(tmp_path):
    folder = tmp_path / "new" / "mes leçons"
    assert course(folder, "--no-launch").exit_code == 0
    assert names(folder) == [*(f"{name}.ipynb" for name in NOTEBOOKS), "README.md"]
    assert (folder / "01_risk.ipynb").read_bytes() == source("01_risk").read_bytes()


def test_it_restores_what_is_missing_and_overwrites_nothing(tmp_path):
    mine = [tmp_path / "01_risk.ipynb", tmp_path / "solutions" / "01_risk.ipynb"]
    course(tmp_path, "--no-launch", "--solutions")
    for path in mine:
        path.write_text("my work")
    (tmp_path / "00_start.ipynb").unlink()
    result = course(tmp_path, "--no-launch", "--solutions")
    assert "Wrote 1 file " in result.output
    assert [path.read_text("utf-8") for path in mine] == ["my work"] * 2
    assert (tmp_path / "00_start.ipynb").exists()


def test_worked_lessons_sit_beside_the_blank_ones(tmp_path):
    course(tmp_path, "--no-launch", "--solutions")
    blank, worked = (
        nbformat.read(folder / "01_risk.ipynb", as_version=4)
        for folder in (tmp_path, tmp_path / "solutions")
    )
    nbformat.validate(worked)
    assert sum(cell.source.startswith("**Solution.**") for cell in worked.cells) == 6
    assert "Not answered yet" in str(blank) and "Not answered yet" not in str(worked)


@pytest.mark.parametrize("options", [[], ["--html"], ["--no-launch", "--solutions"]])
def test_without_the_extra_it_says_how_to_get_it(options, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "jupyterlab", None)
    result = course(tmp_path, *options)
    assert result.exit_code == 1 and 'pip install ".[course]"' in result.output
    assert names(tmp_path) == []


def test_a_file_in_place_of_the_folder_is_refused(tmp_path):
    (tmp_path / "notes").write_text("mine")
    result = course(tmp_path / "notes", "--no-launch")
    assert result.exit_code == 2 and "is a file" in result.output


def test_pages_never_replace_someone_elses(tmp_path):
    (tmp_path / "index.html").write_text("my site")
    result = course(tmp_path, "--html")
    assert result.exit_code == 1 and "not a page of the course" in result.output
    assert names(tmp_path) == ["index.html"]


@pytest.mark.course
def test_pages_replace_their_own(tmp_path):
    for options, solved in (["--solutions"], True), (["--no-model-solutions"], False):
        assert course(tmp_path, "--html", "--still", *options).exit_code == 0
        page = (tmp_path / "01_risk.html").read_text(encoding="utf-8")
        assert ("<strong>Solution.</strong>" in page) == solved
        search = (tmp_path / "search.html").read_text(encoding="utf-8")
        assert ("Model solution" in page) == ("Model solution" in search) == solved
    assert "In the notebook, this picture has sliders." in page and "image/webp" not in page
    assert 'alt="Figure 2: Risk functions cross"' in page


def test_the_wheel_installs_its_files_where_ipython_and_jupyter_look():
    root = Path(__file__).parents[2]
    settings = tomllib.loads((root / "pyproject.toml").read_text("utf-8"))
    wheel = settings["tool"]["hatch"]["build"]["targets"]["wheel"]
    assert all((root / source).is_file() for source in wheel["shared-data"])
    folders = [place.rpartition("/")[0] for place in wheel["shared-data"].values()]
    assert folders == ["etc/ipython/startup", "etc/jupyter/jupyter_server_config.d"]
