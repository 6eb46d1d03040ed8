"""The suite must fail for a client that has one of these mistakes. Each is put into a copy of the JavaScript client."""

import shutil
from pathlib import Path

import pytest
import test_client

BINDINGS = Path(__file__).parent.parent


@pytest.mark.parametrize(
    "right, wrong, test, verdict",
    [
        (
            "tick > grant.ceiling",
            "false",
            test_client.test_a_clock_that_steps_past_the_ceiling_stops_it_with_the_cause,
            "outside the client's grants",
        ),
        (
            "Math.max(this.#tick + 1, ",
            "Math.max(",
            test_client.test_a_clock_that_steps_back_repeats_nothing,
            "did not rise|got one ID",
        ),
        (
            "grant.nodeBits === last.nodeBits && grant.floor === last.ceiling",
            "(grant.nodeBits = last.nodeBits)",
            test_client.test_it_leaves_a_range_that_the_store_has_forgotten,
            "still uses the range",
        ),
        (
            "this.#grant.floor + 1, ",
            "",
            test_client.test_it_leaves_a_range_that_the_store_has_forgotten,
            "still uses the range",
        ),
    ],
    ids=["ignores its ceiling", "reuses its ticks", "reuses a replaced range", "ignores its floor"],
)
def test_the_suite_fails_for_a_client_that(world, tmp_path, right, wrong, test, verdict):
    package = tmp_path / "node_modules/snowmint"
    shutil.copytree(BINDINGS / "javascript", package, ignore=shutil.ignore_patterns("node_modules"))
    source = (package / "src/client.js").read_text()
    assert source.count(right) == 1
    (package / "src/client.js").write_text(source.replace(right, wrong))
    driver = shutil.copy(BINDINGS / "conformance/drivers/driver.mjs", tmp_path)
    with pytest.raises(AssertionError, match=verdict):
        test(world, ["node", driver])
