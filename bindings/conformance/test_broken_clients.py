"""The suite must fail for a client that has one of these mistakes. Each is put into a copy of the JavaScript client."""

import shutil
from pathlib import Path

import pytest
import test_client

from support import Layout

BINDINGS = Path(__file__).parent.parent
# The right text, the wrong one, a part of the name of the test that must fail, and its message.
MISTAKES = {
    "ignores its ceiling": ("tick > grant.ceiling", "false", "past_the_ceiling", "outside the client's grants"),
    "reuses its ticks": ("Math.max(this.#tick + 1, ", "Math.max(", "steps_back", "did not rise|got one ID"),
    "reuses a replaced range": (
        "grant.node !== this.#grant?.node || grant.floor !== this.#grant.ceiling",
        "!this.#grant",
        "forgotten",
        "still uses|outside",
    ),
    "ignores its floor": ("this.#floor + 1, ", "", "forgotten", "still uses|outside"),
    "trusts a slow refusal": ("wasLate || ", "", "slow_first_request", "REFUSED"),
    "has no jitter": (" * (1 - Math.random() / 4)", "", "when_the_service_says", "within 15 s"),
    "keeps a clone's node": ("this.#grant = grant;", "this.#grant ??= grant;", "clone", "still uses|GRANT_ENDED"),
    "does not wait": ("await this.#renewer.awaitGrant()", "false", "first_call_after_a_freeze", "GRANT_ENDED"),
    "trusts an old failure": ("< STALE_MS", "< Infinity", "before_a_freeze", "GRANT_ENDED"),
    "waits through an outage": (">= DOWN_AFTER_MS", ">= Infinity", "through_an_outage", "known to be down"),
    "waits without end": ("waitedMs < GRANT_WAIT_MS", "true", "only_a_few_seconds", "waited too long"),
    "has no timeout": ("waitedMs >= timeoutMs", "false", "goes_silent", "GRANT_ENDED"),
    "keeps a refused receipt": ("reply.status === 400", "false", "refuses_every_receipt", "GRANT_ENDED"),
    "ignores renew_ms": ("fields.renew_ms ?? 5000", "5000", "when_the_service_says", "did not happen"),
    "sends no attempts": ("this.#attempts.join()", "this.#attempts.at(-1)", "lost_answer", "lost its node"),
    "drops its first attempt": ("splice(1, 1)", "splice(0, 1)", "new_number", "not as the protocol says"),
    "repeats its number": ("asUintN(64, attempt)", "asUintN(64, 7n)", "new_number", "used twice"),
    "takes any layout": ("!this.layout.mintsLike(grant.layout)", "false", "another_layout", "outside|did not rise"),
    "ignores spread": ("fields.spread === true", "false", "spreads", "get no rows"),
    "spreads busy ticks": ("this.#idsLeft === 0", "false", "spreads", "cut short"),
    "reads spare bits as node": ("(this.nodeMask >> bit) & 1n", "true", "any_layout", "wrong part"),
    "cuts its last tick off": ("Math.ceil(", "Math.floor(", "any_layout", "wrong bounds"),
    "hides its error": ("this.#renewer.lastError?.message", "null", "changed_token", "not show the error"),
    "hides its lead": ("      leadMs,", "      leadMs: 0,", "forgotten", "not show the lead"),
    "logs each failure": ("if (!known) this.#log", "this.#log", "changed_token", "when it starts"),
    "logs no recovery": ("if (known) this.#log", "void ", "changed_token", "when it ends"),
    "has no name": ('"snowmint-client"', '"other"', "names_itself", "no name"),
    "has no codes": ("this.code = code;", "", "pool_is_full", "UNAVAILABLE"),
    "keeps its node": ('"DELETE"', '"POST"', "closing", "no release"),
    "releases elsewhere": ('"DELETE", this.#granter', '"DELETE", this.#current', "release_once", "must try once"),
    "hides its last tick": ("return this.#tick;", "return 0;", "closing", "given again"),
    "mints while suspended": ("this.#grant = undefined;", "", "while_suspended", "mints while"),
    "resumes as itself": ("this.#service.begin();", "", "while_suspended", "each clone"),
    "ignores a test's clock": ("Number(now())", "Date.UTC(2027, 0)", "for_tests", "1798761600001 0 1"),
}
LAYOUT = {"layout": Layout("time=39,region=3,sequence=3,spare=2,worker=6", 10), "first_node": 300, "count": 10}


@pytest.mark.parametrize("right, wrong, name, verdict", MISTAKES.values(), ids=MISTAKES)
def test_the_suite_fails_for_a_client_that(world, tmp_path, right, wrong, name, verdict):
    package = tmp_path / "node_modules/snowmint"
    shutil.copytree(BINDINGS / "javascript", package, ignore=shutil.ignore_patterns("node_modules"))
    (file,) = (file for file in (package / "src").iterdir() for _ in range(file.read_text().count(right)))
    file.write_text(file.read_text().replace(right, wrong))
    driver = shutil.copy(BINDINGS / "conformance/drivers/driver.mjs", tmp_path)
    (test,) = (test for known, test in vars(test_client).items() if known.startswith("test_") and name in known)
    with pytest.raises(AssertionError, match=verdict):
        test(world, ["node", driver], **(LAYOUT if name == "any_layout" else {}))
