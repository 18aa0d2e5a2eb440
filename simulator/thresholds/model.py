"""Thresholds for what a model keeps and what it says of itself.

Each was chosen by judgement, unless its comment says otherwise.
"""

MOST_RETIRED_FINDINGS = 500  # that are remembered, beside all that have a verdict

# The values with which a model stores a distribution.
SPREAD_STEPS = 32
AWAY_STEPS = 16
MISHAP_STEPS = 8
DOMAIN_STEPS = 20  # of a numeric attribute

# An attribute is often new, as an order number is, once more of its values were seen in one batch alone than
# both this share of the batches and this number. A new value of it is no news.
OFTEN_NEW_SHARE = 0.02
OFTEN_NEW_FROM = 20

FEEDER_SHARE = 0.25  # of a machine's inflow must come from another, for that to be its feeder
ENOUGH_WINDOWS = 8  # of history: a surge threshold learnt from less would take ordinary swings for surges
PROMPT_FROM = 0.5  # a machine is prompt if it is at least so likely to be at work while products wait

# The largest error on held-out days, of peak queues or of lead times, that earns each word.
GOOD_FIT_ERROR = 0.25
FAIR_FIT_ERROR = 0.5
