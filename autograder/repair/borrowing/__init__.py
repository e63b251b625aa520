"""Repair towards a right answer: borrow as little of one as makes each function pass.

It runs in grading alone, in a worker of its own, after the search for small edits. The worker
returns only the repaired text. The grader works out the lines and the price from that, and never
stores it or shows it.

The passes, in order
--------------------
1. Prepare (`right_answers`). Rename what each right answer defines, so that nothing clashes.
2. For each failing function, those that it calls first (`search`):
   a. Propose. Gather changes to the code that the failing cases ran:
      - `by_value` puts in an expression whose value the student's run lacks;
      - `by_statement` puts in, swaps or drops one statement;
      - `alignment` takes a few of the differences from one right answer.
   b. Try them, cheapest first, until one passes all of the function's cases.
   c. If none does, keep the one that fixed most cases, and propose again.
   d. Start from a whole right answer too, and give back each difference that is not needed.
   e. Of all that pass, keep the one that supplies least.

So a function that is unwritten, or nothing like a right one, is replaced whole. It earns nothing,
but the functions that call it are then judged on their own merits.

The invariant
-------------
A change is kept only if its function passes every case, and no other case is broken. As in the
other search, every limit is a count.
"""
