"""Working and probabilities beside a table are told by their numbers, whatever their headings."""

import re
import shlex

import numpy as np
import pytest

STATES = ["bajo", "medio", "alto", "auge"]
ACTIONS = ["kaufen", "mieten", "warten", "bauen"]
PRIORS = {2: [0.35, 0.65], 3: [0.2, 0.5, 0.3], 4: [0.1, 0.25, 0.45, 0.2]}

# Each takes the payoffs `[action, state]` and the prior.
COLUMNS = {
    "höchster": lambda v, p: v.max(axis=1),
    "最小": lambda v, p: v.min(axis=1),
    "somme": lambda v, p: v.sum(axis=1),
    "promedio": lambda v, p: v.mean(axis=1).round(2),
    "VME": lambda v, p: v @ p,
    "pesar": lambda v, p: (v.max(axis=0) - v).max(axis=1),
    "POE": lambda v, p: (v.max(axis=0) - v) @ p,
    "Hurwicz": lambda v, p: 0.7 * v.max(axis=1) + 0.3 * v.min(axis=1),
    "mediaan": lambda v, p: np.median(v, axis=1),
    "étendue": lambda v, p: np.ptp(v, axis=1),
    "desvío": lambda v, p: v.std(axis=1, ddof=1).round(1),
    "Varianz": lambda v, p: v.var(axis=1).round(2),
    "順位": lambda v, p: (-v @ p).argsort().argsort() + 1,
}
ROWS = {
    "meilleur": lambda v, p: v.max(axis=0),
    "pire": lambda v, p: v.min(axis=0),
    "итого": lambda v, p: v.sum(axis=0),
    "gemiddeld": lambda v, p: v.mean(axis=0).round(1),
    "écart": lambda v, p: np.ptp(v, axis=0),
}


def as_csv(rows, turned=False):
    width = len(rows[0])
    rows = [[*row, *[""] * (width - len(row))] for row in rows]
    lines = zip(*rows) if turned else rows
    return "\n".join(
        ",".join(cell if isinstance(cell, str) else f"{cell:.12g}" for cell in line)
        for line in lines
    )


def drawn(rng):
    values = rng.integers(-200, 900, rng.integers(2, 5, 2))
    rows = [["", *STATES[: values.shape[1]]], *([a, *row] for a, row in zip(ACTIONS, values))]
    return values, np.array(PRIORS[values.shape[1]]), rows


def remedy(result, option):
    """The options of this kind that an error advises."""
    assert result.exit_code == 1, result.output
    return shlex.split(" ".join(re.findall(rf"{option} '[^']*'", result.stderr)))


@pytest.mark.parametrize("has_probabilities", [False, True])
@pytest.mark.parametrize("seed", range(60))
def test_working_is_left_out_or_named_with_a_remedy(solve, answers, seed, has_probabilities):
    rng = np.random.default_rng(seed)
    values, prior, clean = drawn(rng)
    listed = ["--prior", ",".join(map(str, prior))]
    expected = answers("--actions-in-rows", *listed * has_probabilities, payoffs=as_csv(clean))
    known = [name for name in COLUMNS if has_probabilities or name not in ("VME", "POE")]
    rows = [list(row) for row in clean]
    for name in rng.choice(known, rng.integers(1, 4), replace=False).tolist():
        for row, cell in zip(rows, [name, *COLUMNS[name](values, prior)]):
            row.append(cell)
    for name in rng.choice(list(ROWS), rng.integers(0, 3), replace=False).tolist():
        rows.append([name, *ROWS[name](values, prior)])
    if has_probabilities:
        place = rng.choice([1, len(clean), len(rows)])
        rows.insert(place, ["确率", *(prior if rng.integers(2) else [f"{p:.0%}" for p in prior])])
    turned = bool(rng.integers(2))
    flags = [] if turned else ["--actions-in-rows"]
    text = as_csv(rows, turned)
    if (result := solve(*flags, payoffs=text)).exit_code:
        flags += remedy(result, "--ignore")
    assert answers(*flags, payoffs=text) == expected


@pytest.mark.parametrize("seed", range(60))
def test_a_table_with_no_working_is_read_whole(answers, seed):
    values, _, rows = drawn(np.random.default_rng(seed))
    record = answers("--actions-in-rows", payoffs=as_csv(rows))
    assert (len(record["actions"]), len(record["states"])) == values.shape


HEAD = "Pedido,Alta,Baja\n"
BODY = "Comprar,80,70\nAlquilar,120,20\n"


