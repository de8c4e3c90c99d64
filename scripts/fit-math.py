#!/usr/bin/env python3
"""Fits the coefficients of kernels/math and prints kernels/math/fitted.h. Needs mpmath.

scripts/fit-math.py | clang-format-19 --assume-filename=fitted.h > kernels/math/fitted.h
"""

import itertools

import mpmath as mp

mp.mp.dps = 60
GRID_SIZE = 800


def horner(coefficients, x):
    return mp.polyval(coefficients[::-1], x)


def peaks(errors, count):
    """The largest error of each run of one sign, thinned from the ends to `count`."""
    runs = itertools.groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    found = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(found) > count:
        found.pop(0 if abs(errors[found[0]]) < abs(errors[found[-1]]) else -1)
    return found


def remez(function, weight, low, high, top, bottom=0, fixed=()):
    """P / Q of degrees `top` and `bottom` with the least largest weighted error.

    Q(0) is 1, and P starts with the coefficients `fixed`. Returns P, Q and that error.
    """
    grid = [low + (high - low) * mp.sinpi((i + 0.5) / GRID_SIZE / 2) ** 2 for i in range(GRID_SIZE)]
    points = [(x, function(x), weight(x)) for x in grid]
    free = range(len(fixed), top + 1)
    count = len(free) + bottom + 1
    reference = [(GRID_SIZE - 1) * (i + 1) // count for i in range(count)]
    q = [mp.mpf(1)]
    for _ in range(60):
        rows, right = [], []
        for k, (x, y, w) in enumerate(points[i] for i in reference):
            rows.append(
                [x**j for j in free]
                + [-y * x**j for j in range(1, bottom + 1)]
                + [(-1) ** k * horner(q, x) / w]
            )
            right.append(y - sum(c * x**j for j, c in enumerate(fixed)))
        *solution, level = mp.lu_solve(rows, right)
        p, q = [*fixed, *solution[: len(free)]], [mp.mpf(1), *solution[len(free) :]]
        errors = [(horner(p, x) / horner(q, x) - y) * w for x, y, w in points]
        worst = max(map(abs, errors))
        if abs(worst / abs(level) - 1) < 0.001:
            return p, q, worst
        better = peaks(errors, count)
        if len(better) == count:
            reference = better
    raise ArithmeticError("the fit did not converge")


def literal(value, digits):
    with mp.workprec(digits):
        rounded = +mp.mpf(value)
    text = mp.nstr(rounded, 9 if digits == 24 else 17)
    return f"L::splat(KINGLET_REAL({text}))"


def steps(coefficients, digits):
    *lower, highest = (literal(c, digits) for c in coefficients)
    lines = [f"typename L::Vector sum = {highest};"]
    lines += [f"sum = L::mul_add(sum, x, {c});" for c in reversed(lower)]
    return "\n".join(lines) + "\nreturn sum;"


def emit(comment, name, parameters, single, double=None):
    body = single if double is None else f"if (L::digits == 24) {{\n{single}\n}}\n{double}"
    declared = ", ".join(f"typename L::Vector {p}" for p in parameters)
    print(f"\n// {comment}\ntemplate <class L>")
    print(f"KINGLET_FUNCTION typename L::Vector {name}({declared}) {{\n{body}\n}}")


def emit_polynomial(comment, name, function, weight, low, highs, degrees):
    bodies = []
    for digits, high, degree in zip((24, 53), highs, degrees):
        p, _, error = remez(function, weight, mp.mpf(low), mp.mpf(high), degree)
        bodies.append(f"// Error of the fit: {mp.nstr(error, 2)}.\n{steps(p, digits)}")
    emit(comment, name, "x", *bodies)


def emit_reduction(comment, name, constant, bits, counts):
    """Cuts `constant` into pieces so short that all products but the last are exact."""
    bodies = []
    for digits, piece_bits, count in zip((24, 53), bits, counts):
        rest, lines = +constant, []
        for i in range(count):
            with mp.workprec(digits if i == count - 1 else piece_bits):
                piece = +rest
            rest -= piece
            lines.append(f"x = L::mul_add(n, {literal(-piece, digits)}, x);")
        bodies.append("\n".join(lines) + "\nreturn x;")
    emit(comment, name, "xn", *bodies)


def over_root(function):
    return lambda square: function(mp.sqrt(square))


def main():
    print("// Written by scripts/fit-math.py: change that, not this.")
    emit_reduction(
        "x - n log(2), for a whole n up to 2^8 in float and 2^11 in double.",
        "minus_log_twos", mp.ln2, (16, 42), (2, 2),
    )
    emit_reduction(
        "x - n pi / 2, for a whole n up to 2^16 in float and 2^30 in double.",
        "minus_right_angles", mp.pi / 2, (8, 23), (5, 4),
    )
    emit_polynomial(
        "(exp(x) - 1 - x) / x^2, for |x| <= 0.35.", "exp_tail",
        lambda x: (mp.expm1(x) - x) / x**2, lambda x: 0.35, -0.35, (0.35, 0.35), (5, 10),
    )
    emit_polynomial(
        "(2 atanh(s) - 2 s) / s^3, for x = s^2 <= 0.03.", "log_tail",
        over_root(lambda s: 2 * (mp.atanh(s) - s) / s**3), lambda x: x / 2, 0, (0.03, 0.03), (2, 6),
    )
    emit_polynomial(
        "(sin(r) - r) / r^3, for x = r^2 <= 0.64.", "sin_tail",
        over_root(lambda r: (mp.sin(r) - r) / r**3), lambda x: x, 0, (0.64, 0.64), (2, 5),
    )
    emit_polynomial(
        "(cos(r) - 1) / r^2, for x = r^2 <= 0.64.", "cos_tail",
        over_root(lambda r: (mp.cos(r) - 1) / r**2), lambda x: x, 0, (0.64, 0.64), (3, 6),
    )
    emit_polynomial(
        "erf(r) / r - 1, for x = r^2 <= 1.", "erf_tail",
        over_root(lambda r: mp.erf(r) / r - 1), lambda x: 1, 0, (1, 1), (6, 11),
    )

    def radius(x):
        return (1 + 2 * x) / (1 - x)

    emit_polynomial(
        "erfc(r) exp(r^2), for x = (r - 1) / (r + 2), from r = 1 to where erf(r) rounds to 1.",
        "scaled_erfc",
        lambda x: mp.erfc(radius(x)) * mp.exp(radius(x) ** 2),
        lambda x: mp.exp(-radius(x) ** 2), 0, (0.5, 0.625), (4, 11),
    )

    ratio = over_root(lambda r: mp.tanh(r) / r)
    p, q, error = remez(ratio, lambda x: 1 / ratio(x), mp.mpf(0), mp.mpf(68), 4, 4, [mp.mpf(1)])
    comment = f"tanh(r) / r in float, for x = r^2 <= 68. Error of the fit: {mp.nstr(error, 2)}."
    emit(comment, "tanh_numerator", "x", steps(p, 24))
    emit("The other half of that fraction.", "tanh_denominator", "x", steps(q, 24))


if __name__ == "__main__":
    main()
