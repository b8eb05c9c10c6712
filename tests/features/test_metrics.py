import pytest
from harness import MPIS, need, write_profile


def has(work, metric):
    return metric in [entry["name"] for entry in work.json("target", "metrics")]


@pytest.mark.parametrize(
    "words", [["CPU_TIME", "page-faults"], ["cpu_time,Page-Faults"], ["TIME:CPU_TIME:page-faults"]]
)
def test_a_list_takes_spaces_commas_or_colons(work, words):
    work.ask("measurement", "create", "--metrics", *words, "before")
    work.ask("measurement", "create", "after", "--metrics", *words, "--io")
    for entry in work.json("measurement", "list", "before", "after"):
        assert entry["metrics"] == ["TIME", "CPU_TIME", "page-faults"]


def test_page_faults_are_exact_under_instrumentation(work):
    work.measure("--compiler-inst", "--metrics", "CPU_TIME,page-faults")
    work.instrument("gcc", "counted.c")
    touch = work.trial("./app").function("touch")
    assert 0 < touch["derived"]["CPU use"] < 1.1
    faults = work.show("--metric", "page-faults").function("touch")
    assert faults["exclusive"] == pytest.approx(20000, abs=100)
    work.ask("trial", "export", "--destination", "out")
    assert sorted(work.show("out")["metrics"]) == ["CPU_TIME", "TIME", "page-faults"]


def test_the_cost_of_reading_counters_is_named(work):
    work.measure("--compiler-inst", "--metrics", "CPU_TIME")
    work.instrument("gcc", "calls.c")
    findings = work.trial("./app", "30000")["findings"]
    assert any("--metrics TIME" in f["text"] for f in findings if f["kind"] == "overhead")


def test_sampling_on_overflow(work):
    work.build("gcc", "counted.c")
    work.measure("--sampling-source", "page-faults", "--sampling-period", "100")
    assert work.trial("./app").function("touch")["samples"] == pytest.approx(200, abs=5)


def test_libpapi_counts_a_software_defined_event(work):
    work.measure("--compiler-inst")
    work.instrument("gcc", "counted.c", "-DSDE", "-lsde")
    work.trial("./app", env={"PAPI_EVENT": "sde:::app::items"})
    assert work.show("--metric", "sde:::app::items").function("work")["exclusive"] == 70


@pytest.mark.parametrize("metric", ["instructions", "PAPI_TOT_INS"])
def test_a_hardware_counter_counts_or_is_refused(work, metric):
    if metric.startswith("PAPI"):
        need("libpapi-dev")
    work.measure("--compiler-inst", "--metrics", metric)
    work.instrument("gcc", "counted.c")
    if has(work, metric):
        work.trial("./app")
        assert work.show("--metric", metric).function("touch")["exclusive"] > 20000
    else:
        assert f"cannot count {metric}" in work.tau("./app", status=1).stderr
        assert work.json("trial", "list") == []


def test_too_many_and_unknown_metrics_are_refused(work):
    assert "up to 7" in work.refuse("meas", "edit", "--metrics", "a,b,c,d,e,f,g,h", status=2)
    need("libpapi-dev")
    work.measure("--metrics", "page-faults", "NO_SUCH")
    assert "cannot count NO_SUCH" in work.tau("trial", "create", "true", status=1).stderr


def test_instructions_per_cycle(work):
    for metric, value in (("TIME", 10**6), ("PAPI_TOT_INS", 500), ("PAPI_TOT_CYC", 2000)):
        (work / "run").mkdir(exist_ok=True)
        write_profile(folder := work / f"run/MULTI__{metric}", 0, [("main", 1, value, value, "X")])
        path = folder / "profile.0.0.0"
        path.write_text(path.read_text().replace("MULTI_TIME", f"MULTI_{metric}"))
    shown = work.show("run")
    assert shown.function("main")["derived"] == {"IPC": 0.25}
    assert "low_ipc" in shown.kinds()
    assert "IPC" in work.ask("trial", "show", "run", "--view", "metrics").stdout


