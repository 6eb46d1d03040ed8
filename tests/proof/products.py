"""Products and quotients are slow to solve bit by bit, so the solver is told only a few facts about them.

What holds with no more than those facts also holds for the real operations.
"""

import itertools
import operator

import z3

EXACT = {"mul": operator.mul, "udiv": z3.UDiv, "urem": z3.URem}


def facts(a, product, b, quotient, by):
    """True if `product` is `a * by` in 64 bits, and `quotient` is `b // by`."""
    in_order = z3.And(product < 2**63, (product <= b) == (a <= quotient), (product + by <= b) == (a < quotient))
    return z3.And(z3.Implies(a < 2**63 // by, in_order), z3.Implies(b >= 2**63, quotient >= 2**63 // by))


def check_facts(by):
    a, b = z3.Ints("a b")
    solver = z3.Solver()
    solver.add(a >= 0, b >= 0, z3.Not(facts(a, a * by % 2**64, b, b / by, by)))
    assert solver.check() == z3.unsat, f"the facts about products by {by} are false"


class Products:
    """Stands an unknown in for each product, quotient and remainder of one function."""

    def __init__(self):
        self.unknowns = {}

    def compute(self, name, a, b):
        if z3.is_bv_value(a):
            if name != "mul" or z3.is_bv_value(b):
                return EXACT[name](a, b)
            a, b = b, a
        if not z3.is_bv_value(b) or b.as_long() <= 1:
            return EXACT[name](a, b)
        return self.unknowns.setdefault((name, b.as_long(), a.get_id()), (a, z3.FreshConst(a.sort())))[1]

    def equalities(self):
        """The same operation on equal numbers gives equal results."""
        pairs = itertools.combinations(self.unknowns.items(), 2)
        return [z3.Implies(a == b, x == y) for (one, (a, x)), (other, (b, y)) in pairs if one[:2] == other[:2]]

    def facts(self, by):
        """The facts for each pair of a product and a quotient by this number."""
        check_facts(by)

        def found(name):
            # With two more bits, nothing is negative and no sum overflows.
            pairs = (pair for key, pair in self.unknowns.items() if key[:2] == (name, by))
            return [[z3.ZeroExt(2, term) for term in pair] for pair in pairs]

        return [facts(*product, *quotient, by) for product in found("mul") for quotient in found("udiv")]
