"""Numbers as pages and figures print them."""

_MINUS = "\N{MINUS SIGN}"


def score_text(score: float) -> str:
    return f"{score:.3f}"


def signed_text(contribution: float) -> str:
    return f"{contribution:+z.3f}".replace("-", _MINUS)


def value_text(value: float | None) -> str:
    """A feature's raw value, to three figures."""
    if value is None:
        return "missing"
    return (f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:z.3g}").replace("-", _MINUS)
