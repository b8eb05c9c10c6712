"""The page of a prediction, in a real browser."""

from harness import write_run
from report import test_page

driver, open_page = test_page.driver, test_page.open_page


def test_it_opens_with_the_conclusion_and_shows_the_fit(work, open_page, driver):
    for ranks in (1, 2, 4, 8):
        times = {"f": 16e6 / ranks, test_page.HOSTILE: 1e6}
        work.ask("trial", "import", write_run(work / "run", [times] * ranks))
    page = open_page("scaling", "--predict", "ranks=32")
    assert page.texts("h1")[0].startswith("At ranks=32, a run should take about 1.5")
    assert page.texts("section p")[0].startswith(f"{test_page.HOSTILE} will dominate")
    assert page.column("functions-0", 1) == [test_page.HOSTILE, "f"]
    assert page.column("functions-0", 6)[1] == "16/ranks"
    assert set(page.texts("#fit-0 .legendtext")) == {"95% interval", "model", "trials", "predicted"}
    assert len(page.all("#fit-0 .scatterlayer .points path")) == 5
    assert len(page.all("#models-0 .scatterlayer .errorbar")) == 2
    assert not page.all("img")

    work.ask("trial", "scaling", "0-2", "--predict", "ranks=32", "--html", "none.html", status=1)
    driver.get((work / "none.html").as_uri())
    assert page.texts("h1")[0].startswith("No prediction for ranks=32: too few sizes.")
    assert len(page.all("#fit-0 .scatterlayer .points path")) == 3
