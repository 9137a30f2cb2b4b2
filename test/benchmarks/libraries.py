"""The kernel time of real libraries at realistic sizes, with all checks on."""

import sys
from collections.abc import Sequence
from pathlib import Path
from statistics import geometric_mean

from measure import HERE, bare, checked

LIBRARIES = ["clblast", "clfft", "opencv"]


def time_libraries(kcheck: Path, names: Sequence[str]) -> None:
    ratios = []
    for name in names:
        command = ["/usr/bin/python3", str(HERE / "programs/large_jobs.py"), name]
        plain, under_kcheck = bare(command), checked(kcheck, command, "--stats")
        for job, result in plain.told.items():
            if under_kcheck.told[job]["digest"] != result["digest"]:
                sys.exit(f"{job} gives other results under kcheck")
            ratios.append(under_kcheck.told[job]["seconds"] / result["seconds"])
            print(f"{name:8}{job:22}{result['seconds'] * 1000:9.2f} ms bare{ratios[-1]:8.2f}x")
        for row in under_kcheck.stats:
            proven, accesses = row["accesses"]["proven"], sum(row["accesses"].values())
            print(f"  {row['kernel']}: {row['form']}, {proven} of {accesses} accesses proven")
        for finding in under_kcheck.findings:
            print(f"  {finding['kernel']}: {finding['kind']} reported")
    print(f"geometric mean {geometric_mean(ratios):.2f}x, highest {max(ratios):.2f}x")
