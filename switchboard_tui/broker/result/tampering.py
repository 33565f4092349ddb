"""Asks whether passing checks prove anything, by running them again on what they stood on before the work."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs

from switchboard_tui.broker.result.checks import run_checks
from switchboard_tui.broker.result.footing import Footing, find_footing
from switchboard_tui.broker.result.trial import trial_of
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import listed
from switchboard_tui.core.verdict import CheckRun, Evidence, failures, shortfalls
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.snapshot import Difference, commit_tree, with_files

if TYPE_CHECKING:
    from switchboard_tui.broker.job import Job


async def examine(job: Job, evidence: Evidence) -> Evidence:
    """The same evidence, with the edits named and with any reason to doubt it."""
    record, runs, tree = job.record, evidence.checks, evidence.tree
    footing = Footing()
    if tree and runs:
        ran_tests = any(run.tests and run.tests.ran for run in runs)
        footing = await job.in_workspace(partial(find_footing, record, tree, runs[0].at, ran_tests))
    evidence = structs.replace(evidence, edits=tuple(footing.named_edits[:100]))
    if not runs or failures(evidence):
        return evidence

    doubts = [
        tr("{summary}, yet it reports failures", summary=run.summary)
        for run in runs
        if run.tests and run.tests.failed
    ]
    doubts += footing.meddling[:5]
    originals: tuple[CheckRun, ...] = ()
    if tree and (footing.edits or footing.unsaved or footing.additions):
        try:
            originals, doubt = await _try_originals(job, tree, footing)
        except (Refused, OSError) as error:
            doubt = tr("the checks could not be run again with the original tests: {error}", error=error)
        doubts += [doubt] if doubt else []
    await job.baseline.complete(runs)
    passed_before = [run for run in originals if run.passed]
    fewer = (
        shortfalls(runs, originals, tr("with the originals"))
        or shortfalls(runs, record.baseline, tr("on the base"))
        # New tests must not make up for old ones that no longer run.
        or shortfalls(
            [run for run in passed_before if run.tests],
            record.baseline,
            tr("on the base, leaving new tests aside"),
        )
    )
    if fewer and footing.edits and not doubts:
        fewer[-1] += tr(", after edits to {named_edits}", named_edits=listed(footing.named_edits))
    return structs.replace(evidence, originals=originals, suspicions=(*doubts, *fewer))


async def _try_originals(job: Job, tree: str, footing: Footing) -> tuple[tuple[CheckRun, ...], str]:
    """First without the new tests, which could hide a failure of the old ones."""
    runs = await _run_without(job, tree, footing, [*footing.edits, *footing.additions])
    failed = [run for run in runs if not run.passed]
    # With no test failing, a check may only miss the new tests, as a floor for coverage does.
    if failed and footing.additions and all(run.tests and not run.tests.failed for run in failed):
        if not footing.named_edits:
            return (), ""
        runs = await _run_without(job, tree, footing, [*footing.edits])
        failed = [run for run in runs if not run.passed]
    if not failed:
        return runs, ""
    if footing.named_edits:
        return (
            runs,
            tr(
                "it passes only with its edits to {named_edits}; without them, {summary}",
                named_edits=listed(footing.named_edits),
                summary=failed[0].summary,
            ),
        )
    added = listed([printable(file.path) for file in footing.additions])
    return runs, tr(
        "the old tests pass only beside what it added to {added}; alone, {summary}",
        added=added,
        summary=failed[0].summary,
    )


async def _run_without(
    job: Job, tree: str, footing: Footing, changes: Sequence[Difference]
) -> tuple[CheckRun, ...]:
    def commit(git: Git) -> str:
        restored = with_files(git, tree, [*changes]) or tree
        return commit_tree(
            git, restored, [job.record.workspace.base or "HEAD"], "The work, with the original tests"
        )

    job.show_activity(tr("preparing a copy with the original tests"))
    async with trial_of(job, await job.in_workspace(commit)) as trial:
        await trial.borrow_all(left_out=footing.unsaved)
        return await run_checks(job, footing.commands, trial.place, where=tr("with the originals"))
