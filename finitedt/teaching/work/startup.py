# Installed as etc/ipython/startup/finitedt-notebooks.py, which IPython runs as a kernel starts.
#
# JupyterLab clears every output when Run All begins. An error in a cell above the one that imports
# finitedt would then stop the run, and leave a notebook with no answers in it. So the answers are
# looked after from the start, in a notebook that has exercises. No other imports anything of ours.


def _keep_answers_from_the_start() -> None:
    import os

    # Jupyter gives the notebook's path, which may be relative to another folder than the kernel's.
    name = os.environ.get("JPY_SESSION_NAME", "")
    for path in filter(os.path.isfile, [name, os.path.basename(name)]):
        with open(path, "rb") as notebook:
            if any(b"finitedt.teaching" in line for line in notebook):
                from finitedt.teaching.work.session import session

                session()


_keep_answers_from_the_start()
# This file runs among the notebook's own variables.
del _keep_answers_from_the_start
