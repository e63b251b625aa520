"""Every formula multiplied out."""

import math


def lstm_parameters(e: int, h: int) -> int:
    return 4 * h * (e + h + 2)


def model_parameters(source: int, target: int, e: int, h: int) -> int:
    return source * e + target * (e + h + 1) + 8 * h * (e + h + 2)


def exhaustive_sequences(v: int, t: int) -> int:
    return math.prod([v] * t)


def greedy_expansions(v: int, t: int) -> float:
    return float(t * v)


def beam_expansions(v: int, t: int, k: int) -> int:
    return v * sum(min(pow(v, depth), k) for depth in range(t))