def test_power_survives_wraparound(work):
    zone = work / "powercap/intel-rapl:0"
    work.measure("--power")
    env = {"TAUCMD_POWERCAP": str(zone.parent)}
    assert "RAPL" in work.tau("trial", "create", "true", status=1, env=env).stderr
    zone.mkdir(parents=True)
    (zone / "name").write_text("package-0\n")
    (zone / "energy_uj").write_text("9000000\n")
    (zone / "max_energy_range_uj").write_text("10000000\n")
    (work / "a.c").write_text(
        "#include <stdio.h>\n#include <unistd.h>\nint main(int c, char **v) { usleep(50000);\n"
        'FILE *f = fopen(v[1], "w"); fputs("2000000", f); return fclose(f); }\n'
    )
    work.build("gcc", work / "a.c")
    [found] = work.trial("./app", zone / "energy_uj", env=env)["power"]
    assert found["joules"] == pytest.approx(3)
    assert 0 < found["peak_watts"] <= 60


def test_call_sites_split_a_timer(work):
    (work / "a.c").write_text(
        "volatile int n;\n__attribute__((noinline)) void f(void) { n++; }\nint main(void) {\n"
        "for (int i = 0; i < 30; i++) f();\nf();\nreturn 0; }\n"
    )
    work.measure("--compiler-inst", "--callsite")
    work.instrument("gcc", work / "a.c")
    shown = work.trial("./app")
    work.ask("trial", "export", "--destination", "out")
    for each in (shown, work.show("out")):
        sites = {s["line"]: s["calls"] for s in each["callsites"] if s["function"] == "f"}
        assert (sites, each.calls("f")) == ({4: 30, 5: 1}, 31)


def test_a_recursive_call_site_counts_its_time_once(work):
    (work / "a.c").write_text(
        "volatile long n;\n__attribute__((noinline)) void f(int depth) {\n"
        "if (depth) f(depth - 1);\nfor (int i = 0; i < 1000000; i++) n++; }\n"
        "int main(void) { f(20); return 0; }\n"
    )
    work.measure("--compiler-inst", "--callsite", "--sample", "F")
    work.instrument("gcc", work / "a.c", "-O0")
    shown = work.trial("./app")
    work.ask("trial", "export", "--destination", "out")
    for each in (shown, work.show("out")):
        sites = {s["line"]: s for s in each["callsites"] if s["function"] == "f"}
        assert sites[3]["calls"] == 20
        assert sites[3]["inclusive"] == pytest.approx(sites[3]["exclusive"], rel=1e-3)
        assert sites[5]["inclusive"] == pytest.approx(each.function("f")["inclusive"], rel=1e-3)


def test_the_cost_of_counters_in_mpi_calls_is_found(work, mpi):
    work.measure("--metrics", "TIME", "CPU_TIME")
    (work / "a.c").write_text(
        "#include <mpi.h>\nint main(void) { MPI_Init(0, 0);\n"
        "for (int i = 0; i < 1000000; i++) MPI_Wtime();\nreturn MPI_Finalize(); }\n"
    )
    work.build(mpi[0], work / "a.c")
    findings = work.trial(*mpi[1], "./app")["findings"]
    [found] = [each for each in findings if each["kind"] == "overhead"]
    assert (found["function"], found["evidence"]["calls"] >= 1000000) == ("MPI_Wtime", True)
    kinds = [each["kind"] for each in findings]
    assert "mpi_wait" not in kinds[: kinds.index("overhead")]


def test_control_variables_are_set(work):
    compiler, launcher = MPIS["mpich"]
    work.ask("target", "edit", "--mpi-cc", compiler)
    (work / "a.c").write_text(
        "#include <mpi.h>\n#include <stdio.h>\nint main(void) { int i, n, v; MPI_T_cvar_handle h;\n"
        "MPI_Init(0, 0); MPI_T_init_thread(0, &n);\n"
        'MPI_T_cvar_get_index("MPIR_CVAR_BCAST_SHORT_MSG_SIZE", &i);\n'
        'MPI_T_cvar_handle_alloc(i, 0, &h, &n); MPI_T_cvar_read(h, &v); printf("%d\\n", v);\n'
        "return MPI_Finalize(); }\n"
    )
    work.build(compiler, work / "a.c")
    env = {
        "TAU_MPI_T_CVAR_METRICS": "MPIR_CVAR_BCAST_SHORT_MSG_SIZE,NO_SUCH",
        "TAU_MPI_T_CVAR_VALUES": "777,1",
    }
    shown = work.trial(*launcher, "./app", env=env)
    assert work.last.stdout.split() == ["777", "777"]
    assert "NO_SUCH was not set" in shown["notes"][0]
    work.ask("measurement", "edit", "--mpit")
    assert "has none" in work.tau(*launcher, "./app", status=1).stderr
