#!/usr/bin/python3
"""Generates kernels with and without one planted fault, and holds kcheck to what is known.

A correct kernel must get no finding and leave the same buffers as it does bare. A fault must be
found at its line, with no error elsewhere. Oclgrind gives a second opinion on every failure, and a
kernel that fails is saved as a case. To add a construct, write a function with @step in steps/, or
one with @shape in provable/. On Intel's runtime, CL_CONFIG_USE_VECTORIZER=False saves much time.
"""

import argparse
import hashlib
import json
import math
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from generate import CORRECT, KINDS, LOOP_CAP, Case, generate
from judge import Result, Verdict, examine
from provable import PROVABLE_KINDS, generate_provable

BUILD = Path(__file__).resolve().parents[2] / "build"
KERNELS_PER_BATCH = 100
Record = dict[str, Any]


def kind_list(text: str) -> list[str]:
    if unknown := set(text.split(",")) - set(KINDS):
        raise argparse.ArgumentTypeError(f"there is no kind '{min(unknown)}'")
    return text.split(",")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=1)
    add("--count", type=int, default=100, help="how many kernels (100)")
    add("--kinds", type=kind_list, default=KINDS, help=f"some of {','.join(KINDS)}")
    add("--provable", action="store_true", help="kernels and faults that are aimed at the proofs")
    add("--compare-proofs", action="store_true", help="also run each kernel with --no-proofs")
    add("--jobs", type=int, default=os.cpu_count())
    add("--oclgrind", type=float, default=0, metavar="SHARE", help="also ask it about these, 0-1")
    add("--resume", action="store_true", help="leave out kernels that have passed on this driver")
    add("--out", type=Path, default=BUILD / "differential", help="for results and failing kernels")
    add("--kcheck", type=Path, default=BUILD / "bin" / "kcheck")
    add("--print", action="store_true", help="only print the kernels")
    options = parser.parse_args()
    if options.provable and PROVABLE_KINDS.isdisjoint(options.kinds):
        parser.error(f"--provable has only the kinds {','.join(sorted(PROVABLE_KINDS))}")
    return options


def key(case: Case) -> str:
    driver = os.environ.get("OCL_ICD_VENDORS", "")
    return hashlib.sha256(f"{driver} {case.source}".encode()).hexdigest()[:16]


def passed_before(journal: Path) -> dict[str, Record]:
    lines = journal.read_text().splitlines() if journal.exists() else []
    latest = {record["key"]: record for record in map(json.loads, lines)}
    return {k: record for k, record in latest.items() if not Verdict(record["verdict"]).is_failure}


def keep(result: Result, folder: Path) -> Record:
    """Saves a kernel that deserves a look, as a case that `kcheck FILE` runs."""
    case, opinion = result.case, result.opinion
    if result.verdict != Verdict.RIGHT or (opinion and not opinion.agrees):
        path = folder / f"{case.name}.cl"
        notes = [f"{result.verdict}: {result.reason}", *([str(opinion)] if opinion else [])]
        comments = "".join(f"// {note}\n" for note in [*notes, f"Use --loop-cap {LOOP_CAP}."])
        path.write_text(case.source + comments)
        print(f"{path}: " + "\n    ".join(notes), flush=True)
    agrees = opinion.agrees if opinion else None
    return {
        "key": key(case),
        "kind": case.kind,
        "verdict": result.verdict,
        "oclgrind": agrees,
        "forms": sorted(result.forms),
    }


def print_tally(records: list[Record]) -> None:
    print(f"{'':20}{'kernels':>8}{''.join(f'  {each}' for each in Verdict)}  Oclgrind agrees")
    for kind in [*KINDS, "all"]:
        if rows := [record for record in records if kind in ("all", record["kind"])]:
            verdicts = Counter(record["verdict"] for record in rows)
            asked = [record["oclgrind"] for record in rows if record["oclgrind"] is not None]
            cells = "".join(f"{verdicts[each]:{len(each) + 2}}" for each in Verdict)
            print(f"{kind:20}{len(rows):8}{cells}  {sum(asked)} of {len(asked)}")
    forms = [record.get("forms", []) for record in records if record["kind"] == CORRECT]
    variants = sum("variant" in record.get("forms", []) for record in records)
    print(f"Correct kernels wholly proven: {forms.count(['as-written'])} of {len(forms)}")
    print(f"Kernels that ran as a variant: {variants} of {len(records)}")


def main() -> int:
    options = parse_arguments()
    make = generate_provable if options.provable else generate
    cases = [make(options.seed, index, options.kinds) for index in range(options.count)]
    if options.print:
        print("".join(case.source for case in cases), end="")
        return 0
    options.out.mkdir(parents=True, exist_ok=True)
    journal = options.out / ("compared.jsonl" if options.compare_proofs else "results.jsonl")
    passed = passed_before(journal) if options.resume else {}
    records = [passed[key(case)] for case in cases if key(case) in passed]
    left = [case for case in cases if key(case) not in passed]
    size = min(KERNELS_PER_BATCH, math.ceil(len(left) / options.jobs) or 1)
    pool = ThreadPoolExecutor(options.jobs)
    settings = options.kcheck, options.oclgrind, options.compare_proofs
    batches = [
        pool.submit(examine, left[first : first + size], *settings)
        for first in range(0, len(left), size)
    ]
    try:
        for batch in as_completed(batches):
            new = [keep(result, options.out) for result in batch.result()]
            with journal.open("a") as file:
                file.write("".join(f"{json.dumps(record)}\n" for record in new))
            records += new
            print(f"{len(records)} of {len(cases)}", file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    print_tally(records)
    return any(Verdict(record["verdict"]).is_failure for record in records)


if __name__ == "__main__":
    sys.exit(main())
