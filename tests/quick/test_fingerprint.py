"""Which answers count as the same code."""

import re

from autograder.grading.fingerprint import distinctive_fingerprint
from tests.support import COURSE, reference

HINTED = """import torch
def masked_encode(encoder, e, lengths):
    h = torch.zeros(1, e.shape[0], encoder.hidden_size)
    c = torch.zeros(1, e.shape[0], encoder.hidden_size)
    for step in range(e.shape[1]):
        _, (next_h, next_c) = encoder(e[:, step : step + 1], (h, c))
        mask = (lengths > step).view(1, -1, 1)
        h = torch.where(mask, next_h, h)
        c = torch.where(mask, next_c, c)
    return h.squeeze(0), c.squeeze(0)
"""
OWN_WAY = """import torch
def masked_encode(encoder, e, lengths):
    device = e.device
    h = torch.zeros(1, e.shape[0], encoder.hidden_size, device=device)
    c = torch.zeros_like(h)
    for step in range(e.shape[1]):
        _, (next_h, next_c) = encoder(e[:, step : step + 1], (h, c))
        mask = (lengths > step).float().view(1, -1, 1)
        h = mask * next_h + (1 - mask) * h
        c = mask * next_c + (1 - mask) * c
    return h.squeeze(0), c.squeeze(0)
"""


def fingerprint(source):
    checks = COURSE.exercises["masked_encode"].checks
    found = distinctive_fingerprint(checks, source, "passed", reference("masked_encode"))
    assert found
    return found


def renamed(source):
    return re.sub(r"(?<![.\w])(step|mask|device)\b(?!=)", r"my_\1", source)


def test_a_copy_with_other_names_matches_though_a_name_is_also_a_keyword():
    assert "device=my_device" in renamed(OWN_WAY)
    assert fingerprint(renamed(OWN_WAY)) == fingerprint(OWN_WAY)


def test_answers_that_follow_the_hints_match_only_with_the_same_names():
    assert fingerprint(renamed(HINTED)) != fingerprint(HINTED)
    assert fingerprint(f"# mine\n{HINTED}") == fingerprint(HINTED)
