"""A trial's page in a real browser, from profiles whose figures are known."""

import pytest
from browser import HOSTILE
from harness import write_run
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

LONG_NAME = "solve<" + ", ".join(f"Argument{number}" for number in range(30)) + ">"


@pytest.fixture
def page(empty, open_page):
    ranks = [{"work": w * 1e6, "MPI_Wait": (5 - w) * 1e6, HOSTILE: 1e6} for w in (2, 4)]
    events = [("Message size sent to node 1", 3, 8), ("Other", 1, 5)]
    return open_page("trial", "show", write_run(empty / "run", ranks, events))


@pytest.fixture
def long_page(empty, open_page):
    times = {f"step{number}": 1e6 / number for number in range(1, 201)} | {LONG_NAME: 2e6}
    return open_page("trial", "show", write_run(empty / "run", [times]))


def test_a_finding_leads_to_its_rank(page, empty):
    assert (empty / "page.html").stat().st_size < 500_000
    assert "Load imbalance: work" in page.texts("#findings li")[0]
    page.click("#findings .leads a", "Rank 1")
    assert page.texts("#selection a") == ["work ×", "rank 1 ×"]
    assert page.texts("#spread .number") == ["2 s", "4 s"]
    assert page.texts("#spread .chosen .label") == ["rank 1"]
    assert page.column("function-table", 3) == ["4 s", "1 s", "1 s", "0 s"]
    assert page.column("function-table", 2)[0] == "66.7%"
    page.go("Call tree")
    assert page.column("tree", 2) == ["6 s", "4 s", "1 s", "1 s"]


def test_back_and_a_reload_bring_back_the_controls_and_the_figures(page):
    def seen():
        value = page.all("#search")[0].get_property("value")
        checked = [box.is_selected() for box in page.all("#stacked input")]
        return value, checked, page.texts("nav [aria-current]"), page.column("function-table", 3)

    page.go("Ranks")
    page.click("#stacked .label a", "rank 0")
    first = seen()
    assert first == ("", [True, False], ["Ranks"], ["3 s", "2 s", "1 s", "0 s"])
    page.all("#search")[0].send_keys("wor")
    page.click("#stacked-1")
    second = seen()
    assert second == ("wor", [True, True], ["Ranks"], ["3 s"])
    page.driver.refresh()
    assert seen() == second
    page.driver.back()
    page.driver.back()
    assert seen() == first


def test_inclusive_times_are_not_stacked(page):
    page.click("#function-table a", "main")
    page.go("Ranks")
    assert page.texts("#spread .number") == ["0 s of 6 s"] * 2
    widths = "return [...arguments[0].children].reduce((s, e) => s + parseFloat(e.style.width), 0)"
    assert [round(page.run(widths, bar)) for bar in page.all(".bar")] == [100] * 4


def test_sorting_folding_and_zooming_the_call_tree(page):
    page.go("Call tree")
    assert page.column("tree", 2) == ["6 s", "3 s", "2 s", "1 s"]
    page.click("#tree th button", "with callees")
    assert page.column("tree", 2) == ["6 s", "1 s", "2 s", "3 s"]
    page.click("#tree button.fold")
    assert page.column("tree", 2) == ["6 s"]
    page.click("#flame a", "work")
    assert page.texts("#flame a") == ["main", "work"]


def test_a_match_comes_into_view(long_page):
    for panel, match in (("Summary", "#function-table tbody tr"), ("Call tree", "#tree .chosen")):
        long_page.go(panel)
        long_page.run("scrollTo(0, 1e6)")
        long_page.press("/", *[Keys.BACKSPACE] * 7, "STEP187")
        assert long_page.is_in_view(match)
        assert long_page.texts(f"{match} a") == ["step187"]
    assert long_page.text("#matches").startswith("5.35 ms (0.1%) on 1 matching")


def test_every_row_and_a_long_name_can_be_read(long_page):
    long_page.click("#function-table .more", "Show all 202 rows")
    assert len(long_page.column("function-table", 1)) == 202
    long_page.click("#function-table a", "solve<")
    assert long_page.texts("#function h2") == [LONG_NAME]
    cut = "return [...document.querySelectorAll('td, h2')].some(e => e.scrollWidth > e.clientWidth)"
    assert not long_page.run(cut)


def test_the_keyboard_alone_follows_a_finding_and_keeps_its_place(page):
    def tab_to(text):
        for _ in range(60):
            page.press(Keys.TAB)
            if page.run("return document.activeElement.textContent") == text:
                return page.press(Keys.ENTER)
        raise AssertionError(text)

    tab_to("Rank 1")
    tab_to("rank 0")
    assert page.texts("#selection a") == ["work ×", "rank 0 ×"]
    assert page.run("return document.activeElement.textContent") == "rank 0"


def test_messages_and_events(page):
    page.go("Messages")
    assert page.texts("#matrix title")[0] == "rank 0 to rank 1: 3 messages, 24 bytes"
    Select(page.all("#traffic")[0]).select_by_visible_text("messages")
    assert "is 3 messages" in page.text("#messages")
    page.go("Events")
    page.click("#event-table a", "Other")
    assert page.texts("#event-spread .number") == ["5", "5"]


def test_names_stay_text_in_every_panel(page):
    page.click("#function-table a", HOSTILE)
    for panel in page.texts("nav a"):
        page.go(panel)
        assert page.texts("#selection span") == [HOSTILE]
        assert page.all("img, b") == []


def test_another_metric(empty, open_page):
    for metric, value in (("TIME", 2e6), ("PAPI_TOT_INS", 7000)):
        path = write_run(empty / f"MULTI__{metric}", [{"f": value}]) / "profile.0.0.0"
        path.write_text(path.read_text().replace("MULTI_TIME", f"MULTI_{metric}"))
    page = open_page("trial", "show", ".")
    assert page.column("function-table", 3)[0] == "2 s"
    Select(page.all("#metric")[0]).select_by_visible_text("PAPI_TOT_INS")
    assert page.column("function-table", 3)[0] == "7,000"
    page.driver.back()
    assert page.column("function-table", 3)[0] == "2 s"
    assert page.all("#metric")[0].get_property("value") == "TIME"


def test_one_slow_rank_of_4096_is_named(empty, open_page):
    work = [3e6 if rank == 2741 else 1e6 + rank % 7 * 1e3 for rank in range(4096)]
    run = write_run(empty / "run", [{"work": w, "MPI_Wait": 3.1e6 - w} for w in work])
    page = open_page("trial", "show", run)
    assert "Rank 2741 is an outlier: work takes 3.00 s there, against 1.00 s" in page.text(
        "#groups"
    )
    page.click("#groups a", "1 rank")
    assert page.texts("#spread .label")[0] == "rank 2741"
    assert page.column("function-table", 3)[:2] == ["3 s", "100 ms"]
    assert len(page.all("#stacked .bar")) < 64
    page.click("#selection a", "rank 2741")
    assert page.column("function-table", 3)[:2] == ["2.1 s", "1 s"]
