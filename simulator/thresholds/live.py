"""Thresholds for live queues.

Each was chosen by judgement, unless its comment says otherwise.
"""

from simulator.units import DAY, HOUR, MINUTE

# Products that are presumed to wait.
LIKELY_PLACE_CHANCE = 0.5  # from which a product is listed at a machine, and may be taken to be in work there
PATIENCE_WINDOWS = 4  # of its machine's surge windows pass, at least, before a product is given up
OVERTAKING_MARGIN = 2  # times the usual: a product that is overtaken by more has been passed over
DEFAULT_WINDOW_S = HOUR  # of a machine that has no history yet
HOURS_KNOWN_AFTER_S = DAY  # of history; until then a plant is taken to work round the clock

# Corrected surges and their jams.
SAME_TIME_SHARE = 0.25  # of a window: a smaller difference in time is no news
SAME_QUEUE_SHARE = 0.25  # of the threshold: a smaller difference in a queue is no news

# Machines that go on under another name.
FEWEST_RENAMED_VISITS = 8  # of the new name, before it is taken for the old
RENAMED_FEEDERS_SHARE = 0.7  # the least overlap of the machines that feed the two
RENAMED_SILENCE_SHARE = 0.5  # of the time that the old one took for as many visits, it must have been silent

# How promptly rows come.
LONGEST_LAG_S = 1.5 * DAY  # outlasts a nightly upload; rows that come later are history
MISDATED_AHEAD_S = HOUR  # a row further ahead of every clock is misdated, unless most machines agree
REMEMBERED_DELIVERIES = 12
SAME_DELIVERY_S = 5 * MINUTE
CLOCK_SLACK_S = MINUTE  # by which the event clock may pass the wall clock
CLOCK_VOTERS_S = DAY  # the machines heard of within this decide whether the wall clock is wrong
