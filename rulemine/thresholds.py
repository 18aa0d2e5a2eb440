"""Every number that shapes a result of rulemine, with what it decides.

Each was chosen by judgement, unless its comment says otherwise. Evidence and costs are in nats: minus
the natural logarithm of a chance. Numbers that only set a pace stay beside their code.
"""

# Itemsets and rules

# The default limit on the itemsets, and on the rules, of one search. They take some hundreds of megabytes.
LIMIT = 5_000_000
# Few nodes are maximal, so a limit on results alone would not bound the time. A search also stops after so
# many visits for each result allowed, but not before the second number.
VISITS_PER_RESULT = 100
LEAST_VISITS = 10_000_000

# The default share of the rows that an itemset needs, and the default confidence that a rule needs.
MIN_SUPPORT = 0.1
MIN_CONFIDENCE = 0.8
# The default number of ranges into which a column of numbers is cut.
BINS = 5
# The defaults for contrast itemsets: the support among the cases, and how much more common they must be
# there. From Bartík and Pospíšil (2015).
CONTRAST_SUPPORT = 0.2
MIN_PCS = 0.1
# The default limit on the candidates for contrast itemsets or a classifier. Past it, only shorter ones count.
CANDIDATE_LIMIT = 100_000
# From this `overlap` in their rows, two descriptions are of one kind of row: they agree on as many rows as
# they dispute. Descriptions sharpen as a table grows: on simulated door lines mined every other day, 0.7
# took one finding in fourteen for a new one.
SAME_KIND_OVERLAP = 0.5

# The classifier

# The default support and confidence of a candidate rule. From Liu, Hsu and Ma (1998).
CLASS_RULE_SUPPORT = 0.01
CLASS_RULE_CONFIDENCE = 0.5
# The most ranges into which the classes may cut a column of numbers.
CLASSIFIER_BINS = 10
# Rules are ranked by their confidence less this many standard errors: one-sided 95%, a statistical
# convention. That ranking was chosen on tables that include those of benchmarks/classifier.py.
CONFIDENCE_Z = 1.645

# Subgroups: what is reported

# The default chance of any false subgroup in one search. A statistical convention.
ALPHA = 0.01
# A subgroup's rows must run at least this many times as high as the others.
LEAST_RATIO = 1.25
# The share of the values at each end that is pulled in before that ratio is taken.
WINSORISED_SHARE = 0.1
# With many rows or steady values, ranks find one tilt of a percent or two after another, which would use up
# every round. After one rise under the first ratio, all values up to the second times the median rank alike;
# after another, only cuts are used. Chosen on two years of a door line and on the SMT2020 fab.
NEGLIGIBLE_RATIO = 1.05
TIED_RATIO = 1.2
# The search ends after this many descriptions, reported or not.
MOST_ROUNDS = 24
# A description replaces an earlier one on the same columns if it holds more than this share of its rows.
WIDENED_SHARE = 0.9

# Subgroups: the evidence

# A row is a hit from one of these ratios up. Each is about the square root of 2 times the one before.
CUTS = (1.4, 2.0, 2.8, 4.0, 5.6, 8.0)
# A condition needs this many hits to be tried.
FEWEST_HITS = 3
# The prior weight of a column that the caller calls unlikely, against 1 for another.
UNLIKELY_WEIGHT = 0.25
# The rows of a group are taken to be correlated at least this much.
LEAST_GROUP_CORRELATION = 0.25
# From this autocorrelation up, neighbouring rows count as a streak.
STREAK_CORRELATION = 0.1
# Several rows taken as one are a hit if at least this share of them are.
HIT_SHARE = 0.5
# The shuffles to which the law of the best score by chance is fitted.
SHUFFLES = 30
# That law's scale is at least that of the best of many independent tests, which is 1 in theory.
LEAST_GUMBEL_SCALE = 1.0

# Subgroups: the rough descriptions to start from

# How many are refined in each round.
SEEDS = 3
# The most conditions in one.
SEED_LENGTH = 3
# Their ranges end at these quantiles of a column, which lie closer in the tails.
SEED_QUANTILES = (0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99)
# They combine this many items, with at most so many of one column, picked from a shortlist of the best.
SEED_ITEMS = 24
SEED_ITEMS_A_COLUMN = 4
SEED_SHORTLIST = 480
# An item bears this share of its cost on that shortlist, as it need not stand alone.
SEED_COST_SHARE = 0.5

# Subgroups: making a description exact

# The most conditions in a description, those on context aside.
MOST_TERMS = 4
# The evidence, beyond its cost, that earns a condition its place.
LEAST_GAIN = 2.5
# A description whose score is within this of the best is named as an alternative: odds of about 1 in 20.
ALTERNATIVE_MARGIN = 3.0
# A description is extended and fitted again at most this often.
MOST_REFITS = 10
# A further condition is sought on this many columns, picked from a shortlist of the best items.
COLUMNS_TRIED = 3
COLUMN_SHORTLIST = 200
# A value needs this score to join a set of values, so that one high row alone adds none.
LEAST_VALUE_SCORE = 2
# The rows that a condition leaves out must score under this share of those it keeps, a row. With many
# rows a slight tilt is significant too.
MOST_LEFT_OUT_RATE = 0.5
# The best closed range is sought at each of these levels: shares of the way from the mean score to 1.
RANGE_LEVELS = (0, 0.02, 0.05, 0.12, 0.3, 0.6, 0.9)
# That way counts as at least this long.
LEAST_RANGE_HEADROOM = 0.1
