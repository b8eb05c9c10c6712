"""The panels that need a real run: source, time, loops, traces and memory."""

import re

import clinic
import pytest
from harness import source_path
from selenium.webdriver import Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin

LINES = (
    "#include <mpi.h>\n"
    + "\n" * 5
    + """int main(void) { // Lines 9, 10 and 100 make calls.
  MPI_Init(0, 0);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);"""
    + "\n" * 90
    + """  MPI_Finalize(); // <b>&amp;
}
"""
)
TIDY = """#include <stdlib.h>
void *volatile block;
__attribute__((noinline)) void take(int size) { block = malloc(size); free(block); }
__attribute__((noinline)) void twice(void) { take(100); take(100); block = 0; }
int main(void) { take(1000); twice(); }
"""


def seconds(text):
    number, unit = text.split()
    return float(number) * {"s": 1, "ms": 1e-3, "µs": 1e-6}[unit]


def own_times(page):
    times = map(seconds, page.column("function-table", 3))
    return dict(zip(page.column("function-table", 1), times, strict=True))


def test_a_finding_leads_to_the_line_and_its_rank_and_every_panel_fits(work, open_page):
    work.build("mpicc", "mandelbrot.c")
    work.trial("mpirun", "-np", "2", "./app")
    page = open_page("trial", "show")
    assert (work / "page.html").stat().st_size < 500_000
    texts = page.texts("#findings li")
    place = next(n for n, text in enumerate(texts, 1) if "Load imbalance" in text)
    page.click(f"#findings li:nth-child({place}) .leads a", "The line")
    assert page.is_in_view("#listing .chosen")
    [number], [code] = (page.texts(f"#listing .chosen td:nth-child({n})") for n in (2, 3))
    lines = source_path("mandelbrot.c").read_text().split("\n")
    assert "step" in code
    assert code.startswith(lines[int(number) - 1])
    assert page.texts("#line-spread .chosen .label") == ["rank 0"]
    slow, quick = map(seconds, page.texts("#line-spread .number"))
    assert slow > 3 * quick

    page.emulate(400, "dark")
    assert page.run("return getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 30)"
    for panel in page.texts("nav a"):
        page.go(panel)
        assert page.all("main section")
        assert not page.is_too_wide(), panel


def test_dragging_over_time_gives_the_figures_of_that_window(work, open_page):
    work.build("mpicc", "stepping.c")
    work.trial("mpirun", "-np", "1", "./app", "growing")
    page = open_page("trial", "show")
    assert "prepare" in own_times(page)
    page.drag("#strip", 0.7, 0.9)
    window = re.search("window=([^&]*)", page.driver.current_url)[1]
    shown, times = work.show("--window", window), own_times(page)
    assert "prepare" not in times
    assert times["search"] == pytest.approx(shown.function("search")["exclusive"], rel=0.1)
    for panel in ("Call tree", "Source", "Ranks"):
        page.go(panel)
        assert "search" in page.text("main a")
        assert "prepare" not in page.text("main a")
    page.go("Steps")
    assert len(page.all("#steps circle")) == 24
    page.drag("#steps svg", 0.1, 0.2)
    assert own_times(page)["relax"] > own_times(page).get("search", 0) / 3
    assert window not in page.driver.current_url
    page.all("#window-from")[0].send_keys(Keys.CONTROL, "a")
    page.press("0.5", Keys.TAB)
    page.run("")
    page.press("1", Keys.ENTER)
    assert page.texts("#selection a") == ["0.500 to 1.000 s ×"]
    assert "over steps 3 to 9 of 24" in open_page("trial", "show", "--steps", "3-9").text(
        "#functions"
    )


@pytest.mark.parametrize("flag", ["--comm-matrix", "--trace"])
def test_a_window_narrows_messages_events_and_loops(work, open_page, flag):
    work.measure(flag)
    work.build("mpicc", "imbalance.c")
    work.trial("mpirun", "-np", "2", "./app", "400")
    page = open_page("trial", "show")
    page.go("Loops")
    whole = seconds(page.column("loop-table", 3)[0])
    page.drag("#strip", 0.5, 0.7)
    assert 0.1 * whole < seconds(page.column("loop-table", 3)[0]) < 0.5 * whole
    shown = work.show("--window", re.search("window=([^&]*)", page.driver.current_url)[1])
    counts = [pair["messages"] for pair in shown["matrix"]]
    assert 0 < counts[0] < 200
    page.go("Messages")
    assert [*map(int, page.column("pair-table", 3))] == counts[::-1]
    page.go("Events")
    sent = "Message size sent to all nodes"
    count = page.column("event-table", 2)[page.column("event-table", 1).index(sent)]
    assert int(count) == shown.event(sent)["count"]


def test_a_call_site_leads_to_its_line(work, open_page):
    work.measure("--callsite")
    work.build("mpicc", "imbalance.c")
    work.trial("mpirun", "-np", "2", "./app")
    page = open_page("trial", "show")
    page.go("Call sites")
    page.click("#callsites a", "MPI_Allreduce")
    assert "MPI_Allreduce(MPI_IN_PLACE" in page.text("#listing .chosen .code")


def test_lines_sort_by_number(work, open_page):
    (work / "a.c").write_text(LINES)
    work.build("mpicc", work / "a.c", "-O0")
    work.trial("mpirun", "-np", "2", "./app")
    page = open_page("trial", "show")
    page.go("Source")
    page.click("#lines th button", "line")
    own = [each for each in dict.fromkeys(page.column("lines", 1)) if each.startswith("a.c")]
    assert own == ["a.c:8", "a.c:9", "a.c:10", "a.c:100"]
    page.click("#lines a", "a.c:100")
    assert page.text("#listing .chosen .code") == "  MPI_Finalize(); // <b>&amp;"


def test_no_leaks_and_the_total_of_each_line(work, open_page):
    (work / "tidy.c").write_text(TIDY)
    work.build("gcc", work / "tidy.c", "-O0")
    work.measure("--memory-alloc", "--mpi", "F")
    work.trial("./app")
    page = open_page("trial", "show")
    page.go("Memory")
    for text in (page.text("#memory"), work.ask("trial", "show", "--view", "memory").stdout):
        assert "No leaks" in text
    assert ["take at tidy.c:3", "1,200", "3"] in [page.texts(f"#memory-{n} td") for n in range(4)]

    (work / "tidy.c").write_text(TIDY.replace("free(block);", ""))
    work.build("gcc", work / "tidy.c", "-O0")
    work.trial("./app")
    assert "No leaks" not in work.ask("trial", "show", "--view", "memory").stdout


def test_loops_and_their_roofline(work, open_page):
    work.tau("gcc", *clinic.TUNED.split(), clinic.FOLDER / "sick.c", "-lm", "-o", "app")
    work.ask("target", "calibrate")
    work.trial("./app", "triad", env={"LARGE_BYTES": str(clinic.large_bytes())})
    page, line = open_page("trial", "show"), clinic.line_of(clinic.FOLDER / "sick.c", "triad")
    page.go("Loops")
    assert page.column("loop-table", 1)[0] == f"sick.c:{line}"
    assert {"L1", "memory"} <= set(page.texts("#roofline .legend > span"))
    page.click("#loop-table a")
    assert "hot loop" in page.text("#listing .chosen")


def hover(page, x, y):
    """What the timeline says of a point, given from its top left."""
    [canvas] = page.all("#timeline")
    page.pointer(canvas, x - canvas.size["width"] // 2, y - canvas.size["height"] // 2).perform()
    return page.text("#timeline-tip")


@pytest.mark.quiet
def test_a_trace_has_its_messages_and_leads_to_its_longest_wait(work, open_page):
    work.measure("--trace", "--compiler-inst", "--sample", "F")
    work.instrument("mpicc", "imbalance.c")
    shown = work.trial("mpirun", "-np", "2", "./app", "300")
    assert [pair["messages"] for pair in shown["matrix"]] == [300, 300]
    page = open_page("trial", "show")
    page.go("Messages")
    assert page.column("pair-table", 3) == ["300", "300"]

    page.go("Trace")
    assert page.texts("#trace .legend > span")[1:] == ["program", "MPI"]
    assert "Zoom in to see the messages" in page.text("#timeline-facts")
    assert page.column("causes", 1)[0] == "main > work"
    assert "add up to the length of the run" in page.text("#critical")
    page.click("#waits a", "longest")
    assert re.match(r"MPI_\w+: [\d.]+ ms .* on rank 0", hover(page, 640, 27))
    tips = (hover(page, x, 75) for x in range(100, 1200, 50))
    assert any(re.match(r"work: [\d.]+ ms .* on rank 1", tip) for tip in tips)
    assert "The lines are" in page.text("#timeline-facts")
    page.click("#show-messages")
    assert "The lines are" not in page.text("#timeline-facts")

    pointer, address = page.pointer(page.all("#timeline")[0]), page.driver.current_url
    before = page.run("return scrollY")
    pointer.scroll_from_origin(ScrollOrigin.from_element(page.all("#timeline")[0]), 0, 80).pause(
        0.3
    ).perform()
    assert page.run("return scrollY") > before
    assert page.driver.current_url == address


def test_a_large_trace_is_summarised_and_a_window_is_exact(work, open_page):
    work.measure("--trace", "--compiler-inst", "--throttle", "F", "--mpi", "F")
    work.instrument("gcc", "calls.c")
    work.tau("./app", "200000")
    page = open_page("trial", "show")
    assert (work / "page.html").stat().st_size < 10e6
    page.go("Trace")
    assert hover(page, 600, 35).startswith("mostly ")
    for _ in range(4):
        page.click("#zoom-in")
    window = page.text("#timeline-facts").partition("--window ")[2]
    page = open_page("trial", "show", "--window", window)
    page.go("Trace")
    assert re.match(r"(leaf_.|middle|outer|main|\[)", hover(page, 600, 35))
