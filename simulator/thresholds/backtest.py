"""When a backtest mines, and what it scores. All by judgement, unless a source is named."""

PERIODS = 15  # into which a log is cut, unless the user sets their length
ROUTINE_GROWTH = 2.0  # all is learnt again once the history is this many times as long as at the last run
PENDING_GROWTH = 1.5  # the same, while the model lacks a finding that the whole log shows
C_VALUES = (2, 4, 6)  # the classic method's counts that are scored, as in Table 2 of its paper
