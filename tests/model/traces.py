"""Checks that the simulator's histories are runs of the model, and that falsified ones are not."""

import copy
import dataclasses
from collections import Counter
from pathlib import Path

import spin
from histories import Follower, History, describe, read_trace, to_rows
from tampering import TAMPERINGS

SEEDS_AT_ONCE, EXTRA_SEEDS_AT_ONCE, EXTRA_SEEDS_MAX = 50, 10, 300
TAMPERED_OF_EACH_KIND = 20


def follow(follower: Follower, histories: dict[tuple, History]) -> None:
    outcomes = zip(histories.values(), follower.refused_rows(list(histories)), strict=True)
    refused = [describe(history, row) for history, row in outcomes if row is not None]
    if refused:
        raise spin.CheckFailed("\n\n".join([*refused[:3], f"{len(refused)} histories are not runs of the model."]))


def falsify(histories: list[History], counts: Counter) -> list[tuple[str, History, int]]:
    falsified = []
    for tamper in TAMPERINGS:
        for history in histories:
            if counts[tamper] == TAMPERED_OF_EACH_KIND:
                break
            twin = dataclasses.replace(history, events=copy.deepcopy(history.events), effects=list(history.effects))
            if event := tamper(twin):
                counts[tamper] += 1
                falsified.append((tamper.__name__, twin, event))
    return falsified


def refuse(follower: Follower, falsified: list[tuple[str, History, int]]) -> None:
    """Each must be refused at the very step that is false."""
    all_rows = [to_rows(history) for _, history, _ in falsified]
    for (name, history, event), rows, row in zip(falsified, all_rows, follower.refused_rows(all_rows), strict=True):
        wanted = len(rows) - 1 - len(history.events) + event
        if row != wanted:
            raise spin.CheckFailed(f"After {name}, row {wanted} was to be refused.\n{describe(history, row)}")


def check(folder: Path, simulator: Path, seeds: range, must_cover: bool) -> None:
    """With `must_cover` it goes on past these seeds, until it has met an edit and every tampering has had a history."""
    follower = Follower(folder)
    known, falsified, tampered = set(), [], Counter()
    operations = timed = edited = skipped = 0
    last = seeds.start - 1

    def lacking() -> list[str]:
        return [tamper.__name__ for tamper in TAMPERINGS if not tampered[tamper]] + ([] if edited else ["an edit"])

    while last < seeds[-1] or (must_cover and lacking()):
        if last >= seeds[-1] + EXTRA_SEEDS_MAX:
            raise spin.CheckFailed(f"Up to seed {last}, there is no history for: {', '.join(lacking())}.")
        batch = range(last + 1, seeds.stop)[:SEEDS_AT_ONCE] or range(last + 1, last + 1 + EXTRA_SEEDS_AT_ONCE)
        last, fresh = batch[-1], {}
        for seed in batch:
            histories = read_trace(seed, spin.run(folder, str(simulator), "--trace", str(seed)))
            skipped += histories is None
            for history in histories or []:
                rows = to_rows(history)
                operations += 1
                timed += not history.weather["jumps"]
                edited += sum(row[0] == "Declare" for row in rows) > 1
                if rows not in known:
                    known.add(rows)
                    fresh[rows] = history
        follow(follower, fresh)
        falsified += falsify(list(fresh.values()), tampered)
    if not known:
        raise spin.CheckFailed("No history was checked.")
    print(
        f"Seeds {seeds[0]} to {last}, less {skipped} with a restore: {operations:,} histories are runs of the "
        f"model ({len(known):,} distinct, {timed:,} with true times, {edited:,} with several revisions)."
    )
    refuse(follower, falsified)
    print(f"{len(falsified)} histories that were falsified in {len(tampered)} ways are refused.")
