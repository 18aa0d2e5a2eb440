"""Thresholds for flagging the batches of a plan.

Each was chosen by judgement, unless its comment says otherwise.
"""

# Large orders.
LARGE_ORDER = 2.0  # times the work of a typical one, from which an order may be flagged for its size
FIRST_MACHINE_SHARE = (
    0.5  # of its visits begin a route: then too little is known of its queue to flag by size
)

# The risk curve, over the logarithm of a batch's pressure.
PRIOR_INTERCEPT = 0.0  # before any history, a batch expected to build the threshold's queue is an even bet
PRIOR_SLOPE = 3.0
PRIOR_WEIGHT = 0.5  # the precision of a normal prior around both
LEAST_SLOPE = 0.1  # a larger batch is never the safer one
CEILINGS = (0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)  # the highest risks that are tried
CEILING_PRIOR = 5  # its prior is the ceiling to this power
PRESSURE_SHARPNESS = 8  # of the softplus that keeps a pressure above 0
LEAST_GROWTH = -2  # in thresholds: batches that shorten the queue by more are alike

# Rules among attributes, which fill blanks.
RULE_SUPPORT = 0.01
RULE_CONFIDENCE = 0.98  # among the batches whose consequent is known
FEWEST_RULE_BATCHES = 20
# Mining counts a blank against a rule, so it asks for less: the share of known cells less this slack, and
# at least this floor, times the confidence.
BLANK_SLACK = 0.05
LEAST_KNOWN_SHARE = 0.5
WIDE_TABLE = 40  # attributes; past this, only rules with one condition are sought, and else with two
RULE_LUCK = 1e-6  # a rule is no news if so common a value would follow this often by chance
MOST_RULES_TRIED = 2_000
MOST_RULES = 500

# Classes of processing time.
FEWEST_CLASS_BATCHES = 30  # to learn any
MEDIUM_FACTOR = 1.15  # a time within this factor of the median is medium, however little times vary
# Each class is cut to this many times the rarest, but not below this number of batches.
CLASS_IMBALANCE = 3
FEWEST_A_CLASS = 150
CLASS_RULE_SUPPORT = 0.005
FEWEST_A_CLASS_RULE = 8  # batches
CLASS_RULE_LENGTH = 4
MOST_CLASS_RULES = 50_000  # that are mined, before the classifier picks among them

# Reading a plan.
MOST_PIECES = 1_000_000
# A plan of at least so many rows, each its own batch, is refused if the log's batches are as large.
REAL_BATCH_PRODUCTS = 3
