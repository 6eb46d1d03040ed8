"""Proves, with z3, what docs/promises.md says of the compiled step function and formula.

Usage: tests/proof/run [LAYOUT...]   (with none, every preset and the layout `unusual`)

It then plants off-by-one errors in a copy of the source, and fails unless the proof finds each.
"""

import re
import shutil
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import z3
from llvm import translate
from products import Products
from z3 import UGE, UGT, ULE, ULT, And, Implies, LShR, Not, Or

ROOT = Path(__file__).resolve().parents[2]
TARGET = ROOT / "target"
COPY = TARGET / "proof"

# These make the subject one function, of plain numbers.
FLAGS = """-Copt-level=3 -Cpanic=abort -Cdebuginfo=0 -Cdebug-assertions=off -Ccodegen-units=1 -Cno-vectorize-slp
    -Cjump-tables=no -Cllvm-args=-inline-threshold=100000"""
LAYOUT_NUMBERS = ["time_mask", "sequence_mask", "spare_mask", "node_mask", "tick_ms", "epoch"]
CLOSED, SPARE_POLICY, JUMP_MS = 2**64 - 1, 1, 1000

IN_GRANT = "a new tick lies inside the grant"
AGREES = "the step function gives the formula's IDs in a new tick"
# The file, the text to replace, its replacement, and the claim that must then fail.
PLANTED = [
    ("src/engine/step.rs", "if tick > ceiling {", "if tick > ceiling.next() {", IN_GRANT),
    ("src/engine/formula.rs", "tick > floor.0", "tick >= floor.0", AGREES),
    ("src/engine/formula.rs", "spread_start(start, sequence)", "spread_start(start + 1, sequence) - 1", AGREES),
]


