import re

from harness import ROOT, need


def test_the_pages_modules(empty):
    need("node")
    printed = empty.run(
        "node", "--test", "--test-reporter=tap", ROOT / "tests/report/scripts.test.mjs"
    ).stdout
    assert int(re.search(r"# pass (\d+)", printed)[1]) >= 9
