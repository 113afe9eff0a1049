"""Two classic tables, as lists of rows under a header."""

from itertools import product

# J. R. Quinlan, "Induction of Decision Trees" (1986); the numbers are from his "C4.5" (1993).
_WEATHER = """
sunny hot 85 high 85 false no
sunny hot 80 high 90 true no
overcast hot 83 high 86 false yes
rainy mild 70 high 96 false yes
rainy cool 68 normal 80 false yes
rainy cool 65 normal 70 true no
overcast cool 64 normal 65 true yes
sunny mild 72 high 95 false no
sunny cool 69 normal 70 false yes
rainy mild 75 normal 80 false yes
sunny mild 75 normal 70 true yes
overcast mild 72 high 90 true yes
overcast hot 81 normal 75 false yes
rainy mild 71 high 91 true no
"""


def weather(numeric=False):
    return [
        {
            "outlook": outlook,
            "temperature": int(degrees) if numeric else temperature,
            "humidity": int(percent) if numeric else humidity,
            "windy": windy == "true",
            "play": play,
        }
        for outlook, temperature, degrees, humidity, percent, windy, play in map(
            str.split, _WEATHER.strip().splitlines()
        )
    ]


def lenses():
    """J. Cendrowska, "PRISM: an algorithm for inducing modular rules" (1987)."""
    patients = product(
        ("young", "pre-presbyopic", "presbyopic"),
        ("myope", "hypermetrope"),
        ("no", "yes"),
        ("reduced", "normal"),
    )
    fitted = iter(["soft", "hard"] * 3 + ["soft", "none", "none", "hard", "soft", "none"])
    return [
        {
            "age": age,
            "prescription": prescription,
            "astigmatic": astigmatic,
            "tears": tears,
            "lenses": "none" if tears == "reduced" else next(fitted),
        }
        for age, prescription, astigmatic, tears in patients
    ]
