"""One attempt to put closed work on a branch. Nothing of the person's changes until the merged result has passed."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from switchboard_tui.broker.job import Job
from switchboard_tui.broker.result.checks import run_checks, slot
from switchboard_tui.broker.result.conflicts import dropped_foundations
from switchboard_tui.broker.result.trial import Trial, trial_of, uninterrupted
from switchboard_tui.broker.window import closing
from switchboard_tui.core.errors import Refused
from switchboard_tui.core.events import Kind
from switchboard_tui.core.landing import HeldBack, Landed, Method
from switchboard_tui.core.language import tr
from switchboard_tui.core.text import listed
from switchboard_tui.core.verdict import CheckRun
from switchboard_tui.workspace import merging
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.pull_request import open_pull_request
from switchboard_tui.workspace.saving import subject_of
from switchboard_tui.workspace.snapshot import commit_tree, differences

_ATTEMPTS = 3


class Merger:
    _tip: str
    _work: str
    _fork: str
    _has_plain_history: bool  # its branch holds nothing but the work
    _was_unmergeable = False

    def __init__(self, job: Job, method: Method, onto: str, *, without_pass: bool) -> None:
        self._job, self._record = job, job.record
        self._method, self._onto, self._without_pass = method, onto, without_pass
        self._project = Git(job.record.project, job.environment)

    async def land(self) -> None:
        job, record = self._job, self._record
        job.show_activity(tr("waiting for another landing"))
        async with job.broker.landing_turns[record.project]:
            if os.path.isdir(record.workspace.path):
                await closing.save(job)
                if record.saved and record.saved.error:
                    raise Refused(
                        tr(
                            "Nothing landed, because the work cannot be saved. {error}",
                            error=record.saved.error,
                        )
                    )
            for _ in range(_ATTEMPTS):
                if await self._attempt():
                    return
        raise Refused(
            tr("Nothing landed: {onto} moved each time that the checks ran. Land again.", onto=self._onto)
        )

    async def _attempt(self) -> bool:
        """False when the branch has moved meanwhile."""
        job = self._job
        job.show_activity(tr("merging with {onto}", onto=self._onto))
        await asyncio.to_thread(self._read_branches)
        async with trial_of(job, self._tip) as trial:
            label = f"{self._record.id}: {subject_of(self._record)}"
            merged = await trial.do(lambda git: merging.apply_changes(git, self._fork, self._work, label))
            if conflicts := merged.names:
                if self._record.order.carry:  # then the cause may be the person's own uncommitted changes
                    await asyncio.to_thread(merging.refuse_overlap, self._project, self._onto, conflicts)
                await self._hold(conflicts=conflicts)
            commit = await trial.do(self._commit)
            if self._method != "pr":
                await asyncio.to_thread(
                    merging.refuse_overlapping_move, self._project, self._onto, self._tip, commit
                )
            runs = await self._check(trial) if commit != self._tip else ()
            return await uninterrupted(self._publish(commit, runs))

    def _read_branches(self) -> None:
        project, record, workspace = self._project, self._record, self._record.workspace
        tip, work = (project.commit_of(f"refs/heads/{name}") for name in (self._onto, workspace.branch))
        if not (tip and work):
            raise Refused(
                tr(
                    "Nothing landed: the branch {branch} is gone.",
                    branch=workspace.branch if tip else self._onto,
                )
            )
        evidence = record.result.evidence if record.result else None
        if not self._without_pass and not (evidence and evidence.tree == project.tree_of(work)):
            raise Refused(
                tr(
                    "The work has changed since its verdict. Run `switchboard verify {id}`, then land.",
                    id=record.id,
                )
            )
        self._tip, self._work, self._fork = tip, work, merging.fork_point(project, record, tip, work)
        self._has_plain_history = (
            not workspace.squash_only
            and project.is_ancestor(self._fork, tip)
            and not self._has_committed_copies()
        )
        if stranded := merging.stranded_submodules(project, project.at(workspace.path), self._fork, work):
            fix = tr("Push its commits, or fetch them into your own copy, then land again.")
            raise Refused(
                tr(
                    "Nothing landed: only {path} has the new state of {stranded}. {fix}",
                    path=workspace.path,
                    stranded=listed(stranded),
                    fix=fix,
                )
            )
        if self._method == "merge" and not self._has_plain_history:
            self._method, self._was_unmergeable = "squash", True

    def _has_committed_copies(self) -> bool:
        """An attachment or a copied .env that the agent committed stays in its history, though not in the work."""
        paths = [f":(literal){name}" for name in self._record.workspace.copied]
        span = f"{self._fork}..{self._work}"
        return bool(paths and self._project.run("rev-list", "-1", "--full-history", span, "--", *paths))

    def _commit(self, git: Git) -> str:
        tree = git.run("write-tree")
        if tree == git.tree_of(self._tip):
            return self._tip
        parents = [self._tip, self._work] if self._method == "merge" else [self._tip]
        signs = git.ask("config", "--type=bool", "commit.gpgSign") == "true"
        message = f"{subject_of(self._record)}\n\n{self._body}\n"
        git.run("reset", "--quiet", "--soft", commit := commit_tree(git, tree, parents, message, sign=signs))
        return commit

    @property
    def _body(self) -> str:
        record = self._record
        unpassed = "" if record.verdict == "PASS" else ", without a PASS"
        target = record.order.target if record.order.target != subject_of(record) else ""
        return f"{target[:2000]}\n\nLanded by Switchboard for {record.id}{unpassed}.".lstrip()

    async def _check(self, trial: Trial) -> tuple[CheckRun, ...]:
        """Its own checks, and those of the orders that landed since it began, which it has never met."""
        job, own = self._job, self._record.order.checks
        since = await asyncio.to_thread(self._project.run, "rev-list", f"{self._fork}..{self._tip}")
        landed = await job.broker.ledger.store.landed_since(self._record.project, since.split())
        others = [
            *dict.fromkeys(command for one in landed for command in one.order.checks if command not in own)
        ]
        if not (own or others):
            return ()
        async with slot(job):
            runs = await self._run(trial, [*own, *others], tr("on the merged result"))
            excused = self._known_failures()
            if doubtful := [run.command for run in runs if not run.passed and run.command in others]:
                async with trial_of(job, self._tip) as alone:
                    excused |= {
                        run.command
                        for run in await self._run(alone, doubtful, tr("on {onto} alone", onto=self._onto))
                        if not run.passed
                    }
        if failed := [run for run in runs if not run.passed and run.command not in excused]:
            await self._hold(failed=failed)
        return runs

    async def _run(self, trial: Trial, commands: list[str], where: str) -> tuple[CheckRun, ...]:
        self._job.show_activity(tr("setting up a clean checkout"), self._job.broker.settings.setup_timeout)
        await trial.set_up()
        return await run_checks(self._job, commands, trial.place, where=where)

    def _known_failures(self) -> set[str]:
        """What the person has agreed to land with."""
        result = self._record.result
        passed = (
            {run.command for run in result.evidence.checks if run.passed}
            if result and result.evidence
            else set()
        )
        return set(self._record.order.checks) - passed if self._without_pass else set()

    async def _hold(self, conflicts: Sequence[str] = (), failed: Sequence[CheckRun] = ()) -> NoReturn:
        record, onto = self._record, self._onto
        ours, theirs = [
            [
                printable(file.path)
                for file in await asyncio.to_thread(differences, self._project, self._fork, side)
            ]
            for side in (self._work, self._tip)
        ]
        if conflicts:
            summary = tr(
                "it conflicts with {onto} in {files}", onto=onto, files=listed([*map(printable, conflicts)])
            )
        elif theirs:
            summary = tr(
                "merged with {onto}, {summary}. It changes {ours}, and {onto} has changed {theirs}",
                onto=onto,
                summary=failed[0].summary,
                ours=listed(ours, 3),
                theirs=listed(theirs, 3),
            )
        else:
            summary = tr(
                "in a clean checkout, {summary}. It changes {ours}, and may lean on a file that git does not hold",
                summary=failed[0].summary,
                ours=listed(ours, 3),
            )
        if dropped := [one.id for one in await dropped_foundations(self._job)]:
            summary += tr(". It was built on {dropped}, which you dismissed", dropped=listed(dropped))
        held = record.held_back = HeldBack(
            onto=onto, conflicts=tuple(map(printable, conflicts)), failed=tuple(failed), summary=summary
        )
        record.dismissed, record.attention = False, None
        self._job.log(
            Kind.LANDING_HELD,
            summary,
            onto=onto,
            conflicts=held.conflicts,
            failed=[run.command for run in failed],
        )
        raise Refused(
            tr(
                "Nothing landed: {summary}. `switchboard repair {id}` sends that to the agent.",
                summary=summary,
                id=record.id,
            )
        )

    async def _publish(self, commit: str, runs: tuple[CheckRun, ...]) -> bool:
        job, record, url = self._job, self._record, ""
        if self._method == "pr":
            job.show_activity(tr("opening the pull request"))
            commit, branch = self._work if self._has_plain_history else commit, record.workspace.branch or ""
            body = "\n".join(
                [self._body.replace("Landed by", "Opened by"), "", *(f"- {run.summary}" for run in runs)]
            )
            url = await asyncio.to_thread(
                partial(open_pull_request, self._project, commit, branch, self._onto, subject_of(record), body)
            )
        elif not await asyncio.to_thread(merging.advance, self._project, self._onto, self._tip, commit):
            return False
        overridden = (
            "" if record.verdict == "PASS" else record.result.label if record.result else tr("no verdict")
        )
        record.landed = Landed(
            method=self._method,
            onto=self._onto,
            commit=commit,
            work=self._work,
            was_there=commit == self._tip,
            checks=runs,
            without_pass=overridden,
            url=url,
        )
        if self._was_unmergeable:
            job.note(
                tr(
                    "It was squashed, since its history holds more than its work: other changes, attachments or copied files."
                )
            )
        record.set_aside()
        record.workspace.conflicts = ()
        record.question, record.attention, record.overlaps = "", None, {}
        data = {
            "commit": commit,
            "onto": self._onto,
            "method": self._method,
            "without_pass": bool(overridden),
            "url": url,
        }
        job.log(Kind.LANDED, record.landed.summary, **data)
        return True
