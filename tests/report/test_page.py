"""The pages, in a real browser."""

import os
import re
import runpy
import shutil

import clinic
import pytest
from harness import ROOT, need, wait_until, write_run
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.support.select import Select

HOSTILE = "</script><img src=x onerror=document.title=1><b>&amp;"


class Page:
    def __init__(self, driver):
        self.driver = driver

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def texts(self, selector):
        """In one step, because a plot may be drawn again between two."""
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return self.driver.execute_script(script, selector)

    def column(self, table, index):
        return self.texts(f"#{table} td:nth-child({index})")

    def click(self, element):
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        ActionChains(self.driver).move_to_element(element).pause(0.2).click().perform()

    def choose(self, control, text):
        Select(self.all(f"#{control}")[0]).select_by_visible_text(text)


@pytest.fixture(scope="module")
def driver():
    need("chromium", "chromedriver")
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    quiet = ("background-networking", "component-update", "sync", "quic", "gpu")
    for flag in ("--headless", "--window-size=1300,1000", *(f"--disable-{what}" for what in quiet)):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as browser:
        yield browser


@pytest.fixture
def open_page(driver, empty):
    def open_it(*words):
        empty.ask("trial", *words, "--html", "page.html")
        driver.get((empty / "page.html").as_uri())
        return Page(driver)

    yield open_it
    assert [entry for entry in driver.get_log("browser") if entry["level"] == "SEVERE"] == []
    assert driver.execute_script("return performance.getEntriesByType('resource').length") == 0


@pytest.fixture
def page(empty, open_page):
    ranks = [{"work": w * 1e6, "MPI_Wait": (5 - w) * 1e6, HOSTILE: 1e6} for w in (2, 4)]
    events = [("Message size sent to node 1", 3, 8), ("Other", 1, 5)]
    return open_page("show", write_run(empty / "run", ranks, events))


def test_clicking_a_bar_and_a_function(page):
    assert "Load imbalance: work" in page.texts("#findings li")[0]
    assert page.texts("#bars .ytick") == ["mean", "min", "max", "std dev", "rank 0", "rank 1"]
    page.click(page.all("#bars .trace:nth-child(2) .point")[5])
    wait_until(lambda: page.texts("#row-title") == ["rank 1"], 10)
    assert page.texts("#spread-title") == ["MPI_Wait"]
    assert page.column("row-table", 2) == ["4 s", "1 s", "1 s", "0 s"]
    page.click(page.all("#legend button")[0])
    assert page.texts("#spread-facts") == ["mean 3 s · min 2 s · max 4 s · std dev 1 s"]
    assert len(page.all("#spread .point")) == 2
    page.choose("scale", "percent")
    assert page.column("row-table", 2)[0] == "66.7%"
    page.choose("kind", "inclusive")
    assert page.texts("#legend button")[0] == "main"


def test_searching_sorting_and_folding_the_call_tree(page):
    assert page.column("tree", 2) == ["6 s", "3 s", "2 s", "1 s"]
    page.click(page.all("#tree th")[1])
    assert page.column("tree", 2) == ["6 s", "1 s", "2 s", "3 s"]
    page.click(page.all("#tree tbody tr")[0])
    assert page.column("tree", 2) == ["6 s"]
    page.all("#search")[0].send_keys("WOR")
    assert page.texts("#matches") == ["3 s (50.0%) in matching calls"]
    assert page.texts("#tree .chosen td")[0] == "work"
    fills = [each.value_of_css_property("fill") for each in page.all("#flame .slice path")]
    assert fills.count("rgb(194, 36, 156)") == 1


def test_matrix_and_events(page):
    cells = "return document.getElementById('matrix').data[0].z"
    assert page.driver.execute_script(cells) == [[0, 24], [0, 24]]
    page.choose("traffic", "messages")
    assert page.driver.execute_script(cells) == [[0, 3], [0, 3]]
    page.click(page.all("#event-table tbody tr")[1])
    assert page.texts("#event-title") == ["Other"]


def test_names_stay_text(page):
    assert HOSTILE in page.texts("#legend button")
    assert any(text.startswith(HOSTILE[:40]) for text in page.texts("#flame text"))
    assert page.all("img, b") == []


