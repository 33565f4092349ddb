"""Puts work away where git keeps it reachable."""

from __future__ import annotations

from switchboard_tui.core.language import tr
from switchboard_tui.core.supervisor import Saved, Supervisor
from switchboard_tui.core.text import one_line
from switchboard_tui.workspace.git import Git, printable
from switchboard_tui.workspace.snapshot import commit_tree, differences, snapshot, work_tree

_LISTED_FILES = 200
_MAX_DIFF_CHARACTERS = 20_000_000


def checkout_commit(git: Git, head: str | None, excluded: tuple[str, ...]) -> str:
    """The person's checkout as a commit on top of `head`, or `head` itself when it is clean."""
    tree = snapshot(git, excluded)
    if head and tree == git.tree_of(head):
        return head
    return commit_tree(git, tree, [head] if head else [], "Uncommitted changes from the checkout")


def subject_of(record: Supervisor) -> str:
    return one_line(record.order.target.partition("\n")[0], 68) or "Work from a plain window"


def private_refs(record: Supervisor) -> str:
    return f"refs/switchboard/{record.id}-{record.token[:6]}"


def save_work(git: Git, record: Supervisor, *, agent_is_gone: bool) -> Saved:
    """Commits everything: on the order's branch, or in place on a ref of our own, so that no branch moves."""
    workspace = record.workspace
    assert workspace.base
    private = private_refs(record)
    ref = f"refs/heads/{workspace.branch}" if workspace.branch else f"{private}/work"
    tree = work_tree(git, workspace)
    tip = git.commit_of(ref)
    parents = _parents(git, tip or workspace.base, git.commit_of("HEAD") if workspace.branch else None)
    if workspace.branch and not any(git.is_ancestor(workspace.base, parent) for parent in parents):
        parents.append(workspace.base)  # a newer base was merged into the files
    commit = parents[0]
    if len(parents) > 1 or tree != git.tree_of(commit):
        commit = commit_tree(
            git, tree, parents, f"{subject_of(record)}\n\nSaved by Switchboard for {record.id}.\n"
        )
    if commit != (tip or (None if workspace.branch else workspace.base)):
        git.run("update-ref", "-m", "switchboard: save work", ref, commit, tip or "")
    if workspace.branch and git.ask("symbolic-ref", "--quiet", "HEAD") == ref:
        if agent_is_gone:  # a git that we killed leaves its lock behind
            (git.folder / git.run("rev-parse", "--git-path", "index.lock")).unlink(missing_ok=True)
        git.ask("reset", "--quiet")
    byproducts: list[str] = []
    if workspace.byproducts:
        byproducts = git.names("ls-tree", "-z", "--name-only", workspace.byproducts)
        git.run("update-ref", f"{private}/byproducts", workspace.byproducts)
    if commit == workspace.base:
        return Saved()
    return Saved(
        ref=workspace.branch or ref,
        commits=int(git.run("rev-list", "--count", f"{workspace.base}..{commit}")),
        files=tuple(printable(file.path) for file in differences(git, workspace.base, commit)[:_LISTED_FILES]),
        byproducts=tuple(map(printable, byproducts[:_LISTED_FILES])),
        commit=commit,
    )


def current_work(git: Git, record: Supervisor) -> tuple[Git, str]:
    """Its tree, and where to ask about it. A closed in-place order's files are the person's again."""
    workspace = record.workspace
    if git.folder.is_dir() and (workspace.branch or not record.is_final):
        return git, work_tree(git, workspace)
    project = git.at(record.project)
    return project, project.tree_of((record.saved and record.saved.ref) or workspace.base or "HEAD")


def work_as_commit(git: Git, record: Supervisor) -> str:
    """For another agent to read. No branch moves."""
    git, tree = current_work(git, record)
    return commit_tree(git, tree, [*filter(None, [record.workspace.base])], f"The work of {record.id}")


def read_diff(record: Supervisor, git: Git) -> str:
    git, tree = current_work(git, record)
    return diff_text(git, record.workspace.base or "HEAD", tree)


def diff_text(git: Git, old: str, new: str) -> str:
    diff = git.run("-c", "core.quotePath=false", "diff-tree", "-p", "-M", old, new, "--")
    if len(diff) > _MAX_DIFF_CHARACTERS:
        diff = tr(
            "{diff}\n… cut here. For all of it: git diff {old} {new}",
            diff=diff[:_MAX_DIFF_CHARACTERS],
            old=old,
            new=new,
        )
    return printable(diff)


def _parents(git: Git, tip: str, head: str | None) -> list[str]:
    """Both, when the agent left its branch and committed elsewhere."""
    if head is None or head == tip or git.is_ancestor(head, tip):
        return [tip]
    return [head] if git.is_ancestor(tip, head) else [tip, head]