@pytest.mark.parametrize(
    "text",
    [
        HEAD + BODY + "Wahrscheinlichkeit,0.4,0.6",
        HEAD + BODY + "вероятность,2/5,3/5",
        HEAD + BODY + "Kans (%),40,60",
        HEAD + BODY + "Probability,40,60",
        HEAD + BODY + ",0.4,0.6",
        HEAD + "確率,40%,60%\n" + BODY,
        "Probabilité,0.4,0.6\n" + HEAD + BODY,
        "Costes\n\n,40%,60%\n" + HEAD + BODY,
        HEAD + BODY + "Olasılık,0.4,0.6\nVEIP,16,",
        "Pedido,Alta,Baja,Nota\nComprar,80,70,caro\nAlquilar,120,20,\nPeso,0.4,0.6,",
        "Pedido,Alta,Baja,VE\nComprar,80,70,74\nAlquilar,120,20,60\nPeso,40,60,100",
        "Pedido,Alta,Baja,VE\nComprar,80,70,74\nAlquilar,120,20,60\nPeso,.4,.6,\nMejor,80,20,44",
        ",Alta,Baja,r alta,r baja\nComprar,80,70,0,50\nAlquilar,120,20,40,0\nPeso,.4,.6,,",
        ",Alta,Baja,pa,pb,Suma\nComprar,80,70,32,42,74\nAlquilar,120,20,48,12,60\nPeso,.4,.6,,,",
    ],
)
def test_probabilities_in_any_language_and_place(answers, text):
    expected = answers("--actions-in-rows", "--prior=0.4,0.6", loss=HEAD + BODY)
    assert answers("--actions-in-rows", loss=text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Probabilidad,0.3,0.7\nPedido,100,150\n100,200,200\n150,0,300",
        "Pedido,100,150\n100,200,200\n150,0,300\nProbabilidad,0.3,0.7",
        "Pedido;100;150\nProbabilidad;0,3;0,7\n100;200;200\n150;0;300",
    ],
)
def test_numbers_as_names_in_any_language(answers, text):
    best = answers("--actions-in-rows", payoffs=text)["criteria"]["expected"]
    assert best == {"actions": ["150"], "value": "-210"}


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        (",100,150,200\n100,200,200,200\n150,0,300,300", []),
        (",S1,S2,S3\nA,10,20,30\nB,5,40,45\nC,15,60,75", []),
        (",low,middle,high\nsmall,10,20,30.5\nlarge,0,40,80", []),
        (",base,good,bad\nsmall,20,30,10\nlarge,40,90,-10", []),
        (",rain,sun\numbrellas,10,0\nices,0,10\nnothing,0,0", []),
        (",rain,sun\numbrellas,10,0\nices,0,10\ndeposit,4,4", []),
        (",rain,sun\numbrellas,10,-10\nices,-10,10\nnothing,0,0", []),
        (",x,y,z\nsmall,1,4,2\nlarge,3,0,1", []),
        (",rain,sun\nnone,5,7\nsmall,60,40\nlarge,200,-90", []),
        (",ill,well\ntreat,1,0\ntest,0.8,0.2\nwait,0,0.9", []),
        (",ill,well\ntreat,-inf,0\ntest,1,-1\nwait,0,-inf", ["--prior=uniform"]),
        (",rain,sun\nlarge,200,-90\nsmall,60,40", ["--prior=uniform"]),
        (",rain,sun\na1,20,90\na2,70,10\na3,0.5,0.5", []),
        (",ill,well\ntreat,1,0\nwait,0,1", []),
        (",good,bad,Average\nsmall,30,10,20\nlarge,90,-10,40", ["--prior=0.2,0.3,0.5"]),
        (",0.3,0.7\nOption one,1,0\nOption two,0,3", []),
    ],
)
def test_honest_tables_are_read_whole(answers, text, flags):
    record = answers("--actions-in-rows", *flags, payoffs=text)
    top, *rows = (line.split(",") for line in text.splitlines())
    assert (record["states"], record["actions"]) == (top[1:], [row[0] for row in rows])


@pytest.mark.parametrize(
    "text",
    [
        ",ill,well\ntreat,0,1\nwait,1,0\nunsure,0.4,0.6",
        ",ill,well\ntreat,0,10\nwait,20,0\nunsure,0.4,0.6",
        ",ill,well\nunsure,0.4,0.6\ntreat,0,1\nwait,1,0",
        ",up,down\nshares,12%,-5%\nbonds,3%,4%\nunsure,40%,60%",
        ",up,down\nshares,120,-50\nbonds,30,45\nunsure,40,60",
    ],
)
def test_a_line_that_could_be_an_action_is_asked_about(solve, answers, text):
    result = solve("--actions-in-rows", loss=text)
    as_prior = answers("--actions-in-rows", *remedy(result, "--prior"), loss=text)
    assert (as_prior["bayes"]["prior"], len(as_prior["actions"])) == (["2/5", "3/5"], 2)
    as_action = answers("--actions-in-rows", *remedy(result, "--keep"), loss=text)
    assert as_action["bayes"] is None and "unsure" in as_action["actions"]


