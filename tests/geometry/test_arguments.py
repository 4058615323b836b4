import math
from functools import partial

import pytest

import finitedt as fdt

from workloads import generic

CALLS = [fdt.risk_set, fdt.frontier, fdt.complete_class, fdt.essential_completeness]


def with_rules(call):
    return partial(call, rules=[]) if call is fdt.essential_completeness else call


@pytest.mark.parametrize("call", CALLS)
def test_an_infinite_loss_is_refused_by_name(call):
    problem = fdt.Problem([[0, 1], [math.inf, 0]], states=["well", "ill"], actions=["wait", "act"])
    with pytest.raises(ValueError, match=f"{call.__name__} needs finite.*'ill'.*'wait'"):
        with_rules(call)(problem)


@pytest.mark.parametrize("call", CALLS)
def test_a_bare_table_is_refused_by_name(call):
    with pytest.raises(ValueError, match=f"{call.__name__} takes a Problem first"):
        with_rules(call)([[0, 1], [1, 0]])


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("limit", [0, "many"])
def test_the_limit_is_a_positive_count(call, limit):
    with pytest.raises(ValueError, match="max_vertices is"):
        with_rules(call)(fdt.examples.oil(), max_vertices=limit)


@pytest.mark.parametrize("call", CALLS[:2])
@pytest.mark.parametrize("size", [(2, 40, 2), (3, 12, 3), (8, 3, 3), (7, 4, 3)])
@pytest.mark.parametrize("exact", [False, True])
def test_the_limit_is_sharp(call, size, exact):
    problem = fdt.Problem(*generic(*size), exact=exact)
    count = len(call(problem).vertices)
    assert len(call(problem, max_vertices=count).vertices) == count
    with pytest.raises(ValueError, match=f"more than {count - 1:,} vertices.*larger max_vertices"):
        call(problem, max_vertices=count - 1)
