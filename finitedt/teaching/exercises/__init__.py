"""One module of exercises for each lesson, named after it: `03_bayes` has `bayes.py`.

What several of them need is in `common.py`.
"""
