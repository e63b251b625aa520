"""Outside systems. Each has one module here, and none imports another.

To add an LMS:

1. Write `read_download`, which takes the download's files and returns an `Intake`, and
   `read_sheet`, which returns a sheet's lines. Each returns nothing for another system's layout.
   `canvas` has both.
2. Call them in `recognise`, from `_read_lms` and `read_sheet`. Readers are asked in order, and the
   first to answer wins. Put yours before Moodle's, which refuses sheets that look partly like its.
3. If the system has ids of its own, add a member to `IdKind`, give it a place in
   `classroom.identity`, and name its column in `classroom.roster`.
4. Add the module to the import rules in pyproject.toml, and name it in docs/lms.md and in the
   help of `s2s grade`.
"""
