"""From surges to findings: causes, the contrast dataset, and what slows each machine."""
