"""Random columns of every flat type."""

from decimal import Context, Decimal

import pyarrow as pa


def make_integer_generator(min_value, max_value):
    return lambda rng: rng.choice(
        [min_value, max_value, rng.randint(min_value, max_value), rng.randint(min_value, max_value)]
    )


def make_decimal_generator(digits, decimals):
    unscaled = make_integer_generator(1 - 10**digits, 10**digits - 1)
    return lambda rng: Decimal(unscaled(rng)).scaleb(-decimals, Context(38))


def generate_text(rng):
    """Text near the maximum length of an inline dictionary key, with a common prefix."""
    return "x" * rng.choice([0, 0, 6, 13, 14, 15, 60]) + "".join(rng.choices("\0ab ä😀", k=rng.randrange(6)))


GENERATORS = {
    pa.bool_(): lambda rng: rng.random() < 0.5,
    **{
        getattr(pa, f"int{n}")(): make_integer_generator(-(2 ** (n - 1)), 2 ** (n - 1) - 1)
        for n in (8, 16, 32, 64)
    },
    **{getattr(pa, f"uint{n}")(): make_integer_generator(0, 2**n - 1) for n in (8, 16, 32, 64)},
    pa.float32(): lambda rng: rng.randint(-(2**20), 2**20) / 8,
    pa.float64(): lambda rng: rng.uniform(-1e300, 1e300),
    **{pa.decimal128(n, 1): make_decimal_generator(n, 1) for n in (1, 9, 10, 18, 19, 23, 31, 38)},
    pa.string(): generate_text,
    pa.binary(): lambda rng: rng.randbytes(rng.randrange(20)),
    pa.date32(): make_integer_generator(-719_162, 2_932_896),
    pa.time64("us"): make_integer_generator(0, 86_399_999_999),
    pa.timestamp("us"): make_integer_generator(-(10**16), 10**17),
    pa.timestamp("ns"): make_integer_generator(-(10**18), 10**18),
}


def generate_column(rng, kind, rows):
    """Segments of varying cardinality, so that runs, dictionaries and nulls begin and end."""
    values, with_nulls = [], rng.random() < 0.7
    while len(values) < rows:
        pool = [GENERATORS[kind](rng) for _ in range(rng.choice([1, 1, 2, 5, 300, min(rows, 3000)]))]
        if with_nulls:
            pool = rng.choice([pool, [None], [*pool, None], pool + [None] * len(pool)])
        values += rng.choices(pool, k=rng.choice([1, 7, 8, 9, 16, 17, 505, 1024, rows // 3 + 1]))
    return pa.array(values[:rows], kind)
