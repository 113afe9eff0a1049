import dask.dataframe as dd
import numpy as np
import pandas as pd


def few_valued(rows=1500):
    """Every kind of feature, with gaps, rare values, and a label that is partly noise."""
    random = np.random.RandomState(0)
    size = random.choice([0.5, 1.25, 3, 10, np.nan], rows)
    size[7], size[rows - 3] = 2.0, np.inf
    colour = random.choice(np.array(["red", "green", "blue", None]), rows)
    colour[11], colour[12] = "mauve", "RED"
    frame = pd.DataFrame(
        {
            "size": size,
            "colour": colour,
            "level": random.randint(400, size=rows),
            "sold": random.rand(rows) < 0.5,
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(random.randint(9, size=rows), "W"),
        }
    )
    grade = (size > 2) * 1 + (colour == "red") + (frame["level"] > 300)
    grade = np.where(random.rand(rows) < 0.04, random.randint(4, size=rows), grade)
    return frame.assign(grade=np.array(list("abcd"))[grade])


def continuous(rows, seed):
    """Sharp boundaries, one of them far out in a tail, and 2% of noise."""
    random = np.random.RandomState(seed)
    frame = pd.DataFrame(random.randn(rows, 5), columns=list("abcde"))
    rule = (frame.a > 0.317) ^ (frame.b > -0.9) & (frame.c < 1.1) | (frame.d > 2.9)
    frame.loc[random.rand(rows) < 0.05, "e"] = np.nan
    return frame.assign(label=rule ^ (random.rand(rows) < 0.02))


def in_parts(*pieces):
    """A Dask frame of exactly these partitions, whose types may differ."""
    return dd.from_map(
        pieces.__getitem__, range(len(pieces)), meta=pieces[0].head(0), enforce_metadata=False
    )
