"""When a backtest mines, and what it scores. Unless a comment says otherwise, each is by judgement."""

# A log is cut into this many periods, unless the user sets their length.
PERIODS = 15
# All is learnt again once the history is this many times as long as at the last run.
ROUTINE_GROWTH = 2.0
# The same, while the model lacks a finding that the whole log shows.
PENDING_GROWTH = 1.5
# The classic method's counts that are scored. From Table 2 of Bartík and Pospíšil 2015.
C_VALUES = (2, 4, 6)
