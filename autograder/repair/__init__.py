"""The search for a few edits that make an answer pass its public cases. It runs only in a worker.

It never sees a solution, so it runs in the handout too. `borrowing` takes over where it fails.
In grading, `undoing` comes before both, for an answer that one known mistake explains.

A repair is evidence, and decides nothing: `marking` checks it on the graded cases and prices it.

The passes, in order
--------------------
1. Prepare (`search`). Keep the definitions that the exercise needs, in one `spelling`.
2. Baseline (`search`). Run every public case.
3. For each function that fails, in the stub's order, search best first (`best_first`):
   a. Expand. Pick one failing case as the target, record the values that it computes, and rank
      every edit to the lines that it runs (`ranking`).
   b. Screen. Run the likeliest edit on the target alone. Drop it unless the result comes closer
      (`closeness`). Most edits end here.
   c. Validate. If it looks like a fix, run the function's other cases. Drop it if one breaks.
   d. Grade. Say how much is now repaired (`progress`), and remember the best candidate. Unless
      the function passes, queue the candidate to be expanded in turn: that makes chains of edits.
4. Describe (`search`). Give each edit its lines, its diff, and the answer without it.

The invariant
-------------
Edits are kept only if every case of their function that passed before still passes. If they make
the whole function pass, the same holds for the cases of all other functions.

Every limit is a count of runs or lines, never a time, and ties go to whatever came first. So an
answer gets the same repair on any machine. `tuning` has the numbers that steer the search.

Adding an edit
--------------
The catalogues are `statements`, `expressions`, `calls` and `wrappers`. To try `round(x)` where
a student wrote `x // 1`:

1. Write a generator in the catalogue for that syntax, here `expressions`. `Option` has the scale
   of weights.

       def _rounding(site: Site) -> Options:
           '''`x // 1` -> `round(x)`.'''
           if isinstance(site.node.op, ast.FloorDiv):
               new = fill("round(_)", _=site.node.left)
               yield Option(EditKind.CALL, new, "round", weight=0.3)

2. Put it in that catalogue's ordered list, here `_GENERATORS[ast.BinOp]`. Put it last: of two
   edits with the same weight, the earlier is tried first.
3. Choose its `EditKind`, whose tier sets its price. A new kind needs a member in
   `marking/evidence.py`, a row in `EDIT_TIERS` in `marking/prices.py`, a row in
   `tuning.ODDS_BY_KIND`, and an example in `tests/quick/test_repair.py`.
   Decide whether it is one of `tuning.LOW_RISK_EDITS`.

A new edit takes budget from the others, so marks can move: check with `python -m bench.golden`.

`mutations` is no part of the search. It shares the table in `operators`, and says how they differ.
"""
