"""Thresholds for learning the plant model, checking it, and simulating with it.

Each was chosen by judgement, unless its comment says otherwise.
"""

from simulator.units import DAY, HOUR, WEEK

# Learning a machine's times.
TIMING_VISITS = 400_000  # recent ones, shared among the machines
FEWEST_TIMING_VISITS = 5_000  # of each machine, however many there are
ENOUGH_PAUSES = 10  # to tell set-up, handling and transport apart
LONG_THERE_QUANTILE = (
    0.9  # of the pauses of an idle machine: a product that queued longer is not in transport
)
BREAKDOWN_SHARE = 0.05  # where more of the visits meet a long pause, that is how the machine works
LOADS_FROM = 1.5  # visits that start and end together on average: from this on, it works in loads
FULL_LOAD_QUANTILE = 0.9  # of its loads, which is taken for the most that fits
ODD_BATCH_FACTOR = 2  # times the usual time, at least, for a batch to be slow for no known reason
FEWEST_STAYS = 20  # to tell how long products at a machine usually have left

# Learning the pace and the mix of releases.
PACE_RELEASES = 60_000  # recent ones
RUSH_S = HOUR / 2  # releases are judged in stretches of about this length
FEWEST_A_RUSH = 30  # releases in such a stretch
FEWEST_STRETCHES = 5  # to tell rushes and lulls from the usual pace
RUSH_DEVIATIONS = 6  # median absolute deviations, or four standard ones, by which a rush or a lull differs
LEAST_RUSH_SHARE = 0.03  # and the least share by which it does
MIX_BATCHES = 300  # recent ones, which stand for the work that usually arrives
LEAD_TIME_QUANTILE = 0.9  # usual work arrives for as long as this share of products took
SPARE_BATCHES = 3  # times as many are made up as a replication releases, so that their mix varies
MOST_SPARE_BATCHES = 10  # times as many, while the mix has others to give

# Learning a dispatching rule.
FIRST_COME_SHARE = 0.9  # of its picks are the oldest job: the machine works first come, first served
FEWEST_PICKS = 20  # among two or more jobs, to learn any other rule
RECENT_PICKS = 800
JOBS_AHEAD = 300  # of the jobs that started after a pick, so many may have waited at it
MOST_RULE_VALUES = 30  # of an attribute that a rule may go by
RULE_ATTRIBUTES_TRIED = 2
RULE_EVIDENCE_NATS = 8.0  # by which a rule must explain the picks better than a simpler one
# A job has been put aside once it is passed over more often than this share of recent jobs, and this number.
PUT_ASIDE_QUANTILE = 0.98
PUT_ASIDE_FROM = 10
PUT_ASIDE_SAMPLE = 2_000

# The days on which the plant model is checked.
LEAST_LEARNT_SHARE = 0.6  # of the log
HELD_OUT_S = 28 * DAY
HELD_OUT_PRODUCTS = 100  # a slow plant gets more days, until they hold so many
MOST_HELD_OUT_VISITS = 60_000  # and a busy one fewer
FEWEST_RELEASES = 10  # in the log, to check anything
REPLAYS = 3
HUGE_BACKLOG = 60_000  # products under way: luck then hardly moves a queue, and one replay will do
WORKING_DAY_SHARE = 0.25  # of the longest day's hours, for a day to count
LEAST_PEAK_QUEUE = 5  # products: in a plant that hardly queues, being off by one is no large error

# Checking finish times.
CHECKED_MOMENTS = 8
FEWEST_FINISHED = 20  # products that were done after one of those
CHECK_VISITS = 100_000  # simulated in all, within these bounds on the replications of each moment
FEWEST_CHECK_REPLICATIONS = 6
MOST_CHECK_REPLICATIONS = 15
MOST_OPEN_VISITS = 10_000  # on the routes of the open products; of more, a sample is judged by past stays
# Factors on a method's error when they are compared. A few calm days flatter the simulation alone, whose
# ranges are narrowest.
STAYS_HANDICAP = 1.15
SIMULATION_HANDICAP = 1.5
BIASES = tuple(2 ** (step / 6) for step in range(-6, 7))  # the factors tried on the median time left
SPREADS = tuple(2 ** (step / 6) for step in range(-4, 9))  # and on the range around it
HALF_TRUSTED_PRODUCTS = 100  # a correction that rests on so many is applied by half
BIAS_TRUST = 0.5  # the bias is applied by this much of that

# Simulating.
MOST_PRODUCTS = 200_000  # in a plan
LONGEST_RUN_S = 104 * WEEK  # a plan that takes longer is refused, and hours are ignored from then on
LONGEST_PAST_S = 8 * WEEK  # a job that began longer before the run is taken to have begun then
OVERDUE_WORK_SHARE = 0.25  # of its work is left of a job that should have been over by now
BROKEN_DOWN_JOBS = 3  # a machine that has been silent for so many jobs' time is taken to have broken down
QUEUE_IN_SIGHT = 200  # of a longer queue, a dispatching rule looks at only the oldest so many
LEAST_OPEN_CHANCE = 0.02  # a product with less chance of being in the plant is taken to be done
SURELY_OPEN_CHANCE = 0.98  # and with more, to be open for sure
OPEN_CHANCE_SLACK = 0.01  # added when a replication draws whether it is, as chances fall a little short of 1
NIGHT_S = 3 * HOUR  # a shorter stop is a break, and no time at which to start a plan

