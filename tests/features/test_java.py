import pytest
from harness import EXAMPLES, need

FEW = "-Dterms=20000"
TIMED = """
public class Timed {
  static final TAU.Profile timer = new TAU.Profile("nap", "()", "mine", TAU.Profile.TAU_DEFAULT);
  static void fail() { throw new IllegalStateException(); }
  public static void main(String[] arguments) throws Exception {
    for (int i = 0; i < 3; i++) {
      timer.Start();
      try { fail(); } catch (IllegalStateException expected) { Thread.sleep(10); }
      timer.Stop();
    }
  }
}"""


@pytest.fixture
def java(work):
    need("java", "javac")
    work.run("javac", "-d", ".", EXAMPLES / "Pi.java")
    return work


def test_sampling_names_methods_and_lines_on_each_thread(java):
    shown = java.trial("java", "-Dterms=50000000", "Pi")
    assert java.last.stdout == "3.142\n"
    assert java.last.stderr.startswith("Trial 0")
    assert java.show("--thread", "0").paths()["Pi.main > Pi.run > Pi.part"]["exclusive"] > 0.1
    assert shown.paths()["Pi.run > Pi.part"]["exclusive"] > 0.1
    assert (shown["lines"][0]["file"], shown["lines"][0]["line"]) == ("Pi.java", 12)


def test_compiler_instrumentation_times_every_method_under_mpi(java, mpi):
    java.ask("select", "compiler-inst")
    shown = java.trial(*mpi[1], "java", FEW, "Pi")
    assert (shown["ranks"], shown.calls("Pi.part")) == (2, 80)
    assert shown.paths()["Pi.main > Pi.run > Pi.part"]["calls"] == 40
    assert shown.calls("java.lang.Thread.join") >= 2


def test_a_script_needs_the_application_to_say_java(java):
    (java / "run").write_text(f"#!/bin/sh\njava {FEW} Pi\n")
    (java / "run").chmod(0o755)
    java.ask("select", "compiler-inst")
    assert "tau application edit --java" in java.trial("./run")["notes"][0]
    java.ask("application", "edit", "--java")
    assert java.trial("./run").calls("Pi.part") == 40


def test_the_agent_by_itself_with_its_options_and_timers(java):
    folder = java.ask("cache", "java").stdout.strip()
    (java / "Timed.java").write_text(TIMED)
    paths = {"LD_LIBRARY_PATH": folder, "CLASSPATH": f".:{folder}/TAU.jar"}
    java.run("javac", "Timed.java", env=paths)

    def calls(option):
        java.run("java", option, "Timed", env=paths)
        return {
            f["name"]: f["calls"] for f in java.show("profile.0.0.0")["functions"] if f["calls"]
        }

    assert "java.lang.Thread.sleep" in calls("-XrunTAU")
    own = calls("-XrunTAU:exclude=java,sun,com,jdk")
    assert own == {
        ".TAU application": 1,
        "Timed.<clinit>": 1,
        "Timed.main": 1,
        "Timed.fail": 3,
        "nap ()": 3,
    }
    assert calls("-XrunTAU:nomethods")["nap ()"] == 3
    assert "Timed.fail" not in calls("-XrunTAU:nomethods")
    assert "no option 'x'" in java.run("java", "-XrunTAU:x", "Timed", env=paths, status=1).stderr
    java.run("java", "Timed", env={"CLASSPATH": paths["CLASSPATH"]})
    assert (
        java.trial("java", "-XrunTAU", "-cp", paths["CLASSPATH"], "Timed").calls("Timed.fail") == 3
    )
