"""What `to_frame` holds, and that it goes back in."""

import importlib
import io
import pkgutil
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import finitedt as fdt
from finitedt.model.report import Grid, Report, show

from every_result import GROUPS, UNIT, pairs, results

WITHOUT_A_TABLE = "ContinuousProblem", "ContinuousExperiment", "ContinuousLoss"
ONLY_BASES = "Optimum", "Solution"


def descendants(kind):
    for child in kind.__subclasses__():
        yield child
        yield from descendants(child)


def through_csv(frame, **options):
    levels = list(range(frame.index.nlevels))
    return pd.read_csv(io.StringIO(frame.to_csv()), index_col=levels, **options)


def test_every_class_that_prints_has_a_frame():
    for module in pkgutil.walk_packages(fdt.__path__, "finitedt."):
        if module.name.split(".")[1] not in ("__main__", "cli", "plot", "teaching"):
            importlib.import_module(module.name)
    lacking = {
        kind.__name__
        for kind in descendants(Report)
        if not hasattr(kind, "to_frame")
        and kind.__module__.startswith("finitedt")
        and not kind.__module__.startswith("finitedt.teaching")
        and not any(base.__name__ in WITHOUT_A_TABLE for base in kind.__mro__)
    }
    assert lacking == set(ONLY_BASES)


@pytest.mark.parametrize("group", GROUPS)
def test_each_frame_is_named_and_is_the_users_to_change(group):
    for name, result in results(group).items():
        if not hasattr(result, "to_frame"):
            parts = result.summary() if isinstance(result, Report) else []
            assert not any(isinstance(part, Grid) for part in parts), name
            continue
        frame = result.to_frame()
        assert all(frame.index.names), name
        before = frame.to_csv()
        for j in range(frame.shape[1] if len(frame) else 0):
            frame.iat[0, j] = frame.iat[-1, j]
        assert result.to_frame().to_csv() == before, name


@pytest.mark.parametrize("group", GROUPS)
def test_a_printed_table_by_state_is_the_frame(group):
    for name, result in results(group).items():
        parts = result.summary() if isinstance(result, Report) else []
        tables = [part for part in parts if isinstance(part, Grid) and part.corner == "state"]
        if not tables or name.endswith("face"):
            continue
        frame = result.to_frame()
        rows = {(show(state), *map(show, row)) for state, row in zip(frame.index, frame.values)}
        header, *printed = tables[0].text_cells()
        assert header[1:] == list(map(show, frame.columns)), name
        assert set(map(tuple, printed)) <= rows, name


def test_a_frame_has_all_the_states_that_print_leaves_out():
    grid = np.linspace(0, 1, 41)
    best = fdt.minimax(fdt.Problem(fdt.losses.squared(grid), fdt.families.binomial(3, grid)))
    frame = best.to_frame()
    assert frame.index.tolist() == grid.tolist()
    assert frame["risk"].tolist() == best.risk.tolist()
    assert frame["least favourable prior"].tolist() == best.prior.tolist()


def test_payoffs_come_out_as_payoffs():
    found = results("payoffs")
    assert found["problem"].to_frame().to_numpy().tolist() == [[4, -1], [0, 3]]
    assert found["bayes"].to_frame()["payoff"].tolist() == [2.75, 2]
    assert found["frontier"].to_frame().to_numpy().tolist() == [[4, 0], [2.75, 2], [-1, 3]]
    assert found["worst risk"].to_frame()["value"].item() == 0
    assert found["value"].to_frame()["payoff with data"].item() == 2.375
    assert found["distribution"].to_frame().index.tolist() == [4, 3, 0, -1]
    assert found["decomposition"].to_frame().iloc[0].tolist() == [2.375, -0.375, 0, 2]


@pytest.mark.parametrize("group", ["exact", "pairs"])
def test_a_problem_is_rebuilt_from_its_frames(group):
    problem = results(group)["problem"]
    twin = fdt.Problem(problem.to_frame(), problem.experiment.to_frame())
    assert (twin.states, twin.actions) == (problem.states, problem.actions)
    assert twin.observations == problem.observations
    assert np.array_equal(twin.loss, problem.loss)
    assert np.array_equal(twin.likelihood, problem.likelihood)


def test_tuples_give_a_multiindex_and_bins_stay_bins():
    frame = results("pairs")["experiment"].to_frame()
    assert frame.index.names == ["state[0]", "state[1]"]
    assert frame.columns.names == ["observation[0]", "observation[1]"]
    assert frame.loc[(Fraction(1, 4), Fraction(1, 2)), (1, 0)] == Fraction(1, 8)

    binned = fdt.Problem([[0, 1], [1, 0]], results("grids")["bins"].to_frame())
    assert fdt.bayes(binned, "uniform").rule.act(0.7) == 1


