"""Thresholds for learning routes and for placing products between machines.

Each was chosen by judgement, unless its comment says otherwise.
"""

from simulator.units import DAY

# The sample that routes are learnt from.
RECENT_BATCHES = 4_000
MOST_PRODUCTS = 12_000
MOST_MOVES_A_STEP = 6_000

# What a route can tell apart.
FEWEST_VISITS_A_STEP = 3  # for an operation to be a step of its own
MOST_PASSES = 3  # visits to one machine that a route counts
LANDMARK_MACHINES = 16  # a way may depend on the visits so far to so many of the busiest machines

# The decision tree of each step.
SPLIT_MARGIN_NATS = 3.0  # that a split must save beyond the cost of describing it
OUTCOMES_TRIED = 3  # the commonest next steps, each of which is tried against the rest
DEEPEST_TREE = 40

# How often two products part ways within a batch, over how often between batches.
BATCH_STAYS_TOGETHER = 0.02  # up to this, a simulated batch takes each fork as one
PRODUCTS_INDEPENDENT = 0.7  # from this on each product has a vote; below it, each batch

# A first visit shows where routes begin only if the log began longer before it than gaps to its machine last.
# That is a multiple of the rare gap, or the long gap where the multiple is over half of the log.
RARE_GAP_QUANTILE = 0.99
LONG_GAP_QUANTILE = 0.9
GAP_MARGIN = 2  # that multiple; also times the longest gap, after which an unseen product has surely left

FEWEST_MISSED = 20  # products that a silent machine would have got, before it is taken to be out of use
REROUTED_SHARE = 0.5  # of those must have shown elsewhere, unless they have waited out its patience

# The distribution of gaps between a product's rows.
GAP_QUANTILES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.96, 0.99, 1)  # are stored in models, so they cannot change
LEAST_GAP_COVERAGE = 0.25  # a long gap that a short log rarely shows counts at most one over this
GAP_TAIL_CHANCE = 0.04  # of outlasting the longest gap so far; at twice that length it is half
LONGEST_DRAWN_GAP = 3  # times its age, for a gap that is already in that tail
PATIENCE_GAPS = 4  # times the longest gap to a machine: a product that has not shown by then is given up
LEAST_PATIENCE_S = DAY

# Partial reports.
FEWEST_PARTIAL_REPORTS = 5  # in the log, and in one minute of the day for that to be a break
BREAK_SHARE = 0.02  # of all partial reports end in one minute of the day: that is the end of a shift
PARTIAL_REPORT_SAMPLE = 20_000  # visits
SHARE_DONE_STEP = 0.25  # the share of a job's usual time that has been reported is rounded to this
MOST_SHARE_DONE = 3

# Walks along the routes.
MOST_STEPS = 2_000  # ends a route that goes round for ever
WALKS_A_KIND = 400  # to tell the chance of coming to a machine, with a standard error of at most 0.025

# Work in progress.
ABANDONED_SHARE = 0.005  # of products are taken to stop short of their route, though none was seen to
LEAST_PLACE_CHANCE = 0.003  # a place at which a product never has this chance is left out
