"""Thresholds for pools, batches and estimated times. Each is by judgement."""

from simulator.units import HOUR

# Pools. Likeness is the Bhattacharyya coefficient of two distributions: 1 if equal, 0 if they share nothing.
# Likeness in operations that makes a pool. A machine that does only a half of another's work reaches it.
SAME_OPERATIONS = 0.7
# Likeness in the machines before and after that makes a pool, where the log names no operations.
SAME_NEIGHBOURS = 0.85
# Visits that it takes to judge a machine by its routes.
FEWEST_VISITS_TO_POOL = 20
# The most alike groups that a machine is tried in.
POOLS_TRIED = 3
# In a pool, a machine is free at most this often, against usual, while another has a queue.
IDLE_WHILE_QUEUED = 0.5
# Where there is nearly always a queue, it is free at most this share of those times.
IDLE_WHILE_ALWAYS_QUEUED = 0.1
# Where queues cannot tell, typical times within a pool differ by at most this factor.
SAME_TIMES = 1.25
# Below this likeness in some attribute, two machines are for different products.
DEDICATED_BELOW = 0.6
# A handover may take this share of a job, and the next job still counts as having waited.
HANDOVER_SHARE = 0.1
# An operation that has this share of a pool's visits gives the pool its name.
NAMING_SHARE = 0.8

# Batches.
# After this pause, a batch's name may stand for another batch,
BATCH_PAUSE_S = 4 * HOUR
# if this share of all products come that long after the first of their name.
REUSED_NAMES_SHARE = 0.25
# An attribute that varies within a larger share of batches flips, as a door's hinge side does.
FLIPPING_SHARE = 0.2
# The products file is in the order of making if at most this share of neighbours in time are more than so
# many places apart in it. Parallel machines swap neighbours.
OUT_OF_ORDER_SHARE = 0.05
NEAR_PLACES = 5

# Servers, in a log without starts.
# Earlier jobs that each job is compared with. A machine can show up to half as many servers.
OVERTAKING_LOOK_BACK = 32
# Jobs that must overtake the greatest number of others, for that number to show the servers.
FEWEST_OVERTAKINGS = 5

# Lead times.
# A product that is seen within this quantile of all waits from an end of the log may have more visits.
CUT_SHORT_QUANTILE = 0.9