def test_another_metric(empty, open_page):
    for metric, value in (("TIME", 2e6), ("PAPI_TOT_INS", 7000)):
        path = write_run(empty / f"MULTI__{metric}", [{"f": value}]) / "profile.0.0.0"
        path.write_text(path.read_text().replace("MULTI_TIME", f"MULTI_{metric}"))
    page = open_page("show", ".")
    assert page.column("row-table", 2)[0] == "2 s"
    page.choose("metric", "PAPI_TOT_INS")
    assert page.column("row-table", 2)[0] == "7,000"


def test_many_ranks_are_binned_and_keep_their_extremes(empty, open_page):
    profile = runpy.run_path(str(ROOT / "benchmarks/make_profiles.py"))["profile"]
    for rank in range(1280):
        (empty / f"profile.{rank}.0.0").write_text(profile(rank, 20))
    page = open_page("show", ".")
    assert page.texts("#bars .ytick")[4:6] == ["ranks 0-9", "ranks 10-19"]
    assert "min 2 ms · max 2.18 ms" in page.texts("#spread-facts")[0]
    assert len(page.all("#spread .errorbar")) == 128


def test_comparison_and_scaling(work, open_page):
    for ranks in (1, 2, 4):
        work.ask(
            "trial", "import", write_run(work / "run", [{"f": 4e6 / ranks, HOSTILE: 1e6}] * ranks)
        )
    page = open_page("compare", "0", "2")
    assert "60.0% faster" in page.texts("h1")[0]
    assert page.column("functions", 4) == ["-3 s", "0 s"]
    assert HOSTILE[:30] in page.texts("#changes .ytick")[1]
    page = open_page("scaling")
    assert page.column("points-0", 6) == ["1", "1.67", "2.5"]
    assert (
        len(page.all("#speedup-0 .points path")) == len(page.all("#limiters-0 .points path")) == 3
    )


def test_loops_and_their_roofline(work, open_page):
    work.tau("gcc", *clinic.TUNED.split(), clinic.FOLDER / "sick.c", "-lm", "-o", "app")
    work.ask("target", "calibrate")
    work.trial("./app", "triad", env={"LARGE_BYTES": str(clinic.large_bytes())})
    page = open_page("show")
    assert (
        page.column("loop-table", 1)[0]
        == f"sick.c:{clinic.line_of(clinic.FOLDER / 'sick.c', 'triad')}"
    )
    assert {"L1", "memory"} <= set(page.texts("#roofline .legendtext"))


def hover(page, x, y):
    """What the timeline says of a point, given from its top left."""
    [canvas] = page.all("#timeline-canvas")
    page.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", canvas)
    middle = (canvas.size["width"] // 2, canvas.size["height"] // 2)
    ActionChains(page.driver).move_to_element_with_offset(
        canvas, x - middle[0], y - middle[1]
    ).perform()
    return page.texts("#timeline-tip")[0]


@pytest.mark.quiet
def test_the_timeline_zooms_and_tells_what_is_under_the_mouse(work, open_page):
    work.measure("--trace", "--compiler-inst", "--sample", "F")
    work.instrument("mpicc", "imbalance.c")
    work.tau("mpirun", "-np", "2", "./app", "300")
    page = open_page("show")
    assert page.texts("#timeline-legend span:not(.swatch)")[1:] == ["program", "MPI"]
    assert "Zoom in to see the messages" in page.texts("#timeline-facts")[0]
    for _ in range(3):
        page.click(page.all("#zoom-in")[0])
    assert "Zoom in" not in page.texts("#timeline-facts")[0]
    assert any(
        re.match(r"work: [\d.]+ ms .* on rank 1", hover(page, x, 75)) for x in (400, 430, 460)
    )
    middle = "return Math.round(xOf((visibleMessages[4][1] + visibleMessages[4][3]) / 2))"
    assert "bytes, tag 0: rank" in hover(page, page.driver.execute_script(middle), 52)
    assert page.column("causes", 1)[0] == "main > work"


def test_a_large_trace_is_summarised_and_a_window_is_exact(work, open_page):
    work.measure("--trace", "--compiler-inst", "--throttle", "F", "--mpi", "F")
    work.instrument("gcc", "calls.c")
    work.tau("./app", "200000")
    page = open_page("show")
    assert (work / "page.html").stat().st_size < 10e6
    assert hover(page, 600, 35).startswith("mostly ")
    for _ in range(4):
        page.click(page.all("#zoom-in")[0])
    window = page.texts("#timeline-facts")[0].partition("--window ")[2]
    assert re.match(
        r"(leaf_.|middle|outer|main|\[)", hover(open_page("show", "--window", window), 600, 35)
    )