def statement(module, layout):
    """Returns what is assumed, the claims, and cases that must exist for the claims to mean anything."""
    names = re.findall(r"(\w+): (?:u64|bool|&mut \w+),", (ROOT / "tests/proof/subject.rs").read_text())
    products = Products()
    c, masks = SimpleNamespace(**translate(module, "subject", names, layout, products)), SimpleNamespace(**layout)

    def field(mask):
        return lambda bits: LShR(bits & mask, max((mask & -mask).bit_length() - 1, 0))

    tick, sequence, spare, node = map(field, (masks.time_mask, masks.sequence_mask, masks.spare_mask, masks.node_mask))
    greatest_id = z3.BitVecVal(masks.time_mask | masks.sequence_mask | masks.spare_mask | masks.node_mask, 64)
    stepped, accepted = c.stepped == 1, c.accepted == 1
    same_spare = spare(c.first) == spare(c.word)
    stays = And(same_spare, tick(c.first) == tick(c.word))
    formula_opens = And(accepted, tick(c.formula_first) != tick(c.word))
    formula_stays = And(accepted, Not(formula_opens))
    agrees = And(stepped, c.first == c.formula_first, c.last == c.formula_last, c.had_event == 0)

    assumed = [
        *products.facts(masks.tick_ms),
        *products.equalities(),
        Or(ULE(c.word, greatest_id), c.word == CLOSED),
        ULE(c.grant, greatest_id),
        ULE(c.floor, tick(greatest_id)),
        UGE(c.want, 1),
    ]
    claims = {
        "nothing panics": Not(c.panics),
        "a closed word gives no ID": Implies(stepped, c.word != CLOSED),
        "a result is above the word, or has greater spare bits under Spare": Implies(
            stepped,
            z3.If(same_spare, UGT(c.first, c.word), And(c.policy == SPARE_POLICY, UGT(spare(c.first), spare(c.word)))),
        ),
        "a run is at most the IDs wanted, of one tick and one node": Implies(
            stepped,
            And(
                (c.first ^ c.last) & ~masks.sequence_mask == 0,
                ULE(c.first, c.last),
                ULE(c.last, greatest_id),
                ULT(sequence(c.last) - sequence(c.first), c.want),
            ),
        ),
        "a run in the word's tick is on the word's node": Implies(And(stepped, stays), node(c.first) == node(c.word)),
        IN_GRANT: Implies(
            And(stepped, Not(stays)),
            And(UGT(tick(c.first), c.floor), ULE(tick(c.first), tick(c.grant)), node(c.first) == node(c.grant)),
        ),
        "the step function gives the formula's IDs in the word's tick": Implies(formula_stays, agrees),
        AGREES: Implies(formula_opens, agrees),
        "the formula opens no tick after a jump, under slack, or through `same_tick`": Implies(
            formula_opens,
            And(ULE(tick(c.formula_first) - tick(c.word), JUMP_MS // masks.tick_ms), c.slack_ms == 0, c.any_tick == 1),
        ),
    }
    cases = {
        "`same_tick` stays in a tick": And(formula_stays, c.any_tick == 0),
        "`any_tick` stays in a tick": And(formula_stays, c.any_tick == 1),
        "the formula opens a spread tick": And(formula_opens, sequence(c.formula_first) != 0),
        "the formula opens a tick": formula_opens,
        "the step function mints after an event": And(stepped, c.had_event == 1),
    }
    return assumed, claims, cases


def example(*conditions):
    """Inputs that meet the conditions, or None if there are none."""
    solver = z3.SolverFor("QF_BV")
    solver.add(*conditions)
    verdict = solver.check()
    if verdict == z3.unknown:
        sys.exit(f"z3 gave up: {solver.reason_unknown()}")
    return solver.model() if verdict == z3.sat else None


def compile_subject():
    """Returns the LLVM text of the copy's subject, and each layout's numbers."""
    text = COPY / "subject.ll"
    cargo = ["cargo", "rustc", "--quiet", "--package=snowmint-proof", f"--target-dir={TARGET}", "--", *FLAGS.split()]
    subprocess.run([*cargo, f"--emit=llvm-ir={text}"], cwd=COPY, check=True)
    printed = subprocess.check_output(TARGET / "debug" / "subject", text=True)
    rows = map(str.split, printed.splitlines())
    return text.read_text(), {name: dict(zip(LAYOUT_NUMBERS, map(int, row), strict=True)) for name, *row in rows}


def prove(module, name, layout):
    assumed, claims, cases = statement(module, layout)
    for case, condition in cases.items():
        if example(*assumed, condition) is None:
            sys.exit(f"{name}: it never happens that {case}")
    for claim, condition in claims.items():
        start = time.process_time()
        if (inputs := example(*assumed, Not(condition))) is not None:
            sys.exit(f"{name}: it is false that {claim}:\n{inputs}")
        print(f"{name}: {claim} ({time.process_time() - start:.1f} s)", flush=True)


def find_planted(path, old, new, claim):
    source = (ROOT / path).read_text()
    if source.count(old) != 1:
        sys.exit(f"{path} must have {old!r} once")
    (COPY / path).write_text(source.replace(old, new))
    module, layouts = compile_subject()
    (COPY / path).write_text(source)
    assumed, claims, _ = statement(module, layouts["classic"])
    if example(*assumed, Not(claims[claim])) is None:
        sys.exit(f"the proof missed the planted {new!r}")
    print(f"found the planted {new!r}", flush=True)


def main():
    shutil.rmtree(COPY, ignore_errors=True)
    shutil.copytree(ROOT, COPY, ignore=shutil.ignore_patterns("target", ".*", "bindings"), copy_function=shutil.copy)
    module, layouts = compile_subject()
    names = sys.argv[1:] or layouts
    if unknown := set(names) - set(layouts):
        sys.exit(f"no layout is named {min(unknown)}; choose from {', '.join(layouts)}")
    for name in names:
        prove(module, name, layouts[name])
    for planted in PLANTED:
        find_planted(*planted)


if __name__ == "__main__":
    main()
