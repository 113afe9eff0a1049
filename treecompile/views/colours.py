"""A colour for each class. Every view also names the class, so colour is never the only cue."""

# Okabe and Ito's palette for colour-blind readers, then darker and lighter hues from Paul Tol's.
_PICTURE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442"),
    *("#332288", "#882255", "#999933", "#44aa99", "#663333", "#bbccee", "#ffaabb"),
    *("#225522", "#aa4499", "#ccddaa", "#555555", "#ee8866", "#99ddff"),
)
# Named colours follow the terminal's theme, so they read on dark and on light.
_TERMINAL = ("blue", "yellow", "cyan", "magenta", "green", "red")


def class_colour(position: int) -> str:
    return _PICTURE[position % len(_PICTURE)]


def class_style(position: int) -> str:
    return f"bold {_TERMINAL[position % len(_TERMINAL)]}"
