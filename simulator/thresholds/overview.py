"""Thresholds for the constraint, the notes and `compare`. Unless a comment says otherwise, by judgement."""

from simulator.units import DAY

# The constraint.
# The share of its work time that each machine in turn is imagined to save.
SPEED_UP = 0.2
# A machine that would save this share of what the constraint would is named as its rival.
CLOSE_RIVAL_SHARE = 0.8
# A first machine shows no queue. It may be the real constraint if it is among so many of the busiest,
BUSIEST_MACHINES = 10
# has this share of the constraint's utilisation, and has at least this utilisation.
NEARLY_AS_BUSY = 0.9
LEAST_UTILISATION = 0.5
# So much of a month must be in the log for it to have a constraint of its own.
SHORTEST_MONTH_S = 7 * DAY

# What is worth saying.
# A place and a reason are listed from this share of the plant's waiting.
LEAD_SHARE = 0.02
# If this share of the products are cut short by the ends of the log, lead time is said to be understated.
MOSTLY_CUT_SHORT = 0.5
# Waiting that the log cannot explain gets a note from these shares of a machine's and of the plant's.
NOTED_MACHINE_SHARE = 0.3
NOTED_PLANT_SHARE = 0.03
# Batches that were inferred get a note if there are fewer than this many a product.
NOTED_BATCHES_A_PRODUCT = 0.9
# About the fewest batches in which a cause that affects one in twenty can show.
ENOUGH_BATCHES = 200

# Before and after a date.
# The chance of any false change in the plant's piece and set-up times together, and in its waits. Waits swing
# for weeks at a time, which the test cannot see in full, so theirs is far lower.
FALSE_CHANGE_CHANCE = {"piece": 0.02, "setup": 0.02, "wait": 0.005}
# A change of less than this share is not reported.
SMALLEST_CHANGE = 0.05
# Runs that a machine needs on each side.
FEWEST_RUNS_TO_COMPARE = 10
# Each side is cut into this many stretches, which count once each. A queue remembers for longer.
COMPARED_STRETCHES = {"piece": 12, "setup": 12, "wait": 6}
# Each side's values are winsorised at these quantiles.
COMPARED_QUANTILES = (0.01, 0.99)
# Set-ups are compared if this share of the runs have one.
RUNS_WITH_SETUP_SHARE = 0.1
# An attribute is allowed for if its values differ at this level. A statistical convention.
MIX_P_VALUE = 0.01
# For that, a number is cut into this many bins, and each value's effect is shrunk by so many runs with none.
MIX_BINS = 8
MIX_SHRINKAGE_RUNS = 3
