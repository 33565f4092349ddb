"""Git: repositories, worktrees and snapshots."""
