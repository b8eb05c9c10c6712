"""The pages of comparisons, studies and projects, in a real browser."""

from browser import HOSTILE
from harness import write_run


def test_comparison_and_scaling_open_with_their_conclusions(work, open_page):
    for ranks in (1, 2, 4):
        run = write_run(work / "run", [{"f": 4e6 / ranks, HOSTILE: 1e6}] * ranks)
        work.ask("trial", "import", run)
    page = open_page("trial", "compare", "0", "2")
    assert "60.0% faster" in page.text("h1")
    assert page.texts("#flame a") == ["main", "-3 s f", HOSTILE]
    assert "--faster) 100%" in page.all("#flame a")[1].get_attribute("style")
    assert page.texts("table")[0].count(HOSTILE) == 1

    page = open_page("trial", "scaling")
    assert page.text("h1").startswith("Scaling stops after ranks=2: the efficiency falls to 0.62")
    assert "which takes 0.75 s more at 4" in page.text("h1")
    assert len(page.all("circle")) == 6
    assert page.all("img, b") == []
    page.emulate(400)
    assert not page.is_too_wide()


def test_a_prediction_shows_its_fit(work, open_page):
    for ranks in (1, 2, 4, 8):
        run = write_run(work / "run", [{"f": 16e6 / ranks, HOSTILE: 1e6}] * ranks)
        work.ask("trial", "import", run)
    page = open_page("trial", "scaling", "--predict", "ranks=32")
    assert page.text("h1").startswith("At ranks=32, a run should take about 1.5")
    assert page.texts("section p")[0].startswith(f"{HOSTILE} will dominate")
    assert page.column("section-1", 1) == [HOSTILE, "f"]
    assert page.column("section-1", 6)[1] == "16/ranks"
    assert page.texts("#section-0 .legend > span") == [
        "trials",
        "model",
        "95% interval",
        "predicted",
    ]
    assert len(page.all("#section-0 circle")) == 5
    assert not page.all("img")

    page = open_page("trial", "scaling", "0-2", "--predict", "ranks=32", status=1)
    assert page.text("h1").startswith("No prediction for ranks=32: too few sizes.")
    assert len(page.all("circle")) == 3


def test_a_project_with_no_trials_and_with_some(work, open_page):
    assert open_page("dashboard").text("h1") == "job has 0 trials in 1 experiment."
    for seconds in (1, 2):
        run = write_run(work / "run", [{"f": seconds * 1e6}])
        work.ask("trial", "import", run, "--description", HOSTILE)
    page = open_page("dashboard")
    assert page.column("section-1", 3) == ["2.000", "1.000"]
    assert page.column("section-1", 6) == [HOSTILE] * 2
    assert "Choose one" in work.refuse("dashboard", "--json", "--html", "page.html", status=2)
