"""`python assignments --help` lists the commands: check, watch, hint, reset and pack."""

from selfcheck import ROOT, find_kit

if __name__ == "__main__":
    find_kit()
    from autograder.student.commands import main

    raise SystemExit(main(ROOT))
