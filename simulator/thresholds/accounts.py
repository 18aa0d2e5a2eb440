"""Thresholds for what became of each visit's time. Unless a comment says otherwise, each is by judgement."""

from simulator.units import MINUTE

# Blocking.
# Times that a queue must reach a ceiling, and a machine move on just as room is made, to be believed.
FEWEST_BLOCKINGS = 20
# Share of the arrivals that meet a ceiling which may seem to pass it, as logs have errors.
PAST_THE_CEILING = 0.1
# A blocked machine moves on within this time of room being made, or within this share of a job if longer.
UNBLOCKED_WITHIN_S = 2.0
UNBLOCKED_WITHIN_SHARE = 0.1
# The quantile of a machine's times that stands for a normal job, even if most jobs are slow or held up.
NORMAL_QUANTILE = 0.3

# Servers.
# A machine has as many servers as it takes to hold this share of its work.
USUAL_AT_ONCE = 0.75
# In that count, no job weighs more than one at this quantile of the times.
HEAVIEST_JOB_QUANTILE = 0.9
# The waits from this quantile up show whether all servers are at work when there is a queue.
LONG_WAIT_QUANTILE = 0.9
# A machine with several servers is first come, first served if this share of its starts fit that order.
FIRST_COME_SHARE = 0.95
# From this promptness on, a machine counts as always prompt, and the rest is put down to mishaps.
ALWAYS_PROMPT = 0.85

# Runs.
# A first piece that takes this many times as long as the rest of its batch holds a set-up.
LONG_FIRST_PIECE = 3
# A column that varies within batches bears on their times if it explains this share of the variance,
# and this many standard deviations more than chance would.
TELLING_SHARE = 0.05
TELLING_DEVIATIONS = 4

# Usual times.
# Visits that an operation needs to have a usual time of its own.
FEWEST_VISITS_AN_OPERATION = 5
# Nats by which a quantity or a planned time must improve the fit, to be used.
CLEARLY_BETTER_FIT = 6.0
# The fixed times that the fit tries, as shares of the pieces of a typical order.
FIXED_TIME_SHARES = (0, 1 / 16, 1 / 8, 1 / 4, 1 / 2, 1, 2, 4, 8)

# Stoppages.
# Nothing shorter is a stoppage.
SHORTEST_STOP_S = MINUTE
# An outlier lies this many times as far beyond the median as this quantile does.
OUTLIER_REACH = 10
BULK_QUANTILE = 0.9
# A pause of up to this many usual set-ups always passes for a set-up.
PAUSE_IN_SETUPS = 3
# A piece that takes this many times as long as the others of its batch may hide a stoppage.
LONGEST_PIECE = 3
# So may a job with no batch to compare it with, at this many times its usual time.
LONGEST_JOB = 10
# Visits that a run needs, to tell a slow batch from a slow piece.
SMALLEST_RUN = 3

# Transfers. The first six were set on simulated job shops and checked by eye on a real one.
# The quantile of the waits between two steps that even the luckiest products take.
SHORT_WAIT_QUANTILE = 0.05
# A wait at a free machine of more than this many times that quantile is no regular transfer.
WIDEST_TRANSFER = 4
# A shorter transfer is part of the handling.
SHORTEST_TRANSFER_S = MINUTE
# Visits between two steps that it takes to learn a transfer.
FEWEST_TRANSFERS = 5
# Nats, beyond the choice of a value, that give a kind of product its own transfer.
TRANSFER_EVIDENCE = 10.0
# Times that a newer product must find the machine free, to show that an older one was not there.
PASSED_OVER = 2
# A transfer must be borne out by this many waits at a free machine, and by this share of all its waits.
FEWEST_FREE_WAITS = 3
FREE_WAITS_SHARE = 0.01
# It takes this many times as many where the only sign is that the machine was free for other products.
INDIRECT_SIGNS = 3
# The longest transfer lies this share of their range, from the 10% to the 90% quantile, beyond the latter.
TRANSFER_MARGIN = 0.25
# A product that waits at most this share of a job was taken at once.
AT_ONCE_SHARE = 0.1
# Another product was not away if it waited less than this share of the transfer in question.
NOT_AWAY_SHARE = 0.25
# Attributes by which the transfers between two steps may be told apart, and where a number is cut for that.
MOST_TRANSFER_SPLITS = 3
TRANSFER_CUT_QUANTILES = (0.1, 0.25, 0.5, 0.75, 0.9)