# Forecasts.
RANGE_QUANTILES = (0.1, 0.5, 0.9)  # the p10, p50 and p90 of every range
FORECAST_VISITS = 300_000  # simulated in all, within these bounds on the replications
FEWEST_REPLICATIONS = 5
MOST_REPLICATIONS = 100
PAST_WINDOWS = 20  # of a queue's history, that show whether a surge is under way when a run begins
FEWEST_ROUGH_REPLICATIONS = 2  # where the simulation fits badly and gives no finish times
FEWEST_STAY_DRAWS = 20  # of each finish by past stays alone, in a forecast and in its check
LIKELY_OPEN_CHANCE = 0.5  # from which a product counts as open; a log does not say which are done
BEHIND_SURGE_SHARE = 0.2  # of the time that the worst batch loses, for another to be named too
MOST_BEHIND_SURGE = 5  # batches that are named
LEAST_JAM_CHANCE = 0.1  # a batch that is behind a surge in fewer of the replications is not listed
# This share of the draws of a finish come from past stays, which hold the waits that no model explains. Tuned
# on simulated job shops and a real one: it gave the least error, and ranges that held eight in ten.
STAYS_SHARE = 0.25
# Where the simulation fits badly, a product's median is moved this far toward what those at its machine have
# usually had left. Tuned: the best of a few tries on two real logs.
PULL_TO_USUAL = 0.7

# Advice.
MACHINES_TRIED = 3
FINDINGS_TRIED = 4
MOST_REMEDIES = 5
SHIFT_S = 8 * HOUR  # of the shift that a remedy adds
SETUP_WORTH_HALVING = 0.02  # of a machine's work
ADVICE_WEEKS = 3  # of usual work are simulated, if that makes no more than the next
ADVICE_VISITS = 2_000
MOST_ADVICE_VISITS = 40_000  # in a replication, with the work under way; a larger plant gets no advice
SCREENING_REPLICATIONS = 4
JUDGING_REPLICATIONS = 12
GAIN_STANDARD_ERRORS = 1.8  # Student's t for a 90% interval around a mean of twelve
LEAST_LEAD_TIME_GAIN = 0.01  # the share that a remedy must save

# Judging a new order.
RESEQUENCE_VISITS = 200_000  # simulated for each order
LEAST_ORDER_GAIN = 0.1  # the share by which lateness, surges or waiting must change
ORDER_GAIN_STANDARD_ERRORS = 3
MOST_ADDED_LATE_CHANCE = 0.1  # by which a batch's chance of being late may rise
RANDOM_ORDERS = 4  # that are tried to tell whether the order matters at all
RANDOM_ORDER_REPLICATIONS = 12

# What the search for an order minimises, in seconds of waiting.
SEARCH_MACHINES = 12  # the most loaded ones
SAFE_BACKLOG_SHARE = 0.45  # of the backlog that makes a surge: room for chance and for bursts from upstream
SURGE_WEIGHT = 30.0  # of the backlog beyond that
LATE_WEIGHT = 100.0  # of a second's lateness of a batch that is mostly late as planned
PROMISE_WEIGHT = 100_000.0  # and of one that is not
DUE_MARGIN = 2  # times its own work: a product should be released so long before it is due
BREAK_COST_SHARE = 0.0015  # of the given order's waiting, so that a move must be worth a planner's while
DAY_BATCHES = 150  # in a plan with more, and of several days, only a day's waiting counts for that
PACE_DRAWS = 20  # whose mean gives the times of release

# How hard it searches. Work is counted and not timed, so that results repeat.
SEARCH_STEPS = 800_000_000  # one is a stretch of the plan at a machine
SEARCH_STEPS_A_CALL = 15_000  # stand for the Python around each rating
LONG_PLAN_PRODUCTS = 8_000  # a longer plan gets more steps in proportion
MOST_STEPS_FACTOR = 4
SEARCH_EFFORTS = (1.0, 0.3, 0.3)  # shares of those steps: once, and again while its order makes a batch late
SEARCH_PASSES = 8  # over all batches
LEAST_PASS_GAIN = 0.003  # the share of the cost that a pass must save, for another to follow
PARTS_TRIED = (1, 2, 3, 4, 6, 8, 12, 16, 24)  # into which a batch is split
SPLITS_IN_VAIN = 3  # after so many in a row that bring nothing, more parts are not tried
PLACES_TRIED = 200  # for each part
FEWEST_STRETCHES_A_PLAN = 60  # long batches are cut so finely that others can go between
