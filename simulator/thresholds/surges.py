"""Thresholds for surges and their causes. Unless a comment says otherwise, each is by judgement."""

from simulator.units import DAY, HOUR, WEEK

# A surge ends when growth has fallen to this share of its threshold.
SURGE_END_SHARE = 0.5
# The windows to choose from. A machine gets the shortest that suits it.
WINDOWS_S = (HOUR, 4 * HOUR, 8 * HOUR, DAY, 3 * DAY, WEEK)

# Choosing a window and a threshold. These six were set on simulated lines, job shops and a wafer fab, for a
# surge to stand out from the usual.
# Arrivals that a window must usually hold. With fewer it shows chance more than growth.
ARRIVALS_A_WINDOW = 12
# At most this share of them may pile up whenever the machine is closed, or a standstill could not show.
MOST_ROUTINE_SHARE = 0.5
# Beyond routine growth, a surge is at least this share of a window's arrivals,
SHARE_OF_ARRIVALS = 0.25
# at least this many visits,
SMALLEST_SURGE_VISITS = 3
# and so many standard deviations, in a window of an hour and of a week. Chance has more hours to try.
SURGE_DEVIATIONS = (5.0, 2.0)
# A queue's ordinary changes vary at most this many times as much as its arrivals do.
SWING_PER_ARRIVALS = 1.25
# Changes beyond this many standard deviations are not ordinary. The usual three-sigma rule.
ORDINARY_DEVIATIONS = 3

# What is usual at a machine.
# Where this share of its products begin at a machine, most of its queue cannot be seen.
FIRST_MACHINE_SHARE = 0.5
# A machine takes its work in turn if it has this many visits and this promptness,
FEWEST_IN_TURN = 30
IN_TURN_PROMPTNESS = 0.5
# and if, up to this quantile, no product overtakes by more than this share of a window or this time.
OVERTAKING_QUANTILE = 0.995
IN_TURN_WINDOW_SHARE = 0.25
IN_TURN_WITHIN_S = HOUR

# Causes.
# A stop of up to this many times what a known slowdown usually costs is laid to that slowdown.
SLOWDOWN_LEEWAY = 2
# Standard deviations at which a slow batch counts by half as a cause. Tuned on simulated noisy lines.
STANDS_OUT_AT = 3.5
# The log-odds that it counts rise by this much with each standard deviation.
STANDS_OUT_SLOPE = 2
# The least standard deviation that is assumed for the logarithm of batch times.
LEAST_VARIATION = 0.01
