"""The portable worker, which is spawned and has no confinement."""

import gc
import importlib
import json
import os
import sys
import warnings
from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from autograder.calls.probe import Probe, single_threaded_torch
from autograder.runner.server import Host, Server, silence, write_all


def prepare(setup: dict[str, Any]) -> dict[str, Probe]:
    """Import the staged given code and probes. Nothing secret is among them."""
    stage = Path(setup["stage"])
    sys.path.append(str(stage / "given"))
    warnings.simplefilter("ignore")
    for package in setup["given"]:
        importlib.import_module(package)
    return {
        name: Probe(signatures, stage / "probes" / f"{name}.py", setup["forbidden"][name])
        for name, signatures in setup["signatures"].items()
    }


class _PortableHost(Host):
    """It serves many students, so after each answer it checks that the libraries are unchanged."""

    def __init__(self, probes: Mapping[str, Probe], given: Collection[str]) -> None:
        from autograder.sandbox.sharing import Baseline

        super().__init__(probes)
        self._baseline = Baseline(given)

    def is_clean(self) -> bool:
        return self._baseline.holds()


def main() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    setup = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))
    probes = prepare(setup)
    silence()
    try:
        with single_threaded_torch():
            server = Server(_PortableHost(probes, setup["given"]), partial(write_all, replies))
            gc.freeze()
            gc.enable()
            for line in requests:  # the runner ends a worker that is not to be used again
                server.handle(line)
    finally:
        os._exit(0)