@pytest.mark.parametrize(
    "text",
    [
        ",low,high,odd\nsmall,10,20,30\nlarge,5,40,45",
        ",odd,low,high\nsmall,30,10,20\nlarge,45,5,40",
        ",low,high,odd\nsmall,10,20,20\nlarge,5,40,40",
        ",low,high,odd\nsmall,10,20,17\nlarge,0,40,28",
        ",low,high,odd\nsmall,0.1,0.4,0.3\nlarge,0.9,0.6,0.8",
        ",low,high,odd\nsmall,8,7,8\nmedium,14,5,10\nlarge,19,-8,6",
        ",low,high,odd\nsmall,80,70,2\nmedium,140,50,1\nlarge,190,-80,3",
        ",odd,low,high\nsmall,1,80,70\nmedium,2,140,50\nlarge,3,190,-80",
        "odd,Plant,low,high\n1,small,80,70\n2,medium,140,50\n3,large,190,-80",
        ",low,high,odd\nsmall,80,70,7.07\nlarge,140,50,63.64",
        ",low,high,odd\nsmall,8,3,5\nlarge,2,9,7",
        ",low,high,odd\nsmall,8,3,2\nlarge,4,9,1",
    ],
)
def test_a_line_that_could_be_a_state_is_asked_about(solve, answers, text):
    result = solve("--actions-in-rows", payoffs=text)
    for option, count in ("--ignore", 2), ("--keep", 3):
        record = answers("--actions-in-rows", *remedy(result, option), payoffs=text)
        assert len(record["states"]) == count


@pytest.mark.parametrize(
    "text",
    [
        ",rain,sun\numbrellas,10,0\nices,0,10\nodd,5,5",
        ",rain,sun\numbrellas,0.3,0.6\nices,0.4,0.9\nodd,0.4,0.8",
        ",rain,sun\numbrellas,5,3\nices,9,8\nKans,.35,.65\ngemiddeld,7,5.5\nodd,1,6",
        ",rain,sun,VE\nKans,.3,.7,\numbrellas,50,30,36\nices,90,80,83\nodd,11,64,",
    ],
)
def test_a_last_action_that_could_be_working_is_asked_about(solve, answers, text):
    result = solve("--actions-in-rows", payoffs=text)
    for option, count in ("--ignore", 2), ("--keep", 3):
        record = answers("--actions-in-rows", *remedy(result, option), payoffs=text)
        assert len(record["actions"]) == count


@pytest.mark.parametrize(
    "text",
    [
        ",x,y,z,w\nsmall,0.5,0.6,1,0.9\nodd,0,0.2,0.8,0.4\nlarge,0.4,0.6,0.5,0.5",
        ",x,y,w\nsmall,170,70,120\nmedium,-20,170,75\nlarge,-30,190,80\nodd,50,50,50",
    ],
)
def test_an_action_that_gives_a_column_by_chance_is_not_taken_for_the_prior(solve, text):
    result = solve("--actions-in-rows", payoffs=text)
    assert remedy(result, "--keep") == ["--keep", "odd"]


def test_the_likelihood_says_which_lines_are_states(answers):
    table = ",a,b\nlow,10,5\nhigh,20,40\nboth,30,45"
    likelihood = ",x,y\nlow,.9,.1\nhigh,.2,.8"
    assert answers(loss=table, likelihood=likelihood)["states"] == ["low", "high"]
    assert len(answers(loss=table, likelihood=likelihood + "\nboth,.5,.5")["states"]) == 3


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (HEAD + BODY + "Peso,0.4,0.7", [], "'Peso' looks like a line of probabilities, but sums"),
        (HEAD + BODY + "Antes,0.4,0.6\nLuego,0.1,0.9", [], "--ignore 'Luego'"),
        (",x,y,z\nsmall,80,70,31\nlarge,120,20,7\nPeso,.4,.6,", [], "sum to 1 without 'z'"),
        (",x,y,z\nsmall,80,70,31\nlarge,120,20,7\nPeso,.4,.6,.2", [], "sum to 1 without 'z'"),
        (",Comprar,Alquilar,Peso\nAlta,80,120,.4\nBaja,70,20,.6", [], "leave out --actions-in"),
        (",x,y,Nota\nsmall,80,70,caro\nlarge,120,20,", [], "add --ignore 'Nota'"),
        (HEAD + BODY, ["--ignore=Media"], "'Media' names no row or column"),
    ],
)
def test_what_is_wrong_is_named(solve, text, flags, message):
    result = solve("--actions-in-rows", *flags, loss=text)
    assert result.exit_code == 1 and message in result.stderr