@pytest.mark.parametrize(
    "labels", [[(0, 1), (0, 1, 2)], [(None, 1), (2, 1)], [((0, 1), "a"), ((1, 1), 2)], [(1,), (2,)]]
)
def test_awkward_tuples_go_back_in(labels):
    problem = fdt.Problem([[0, 1], [1, 0]], np.eye(2), observations=labels)
    rule = problem.rule([1, 0])
    assert rule.to_frame().index.tolist() == labels
    assert problem.rule(rule.to_frame()) == rule


def test_rows_of_figures_make_one_table():
    trials = fdt.families.binomial(3, UNIT)
    table = pd.concat([fdt.p_value(trials, 0.5, x, statistic=int).to_frame() for x in (2, 3)])
    assert table["value"].tolist() == pytest.approx([1 / 2, 1 / 8])
    assert table["proved"].all()
    assert not results("continuous")["coverage"].to_frame()["proved"].item()


def test_a_risk_set_has_the_frontiers_rows_first():
    frontier, risks = (results("exact")[name].to_frame() for name in ("frontier", "risk set"))
    assert risks.index.names == ["vertex", "rule", "admissible"]
    assert risks.query("admissible").droplevel("admissible").equals(frontier)
    assert len(risks) == 4


@pytest.mark.parametrize("name", ["design", "randomized", "downward", "two arms"])
def test_a_designs_frame_has_its_boundaries_and_every_coin(name):
    design = results("designs")[name]
    frame = design.to_frame()
    boundaries = frame.iloc[~frame.index.duplicated(), :2].set_axis(["accept", "reject"], axis=1)
    assert boundaries.dropna(how="all").equals(design.boundaries.dropna(how="all"))
    assert (len(design.coins) > 0) == design.randomized
    if design.randomized:
        coins = frame.dropna(subset="total").set_index("total", append=True).iloc[:, 2:]
        assert coins.index.tolist() == design.coins.index.tolist()
        assert np.array_equal(coins, design.coins)


@pytest.mark.slow
@pytest.mark.parametrize("group", ["exact", "continuous"])
def test_a_picture_takes_the_frames_of_several_rules(group):
    import matplotlib.pyplot as plt

    best = results(group)["minimax"]

    def curves(rules):
        ax = fdt.plot.risk_functions(best.problem, rules)
        plt.close(ax.figure)
        return np.concatenate([line.get_ydata() for line in ax.lines])

    frame = best.rule.to_frame()
    assert curves([frame]) == pytest.approx(curves([best.rule]))
    assert curves({"mine": frame}) == pytest.approx(curves({"mine": best.rule}))


