"""Thresholds for slowdowns and findings. Unless a comment says otherwise, each is by judgement."""

# The search.
# The chance of any false finding or slowdown in the whole plant, in one mining run. A statistical convention.
FALSE_FINDING_CHANCE = 0.01
# How a machine's part of that chance is shared among the kinds of loss.
LOSS_SHARES = {"work": 0.6, "setup": 0.25, "rework": 0.15}
# Runs that a machine needs to be searched.
FEWEST_RUNS_TO_MINE = 10
# A run whose products all came back is searched as if it had taken this many times its usual time.
REWORK_RATIO = 10
# Runs that it takes to measure a slowdown apart from the others.
FEWEST_RUNS_TO_MEASURE = 3
# With fewer products a batch than this, findings speak of orders.
PRODUCTS_AN_ORDER = 1.5

# From a slowdown to a finding.
# The least rise in support from the baseline to the contrast dataset. From Bartík and Pospíšil 2015.
MIN_PCS = 0.1
# A slowdown is behind a surge if it took this share of the time that the surge lost to products.
BEHIND_SURGE_SHARE = 1 / 3
# Batches that may take turns on a machine, when the rest of the one being set up is looked for.
INTERLEAVED_BATCHES = 4

# A slowdown that began or ended.
# Nats that each edge of its period must have by itself. The search has paid for the choice of the date.
CHANGE_EVIDENCE = 5.0
# This share of the change must remain when only runs that are alike are compared.
LIKE_FOR_LIKE_SHARE = 0.5
# An attribute with fewer runs a value has too many values to compare within.
RUNS_A_VALUE = 8
# This share of the contrast between the two sides must lie within values, or they cannot be compared.
COMPARABLE_SHARE = 0.25

# A slowdown that came back.
# The share of its batches that are slow if it is back, and the least share that are slow by luck.
SLOW_IF_BACK = 0.9
LEAST_SLOW_BY_LUCK = 0.02
# The odds on a return against luck that revive it. That takes three slow batches in a row at the least.
RELAPSE_ODDS = 10_000

# Rework.
# If this share of a kind of product make a further pass, the pass is part of their route.
PLANNED_PASS_SHARE = 0.75
# Nor is a kind that the search finds reported as rework if this share of it come back.
PART_OF_THE_ROUTE = 0.8
# If more than this share of the other products come back, that is how the machine works.
COMMON_RETURNS = 0.15
# Returns that a machine needs to be searched for rework.
FEWEST_RETURNS = 5
# If more than this share of its products come by again in the loops of others, its own cannot be told.
MOST_PASSING_SHARE = 0.15

# Flags.
# The risk from which a batch is flagged. It is low, as a missed jam costs far more than a second look. Tuned
# on a simulated door line, to keep half of the flags right and catch nineteen in twenty jams; no real plant
# had a part in that.
FLAG_FROM = 0.175
# A blank cell meets a condition with at least this chance.
LEAST_BLANK_CHANCE = 0.01

# The classic method. These four are from Bartík and Pospíšil 2015.
# The last products before a surge that go into the contrast dataset.
CLASSIC_PRODUCTS_A_SURGE = 50
# The least support of an itemset there.
CLASSIC_MIN_SUPPORT = 0.2
# Bins of equal width for each number.
CLASSIC_BINS = 5
# Matching products that flag a batch: the paper's c.
CLASSIC_MATCHES_TO_FLAG = 4
# Past this many itemsets at a machine, only the shorter ones are tried. The paper has no such limit.
CLASSIC_MOST_ITEMSETS = 20_000

# The last batches made, from which rules for blanks and time classes are learnt.
RECENT_BATCHES = 5_000
