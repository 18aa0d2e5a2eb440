"""From surges to warnings: causes, the contrast dataset, findings and flags."""