class TestEstimators:
    proportion = fdt.ContinuousProblem(fdt.losses.squared(UNIT), fdt.families.binomial(2, UNIT))
    grid = ("0", "1/2", "1")
    finite = fdt.Problem(fdt.losses.squared(grid), [[1, 0, 0], ["1/2", "1/2", 0], [0, 1, 0]])

    def test_a_column_of_estimates(self):
        frame = fdt.bayes(self.proportion, "uniform").rule.to_frame()
        assert list(frame) == ["estimate"]
        assert frame["estimate"].tolist() == pytest.approx([1 / 4, 2 / 4, 3 / 4])

    def test_a_randomized_one_has_a_row_for_each_estimate(self):
        frame = self.proportion.rule([0.0, {0.4: 0.25, 0.6: 0.75}, 1.0]).to_frame()
        rows = [[0, 0, 1], [1, 0.4, 0.25], [1, 0.6, 0.75], [2, 1, 1]]
        assert frame.reset_index().to_numpy().tolist() == rows

    def test_a_vector_has_a_column_for_each_coordinate(self):
        assert list(results("pairs")["rule"].to_frame()) == ["estimate[0]", "estimate[1]"]

    def test_unlabelled_actions_and_truth_values_are_not_estimates(self):
        for actions, columns in (None, [0, 1]), ([False, True],) * 2, ([0, 1], ["estimate"]):
            problem = fdt.Problem([[0, 1], [1, 0]], np.eye(2), actions=actions)
            assert list(fdt.minimax(problem.regret()).rule.to_frame()) == columns
        choice = fdt.ContinuousProblem.from_payoffs([0.5, UNIT], self.proportion.experiment)
        assert list(fdt.minimax(choice.regret()).rule.to_frame()) == [0, 1]

    def test_an_action_may_be_called_estimate(self):
        problem = fdt.Problem([[0, 1], [1, 0]], np.eye(2), actions=["estimate", "probability"])
        rule = problem.rule(["probability", "estimate"])
        assert problem.rule(rule.to_frame()) == rule

    def test_it_goes_back_in_even_through_csv(self):
        coin = self.finite.valid_rule(self.finite.rule([{"0": "1/3", "1": "2/3"}] * 3).matrix)
        vectors = pairs()
        cases = [
            (self.finite, fdt.bayes(self.finite, "uniform").rule),
            (self.finite, coin),
            (vectors, fdt.bayes(vectors, "uniform").rule),
            (vectors, vectors.rule(matrix=[["1/3", "2/3"]] * 4)),
        ]
        for problem, rule in cases:
            frame = rule.to_frame()
            assert frame.isna().all(axis=1).sum() == len(rule.impossible)
            for form in frame, frame[::-1], through_csv(frame):
                for twin in problem.rule(form), problem.rule(matrix=form):
                    assert np.array_equal(twin.matrix[rule.decided], rule.matrix[rule.decided])

    def test_it_goes_back_into_a_continuous_problem(self):
        arms = self.proportion.experiment.cross(self.proportion.experiment)
        both = fdt.ContinuousProblem(fdt.losses.squared(arms.states), arms)
        cases = [
            (self.proportion, lambda x: (x + 1) / 7, [0.2, 0.9]),
            (self.proportion, [0, {0.4: 0.25, 0.6: 0.75}, 1], [0.2, 0.9]),
            (both, lambda x: (x[0] / 3, x[1] / 2), [(0.2, 0.9)]),
        ]
        for problem, spec, states in cases:
            frame = problem.rule(spec).to_frame()
            for form in frame, frame[::-1], through_csv(frame):
                assert problem.risk(form, states) == pytest.approx(problem.risk(spec, states))

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            (lambda frame: frame.where(frame > 0), "no estimate for observation 0, which can"),
            (lambda frame: frame.reset_index(), "observations go in the index"),
            (lambda frame: frame.iloc[1:], "lacks the observation 0"),
            (lambda frame: frame.iloc[[0, 0, 1, 2]], "duplicate label 0"),
        ],
    )
    def test_a_spoilt_frame_is_refused(self, change, message):
        frame = self.proportion.rule([0, 0.5, 1]).to_frame()
        with pytest.raises(ValueError, match=message):
            self.proportion.rule(change(frame))


class TestPolicies:
    @pytest.mark.parametrize("name", ["tosses", "clinic"])
    @pytest.mark.parametrize("kind", ["policy", "own policy", "randomized policy"])
    def test_it_goes_back_in_even_through_csv(self, name, kind):
        problem, policy = (results("sequential")[f"{name} {key}"] for key in ("problem", kind))
        frame = policy.to_frame()
        for form in frame, frame[::-1].swaplevel(), through_csv(frame):
            assert problem.risk(form) == pytest.approx(problem.risk(policy), rel=1e-14)

    def test_the_randomized_one_tosses_a_coin(self):
        assert "probability" in results("sequential")["tosses randomized policy"].to_frame()

    @pytest.mark.parametrize("name", ["design", "randomized", "downward", "two arms"])
    def test_a_designs_policy_goes_back_in(self, name):
        design = results("designs")[name]
        draw = fdt.families.binomial(1, [0.3])
        draw = draw.cross(fdt.families.binomial(1, [0.6])) if name == "two arms" else draw
        problem = fdt.Problem([[0, 1]], draw, actions=["accept", "reject"])
        trial = fdt.SequentialProblem(problem, cost=0, looks=design.looks)
        power = design.power_function(draw.states)
        assert trial.risk(design.policy.to_frame()) == pytest.approx(power)
        if name == "design":
            assert trial.risk(design.to_frame()) == pytest.approx(power)
        else:
            with pytest.raises(ValueError, match="boundaries"):
                trial.risk(design.to_frame())

    def test_a_frame_for_other_counts_is_refused(self):
        found = results("sequential")
        with pytest.raises(ValueError, match="expected 'count of 0', 'count of 1'"):
            found["tosses problem"].policy(found["clinic policy"].to_frame())
        with pytest.raises(ValueError, match=r"no row for \(0, 0\)"):
            found["tosses problem"].policy(found["tosses policy"].to_frame().iloc[1:])
