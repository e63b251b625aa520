"""Questions on a student's own code, each with a key that a run has shown.

In a worker, `study` runs one function and its mutants on public cases, and `kinds` makes questions
from that. Outside it, `choosing` picks a quiz from them. Nothing here sees a solution or a hidden
case, so it runs in the handout too.
"""
