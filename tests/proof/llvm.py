"""Turns one LLVM function without loops into z3 terms. Whatever it does not know is an error."""

import graphlib
import operator
import re

import z3

BINARY = {
    "add": operator.add,
    "sub": operator.sub,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "shl": operator.lshift,
    "lshr": z3.LShR,
}
COMPARISONS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "ult": z3.ULT,
    "ule": z3.ULE,
    "ugt": z3.UGT,
    "uge": z3.UGE,
    "slt": operator.lt,
    "sgt": operator.gt,
}
INTRINSICS = {
    "umin": lambda a, b: z3.If(z3.ULT(a, b), a, b),
    "umax": lambda a, b: z3.If(z3.ULT(a, b), b, a),
    "usub.sat": lambda a, b: z3.If(z3.ULT(a, b), 0, a - b),
    "fshl": lambda a, b, by: z3.Extract(127, 64, z3.Concat(a, b) << z3.ZeroExt(64, by & 63)),
    "cttz": lambda a, _: sum(z3.If(z3.Extract(bit, 0, a) == 0, z3.BitVecVal(1, 64), 0) for bit in range(64)),
}
# What the compiler has noted about a value. None of it changes the value.
NOTES = r"\b(nuw|nsw|exact|disjoint|nneg|samesign|noundef|tail|zeroext)\b|range\(.*?\)|, (align|!).*| #\d+|;.*"
# These two compute nothing. A use of the allocated memory would still be an error.
IGNORED = r"call void @llvm\.experimental\.noalias\.scope\.decl\(.*|%\S+ = alloca .*"


def translate(module, function, names, constants, products):
    """Returns a term for each of the arguments' names, and under "panics" the condition for a panic.

    An argument that is a pointer stands for what the function stores there.
    """
    head, body = re.search(rf"^define [^\n]*@{function}\(([^\n]*)\n(.*?)^}}", module, re.M | re.S).groups()
    arguments = dict(zip(names, re.findall(r"(?:^|, )(i\d+|ptr) [^%]*%(\w+)", head), strict=True))
    values = {
        register: z3.BitVecVal(constants[name], 64) if name in constants else z3.BitVec(name, int(kind[1:]))
        for name, (kind, register) in arguments.items()
        if kind != "ptr"
    }
    blocks = {}
    for label, text in re.findall(r"^(\S+):.*\n((?: .*\n)+)", re.sub(r"(?m)^;.*\n", "", body), re.M):
        # A switch is the one instruction that takes several lines.
        lines = re.sub(r"\n    |\n  \]", " ", text).splitlines()
        blocks[label] = [" ".join(re.sub(NOTES, "", line).split()) for line in lines]
    successors = {label: re.findall(r"label %([^\s,]+)", lines[-1]) for label, lines in blocks.items()}
    # It raises an error if there is a loop.
    order = list(graphlib.TopologicalSorter(successors).static_order())[::-1]

    edges, panics = {}, []
    for label in order:
        ways_in = {source: taken for (source, target), taken in edges.items() if target == label}
        reached = z3.Or(*ways_in.values()) if ways_in else z3.BoolVal(True)
        *instructions, last = blocks[label]
        if last == "unreachable":
            panics.append(reached)
            continue
        for instruction in instructions:
            if re.fullmatch(IGNORED, instruction):
                continue
            if found := re.fullmatch(r"%(\S+) = (.*)", instruction):
                values[found[1]] = z3.simplify(compute(found[2], values, ways_in, products))
            elif found := re.fullmatch(r"store (i\d+ \S+), ptr %(\w+)", instruction):
                new = operand(found[1], values)
                values[found[2]] = z3.If(reached, new, values.get(found[2], z3.FreshConst(new.sort())))
            else:
                raise NotImplementedError(instruction)
        for target, taken in ways_out(last, values):
            edges[label, target] = z3.Or(edges.get((label, target), False), z3.And(reached, taken))
    return {name: values[register] for name, (_, register) in arguments.items()} | {"panics": z3.Or(*panics)}


def operand(text, values):
    kind, name = text.split()
    bits = int(kind.removeprefix("i"))
    if name in ("undef", "poison"):
        return z3.FreshConst(z3.BitVecSort(bits))
    return values[name[1:]] if name[0] == "%" else z3.BitVecVal(int({"true": 1, "false": 0}.get(name, name)), bits)


def compute(instruction, values, ways_in, products):
    def operands(*texts):
        return [operand(text, values) for text in texts]

    match re.split(r",? ", instruction):
        case [name, kind, a, b] if name in BINARY:
            return BINARY[name](*operands(f"{kind} {a}", f"{kind} {b}"))
        case ["mul" | "udiv" | "urem" as name, kind, a, b]:
            return products.compute(name, *operands(f"{kind} {a}", f"{kind} {b}"))
        case ["icmp", name, kind, a, b] if name in COMPARISONS:
            return z3.If(COMPARISONS[name](*operands(f"{kind} {a}", f"{kind} {b}")), z3.BitVecVal(1, 1), 0)
        case ["select", "i1", condition, kind, a, _, b]:
            condition, a, b = operands(f"i1 {condition}", f"{kind} {a}", f"{kind} {b}")
            return z3.If(condition == 1, a, b)
        case ["zext" | "trunc", kind, a, "to", new_kind]:
            return z3.Extract(int(new_kind[1:]) - 1, 0, z3.ZeroExt(128, *operands(f"{kind} {a}")))
        case ["freeze", kind, a]:
            return operand(f"{kind} {a}", values)
        case ["phi", kind, *_]:
            (result, _), *others = re.findall(r"\[ (\S+), %(\S+) \]", instruction)
            result = operand(f"{kind} {result}", values)
            for value, source in others:
                result = z3.If(ways_in[source], operand(f"{kind} {value}", values), result)
            return result
    found = re.fullmatch(r"call i64 @llvm\.([a-z.]+)\.i64\((.*)\)", instruction)
    if found and found[1] in INTRINSICS:
        return INTRINSICS[found[1]](*operands(*found[2].split(", ")))
    raise NotImplementedError(instruction)


def ways_out(instruction, values):
    """Each block that the instruction can go to, with the condition for it."""
    if instruction == "ret void":
        return []
    if found := re.fullmatch(r"br label %(\S+)", instruction):
        return [(found[1], True)]
    if found := re.fullmatch(r"br (i1 \S+), label %(\S+), label %(\S+)", instruction):
        condition = operand(found[1], values) == 1
        return [(found[2], condition), (found[3], z3.Not(condition))]
    if found := re.fullmatch(r"switch (i\d+ \S+), label %(\S+) \[(.*)", instruction):
        cases = re.findall(r"(i\d+ \S+), label %(\S+)", found[3])
        cases = [(target, operand(found[1], values) == operand(value, values)) for value, target in cases]
        return [*cases, (found[2], z3.Not(z3.Or([taken for _, taken in cases])))]
    raise NotImplementedError(instruction)
