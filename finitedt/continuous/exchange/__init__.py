"""The exchange method, which solves a continuous problem as a sequence of finite ones.

`docs/continuous-methods.md` describes it. `loop.py` repeats the rounds, `minimax.py` and
`testing/` say what a round is for each question, and `strategies/` has the ways to propose a
minimax rule.
"""
