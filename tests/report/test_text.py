import pytest
from harness import write_profile, write_run

from taucmd.analysis.wording import short_name
from taucmd.report import views
from taucmd.report.view import ignored


@pytest.fixture
def rows(empty):
    """The rows of a view of a run in which two callers share `leaf`, as lists of words."""
    for rank, scale in enumerate((1e6, 3e6)):
        timers = {"main": (1, 0, 10), "a": (1, 1, 3), "b": (5, 4, 7), "leaf": (3, 5, 5)}
        timers |= {"main => a": timers["a"], "main => b": timers["b"]}
        timers |= {"main => a => leaf": (1, 2, 2), "main => b => leaf": (2, 3, 3)}
        scaled = [(name, c, e * scale, i * scale, "") for name, (c, e, i) in timers.items()]
        write_profile(empty / "run", rank, scaled, [("size", 2, 10 * (rank + 1))])

    def view(*words):
        text = empty.ask("trial", "show", "run", "--view", *words).stdout
        return [line.split() for line in text.rpartition("--\n")[2].splitlines()]

    return view


def test_flat(rows):
    assert rows("flat")[0] == [
        "50.0",
        "10.000",
        "5.000",
        "@0",
        "15.000",
        "@1",
        "10.000",
        "3",
        "leaf",
    ]
    assert [row[-1] for row in rows("flat", "--sort", "calls")[:2]] == ["b", "leaf"]
    assert [row[-1] for row in rows("flat", "--filter", "A", "--sort", "name")] == [
        "a",
        "leaf",
        "main",
    ]
    assert rows("flat", "--limit", "1")[1][:2] == ["(3", "more;"]
    assert rows("flat", "--rank", "1")[0][:2] == ["50.0", "15.000"]
    assert [rows("flat", "--statistic", s)[0][1] for s in ("total", "stddev")] == [
        "20.000",
        "5.000",
    ]


def test_trees(rows):
    def pairs(*words):
        return [(row[-1], float(row[1])) for row in rows(*words)]

    assert pairs("top-down") == [("main", 20), ("b", 14), ("leaf", 6), ("a", 6), ("leaf", 4)]
    assert pairs("top-down", "--filter", "b") == [("main", 20), ("b", 14), ("leaf", 6)]
    assert pairs("bottom-up", "--filter", "leaf") == [
        ("leaf", 10),
        ("b", 6),
        ("main", 6),
        ("a", 4),
        ("main", 4),
    ]


def test_threads_and_events(rows):
    assert rows("threads")[1] == ["1", "0", "0", "30.000", "0.000", "15.000", "leaf"]
    assert rows("events") == [["4", "15", "10", "20", "60", "size"]]


def test_paths_that_lost_their_root_are_not_guessed(empty):
    names = [
        "main",
        "a",
        "b",
        "shared",
        "leaf",
        "main => a",
        "main => b",
        "a => shared",
        "b => shared",
    ]
    write_profile(empty / "run", 0, [(name, 1, 1, 1, "") for name in [*names, "shared => leaf"]])
    paths = empty.show("run").paths()
    assert {"main > a > shared", "main > b > shared", "shared > leaf"} <= paths.keys()
    assert "... > shared > leaf" in empty.ask("trial", "show", "run").stdout


def test_wrong_choices_name_the_right_ones(empty, rows):
    assert "ranks from 0 to 1" in empty.refuse("trial", "show", "run", "--rank", "2")
    assert "This profile has: TIME" in empty.refuse("trial", "show", "run", "--metric", "TIM")


def test_long_and_hostile_names_keep_the_table_tidy(empty):
    long = "void ns::solve<std::vector<double, std::allocator<double> > >(std::string const&, int)"
    write_run(empty / "run", [{long: 9e6, "\x1b[2Jclear": 1e6}] * 2)
    text = empty.ask("trial", "show", "run").stdout
    assert max(map(len, text.splitlines())) <= 80
    assert "\x1b" not in text
    assert short_name(long, 25) == "ns::solve<>()"


@pytest.mark.parametrize("columns", [50, 80, 160])
@pytest.mark.parametrize("view", [(), ("--view", "flat"), ("--view", "top-down")])
def test_tables_obey_columns_and_keep_names_apart(empty, monkeypatch, columns, view):
    names = [f"void lib::solver<std::vector<double>, {n}>::relax(lib::grid&, int)" for n in (1, 2)]
    write_run(empty / "run", [{names[0]: 9e6, names[1]: 8e6}] * 2)
    monkeypatch.setenv("COLUMNS", str(columns))
    text = empty.ask("trial", "show", "run", *view).stdout
    assert max(map(len, text.splitlines())) <= columns
    assert all(name in text for name in names) == (columns == 160)
    table = text.rpartition("--\n")[2].partition("\n\n")[0].splitlines()
    assert len({row.rpartition(".000 ")[2].strip(" 1") for row in table}) == 3


@pytest.mark.parametrize(
    ("words", "ignored"),
    [
        ("--view threads --statistic max", "--statistic"),
        ("--view matrix --statistic max", "--statistic"),
        ("--view events --statistic max", "--statistic"),
        ("--view events --metric TIME", "--metric"),
        ("--view matrix --filter a", "--filter"),
        ("--view metadata --limit 3", "--limit"),
        ("--output --filter a", "--filter"),
        ("--suggest-select-file --limit 1", "--limit"),
        ("--view flat --statistic max --filter a --limit 1 --rank 0", None),
    ],
)
def test_an_option_that_does_not_apply_gets_a_warning(empty, rows, words, ignored):
    said = empty.ask("trial", "show", "run", *words.split()).stderr
    assert said.startswith(f"warning: {ignored} does not apply") if ignored else not said


def test_every_view_declares_its_options():
    assert len(views.names()) == 21
    for name in views.names():
        narrowing = ["thread"] if name == "groups" else ["rank", "thread"]  # It compares ranks.
        assert ignored(name, views.named(name).options, narrowing) == []
