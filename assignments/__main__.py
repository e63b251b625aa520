"""`python assignments --help` lists the commands. Written by the kit."""

from selfcheck import ROOT, api

if __name__ == "__main__":
    raise SystemExit(api.main(ROOT))
