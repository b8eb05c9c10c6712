import pytest
from harness import TAU, write_run


def settings(work, name, noun="measurement"):
    return work.json(noun, "list", name)[0]


def selected(work, noun="experiment"):
    return next(entry["name"] for entry in work.json(noun, "list") if entry["selected"])


def add_trials(work, count):
    for _ in range(count):
        work.ask("trial", "import", write_run(work / "run", [{"f": 10}]))


@pytest.mark.parametrize(
    ("words", "key", "value"),
    [
        ("m --comm-matrix", "comm_matrix", True),
        ("--comm-matrix m", "comm_matrix", True),
        ("--sample oFF m", "sample", False),
        ("m --sample=No", "sample", False),
        ("m --callpath 3 --throttle 0", "callpath", 3),
        ("--callpath m", "callpath", 100),
        ("--profile Merged m", "profile", "merged"),
        ("m --profile yes", "profile", "tau"),
        ("m --compiler-inst", "compiler_inst", "always"),
        ("m --throttle-per-calls 2.5", "throttle_per_call", 2.5),
        ("m", "mpi", "auto"),
    ],
)
def test_flags_stand_alone_or_take_a_value(work, words, key, value):
    work.ask("measurement", "create", *words.split())
    assert settings(work, "m")[key] == value


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("measurement edit smaple --sample", 1, "no measurement 'smaple'. Did you mean 'sample'?"),
        ("measurement edit --callpath deep", 2, "'deep' is not a value for --callpath"),
        ("measurement create m --callpath -1", 2, "'-1' is not a value for --callpath"),
        ("measurement create m --sample maybe", 2, "'maybe' is not a value for --sample"),
        ("measurement create m --baseline --compiler-inst", 2, "conflicts with --compiler-inst"),
        ("measurement create m --comm-matrix --mpi F", 2, "conflicts with --mpi F"),
        ("measurement create m --profile none", 2, "nothing to record"),
        ("measurement create m --calpath 3", 2, "--callpath"),
        ("measurement create sample", 1, "already exists"),
        ("measurement edit sample --callpath 1 --new-name profile", 1, "already exists"),
        ("measurement edit", 2, "nothing to change"),
        ("measurment list", 2, "Did you mean 'measurement'?"),
        ("d", 2, "dashboard or doctor"),
        ("select sample profile", 2, "both measurements"),
        ("target create t --arch sparc", 2, "cannot build for 'sparc'"),
        ("trial show", 1, "has no trials"),
        ("trial show no/such", 1, "no file or folder"),
        ("trial show --view x", 2, "for '--view': 'x' is not one of 'bottom-up'"),
        ("trial create --sweep np x", 2, "is not a sweep"),
        ("initialize", 1, "has a project already"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(work, words, status, message):
    before = work.json("dashboard")
    assert message in work.refuse(*words.split(), status=status)
    assert work.json("dashboard") == before


def test_only_a_successful_creation_initializes(empty):
    assert "tau initialize" in empty.refuse("measurement", "list")
    empty.refuse("measurement", "copy", "nothing", "new")
    assert not (empty / ".tau").exists()
    assert "Initialized" in empty.ask("measurement", "create", "baseline", "--baseline").stderr
    assert selected(empty, "measurement") == "baseline"


def test_prefixes_subfolders_and_the_manuals_spellings(work):
    (work / "a/b").mkdir(parents=True)
    work.folder /= "a/b"
    work.ask("meas", "cop", "sample", "two", "--callpath", "2", "--no-select")
    work.ask("meas", "ed", "--throttle", "two", "--sample", "F")
    work.ask("measurement", "--new-name", "two", "tw'o; é")
    assert (settings(work, "tw'o; é")["callpath"], settings(work, "tw'o; é")["sample"]) == (
        2,
        False,
    )
    assert selected(work, "measurement") == "sample"
    work.ask("measurement", "--delete", "tw'o; é")
    assert "two" not in work.ask("measurement", "list", "--s").stdout


def test_initialize_applies_shared_flags_to_both(empty):
    said = empty.ask(
        "init", "--mpi", "F", "--callpath", "4", "--pdt", "download", "--project-name", "p"
    )
    assert "--pdt is not needed" in said.stderr
    assert settings(empty, "profile")["callpath"] == 4
    assert (settings(empty, "sample")["mpi"], selected(empty, "project")) == (False, "p")
    assert "uses none" in empty.refuse("measurement", "create", "m", "--mpi")
    empty.ask("init", "--force", "--bare")
    assert empty.json("measurement", "list") == []
    assert len(list(empty.folder.glob(".tau.*/taucmd.sqlite3"))) == 1
    for noun in ("measurement", "target", "application"):
        empty.ask(noun, "create", noun[0])
    empty.ask("select", "m")
    assert selected(empty) == "t-a-m"


def test_tau_commanders_folder_is_left_alone(empty):
    (empty / ".tau").mkdir()
    (empty / ".tau/project.json").write_text("{}")
    for words in (["initialize", "--force"], ["measurement", "create", "m"]):
        assert "TAU Commander" in empty.refuse(*words)
    assert [path.name for path in (empty / ".tau").iterdir()] == ["project.json"]


def test_experiments_and_the_override(work, monkeypatch):
    work.ask("application", "create", "other", "--pthreads")
    work.ask("sel", "profile", "other")
    assert selected(work) == "here-other-profile"
    work.ask("experiment", "create", "mine", "--measurement", "baseline")
    work.ask("experiment", "copy", "mine", "yours", "--application", "app")
    work.ask("experiment", "edit", "yours", "--new-name", "ours", "--measurement", "sample")
    ours = settings(work, "ours", "experiment")
    assert (ours["application"], ours["measurement"]) == ("app", "sample")
    work.ask("experiment", "select", "ours")
    monkeypatch.setenv("TAUCMD_EXPERIMENT", "mine")
    add_trials(work, 1)
    monkeypatch.delenv("TAUCMD_EXPERIMENT")
    assert (selected(work), settings(work, "mine", "experiment")["trials"]) == ("ours", 1)
    assert work.show("mine:0").calls("f") == 1


def test_projects_are_separate(work):
    first = selected(work, "project")
    add_trials(work, 1)
    work.ask("project", "copy", first, "twin")
    work.ask("project", "create", "small", "here", "app", "profile")
    assert work.ask("measurement", "list", "-s").stdout == "profile\n"
    work.ask("project", "edit", "--new-name", "tiny")
    work.ask("project", "select", "twin")
    assert (selected(work), work.json("trial", "list")) == ("here-app-sample", [])
    work.ask("project", "delete", "twin", "tiny")
    assert len(work.json("trial", "list")) == 1


@pytest.mark.parametrize(
    "words", ["trial delete 0", "measurement delete sample", "target delete here"]
)
def test_deleting_trials_needs_force(work, words):
    add_trials(work, 1)
    assert "--force" in work.refuse(*words.split())
    work.refuse(*words.split(), "--force", "F")
    assert len(list((work / ".tau/trials").iterdir())) == 1
    work.ask(*words.split(), "--force")
    assert list((work / ".tau/trials").iterdir()) == []


def test_editing_and_renumbering_trials(work):
    add_trials(work, 3)
    work.ask("trial", "edit", "0", "--description", "first")
    work.ask("trial", "renumber", "0", "1", "--to", "1", "7")
    assert "already is a trial 2" in work.refuse("trial", "edit", "1", "--new-number", "2")
    assert work.ask("trial", "list", "-s").stdout.split() == ["1", "2", "7"]
    work.ask("trial", "renumber")
    assert [(t["number"], t["description"][:5]) for t in work.json("trial", "list", "0")] == [
        (0, "first")
    ]
    assert "first" in work.ask("trial", "list", "-l").stdout


def test_tables_fit_80_columns_with_whole_words(work):
    name = "a-measurement-with-a-rather-long-name"
    work.ask("measurement", "create", name)
    for words in (["dashboard"], ["measurement", "list", "-l"], ["target", "metrics"]):
        assert max(map(len, work.ask(*words).stdout.splitlines())) <= 80
    assert f"here-app-{name}" in work.ask("experiment", "list").stdout


def test_help_and_completion(work):
    assert "--callpath [DEPTH]" in work.ask("help", "measurement", "create").stdout
    for line, expected in (("tau mea", "measurement"), ("tau measurement edit pro", "profile")):
        asking = {"_TAU_COMPLETE": "complete_bash", "COMP_WORDS": line}
        asking["COMP_CWORD"] = str(line.count(" "))
        assert work.run(TAU, env=asking).stdout.split() == [expected]
