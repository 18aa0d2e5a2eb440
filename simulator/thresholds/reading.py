"""Thresholds for reading logs and plans. Unless a comment says otherwise, each is by judgement.

Limits that guard memory against a hostile file stay beside the format that they guard.
"""

from simulator.units import DAY, HOUR

# Evidence of any kind.
# Something holds for a column or a log if it holds for this share of its cells, rows or ids.
MOSTLY = 0.8
# Of two readings, the one that fits this share is taken.
MAJORITY = 0.5
# Fewer rows, or distinct values, show no pattern: anything may happen in them.
FEWEST_ROWS = 20
# Rows from which it is decided how a log is read, and on which the result is checked.
SAMPLE_ROWS = 20_000
# Distinct values from which a column's kind is told, and from which an attribute or context is.
SAMPLE_VALUES = 300
ATTRIBUTE_SAMPLE_VALUES = 200

# The top of a file.
# Lines, and characters of each, from which the delimiter is told.
DELIMITER_LINES = 20
DELIMITER_LETTERS = 2_000
# Rows in which the header may be, and rows after the first well-filled one that are compared.
HEAD_ROWS = 50
HEADER_ROWS_TRIED = 10
# A row with so many known headers is the header, whatever stands above it.
CONVINCING_HEADERS = 3

# Products and machines. A move overlaps if the next job starts before the last one has ended.
# Share of an id's moves that overlap if it covers several pieces. With the right unit of duration, fewer do.
SHARED_ID_OVERLAPS = 0.25
# At most this share overlap if the id is one piece's own.
OWN_ID_OVERLAPS = 0.02
# A larger share, of a product's moves or of a machine's jobs, means that the log is misread. Orders that are
# worked on at two machines at once stay well below.
MISREAD_OVERLAPS = 0.6
# Moves that it takes to judge that.
FEWEST_MOVES = 3
# With more rows a product, the user is warned that the ids may be kinds of product.
MOST_ROWS_PER_PRODUCT = 200
# A resource that is blank in this share of rows more than the activity is a person, and not the machine.
PERSON_BLANK_SHARE = 0.02
# Ids stand on their first row only if this share of the rows lack one.
GROUPED_BLANK_SHARE = 0.2
# Characters in the longest name of a product, machine, batch or row.
LONGEST_NAME = 200
# Distinct ids among which one is looked for that a spreadsheet has rounded, like 1.2E+15.
ROUNDED_ID_SAMPLE = 5_000

# Proposing columns whose headers are not recognised.
# Columns that are tried for each role.
COLUMNS_TRIED = 12
# A machine may hold several products, so its overlaps count this much of a product's.
MACHINE_OVERLAP_WEIGHT = 0.5
# Scores that agree to so many decimals are a tie.
SCORE_DECIMALS = 1
# Two columns can be a start and an end if the end comes first in less than this share of rows.
REVERSED_SHARE = 0.1

# Dates and times.
# One order of day and month wins if so many times as many dates fit only that order.
DATE_ORDER_LEAD = 10
# A year of two digits is in the 1900s from this one on, as Unix time begins in 1970.
CENTURY_PIVOT = 70
# A time is unreadable from this one on: the year 2100.
LATEST_TIME_S = 4_102_444_800
# A plain number is a time only if it falls between these: about 1995 and 2065.
NUMERIC_TIMES_S = 7.9e8, 3e9
# A spreadsheet's day number that is this close to a whole second is that second.
DAY_NUMBER_TOLERANCE_S = 0.05
# A time like 8.25 is 08:25 if so many different minutes occur, and none is past 59.
FEWEST_MINUTES = 12
# A column of hours equals the end less the start if it is this close, as each is rounded to hundredths.
HOURS_TOLERANCE = 0.015
# Rows without a time of day that it takes to say that a machine records only dates.
FEWEST_DATED_ROWS = 3
# A table tells of work done, and is no plan, if so many times as many ends are past as lie ahead.
PAST_ENDS_LEAD = 9

# Mistyped years.
# Times from which the span of the log is estimated, and the share of them that is trimmed from each end.
SPAN_SAMPLE = 10_000
SPAN_TRIM_SHARE = 0.05
# A time is an outlier if it is further from that span than both this, and so many lengths of the span.
OUTLIER_DISTANCE_S = 300 * DAY
OUTLIER_SPANS = 5

# Repeated and corrected rows.
# A correction moves a row by at most half a shift, so that the first rows of two shifts' exports stay apart.
FURTHEST_CORRECTION_S = 4 * HOUR
# A lone time on the minute is chance. So many rows in a row have been rounded.
FEWEST_ROUNDED_ROWS = 10

# Machine states. A column may hold them if it has at most so many values, and is proposed if none is longer.
MOST_STATE_CODES = 8
LONGEST_STATE_CODE = 12

# Attributes and context.
# Share of a column's cells that may be no number, or of products whose rows may disagree.
ODD_SHARE = 0.02
# Among so many products, one such is always allowed.
FEWEST_FOR_ONE_ODD = 10
# A column also varies within products if it does so in more than this share of those with several rows.
VARYING_SHARE = 0.25
# A column that the user includes is still context if it varies within more than this share of products.
INCLUDED_VARYING_SHARE = 0.1
# The user is told why a column is read as text if less than this share of it is no number.
NEARLY_NUMBERS_SHARE = 0.25
# A column is a time, or an id, if more than this share of its values are times, or differ.
NEARLY_ALL = 0.9
# A column is context only if each value has so many rows on average, or it has few values.
ROWS_PER_CONTEXT_VALUE = 2
# Beside a plain number this large, 1.200 may well be a thousand and two hundred.
NEAR_THOUSANDS = 100

# Ids that are used again. Set by judgement, and tested on simulated lines and shops and on public logs.
# Rows from which the rule is learnt.
REUSE_SAMPLE_ROWS = 100_000
# A machine sets the standard for entries and exits if it has this share of the busiest one's visits.
COMMON_MACHINE_SHARE = 0.01
# An entry is its ids' first machine at least this often, against the machine that is so most often.
ENTRY_RATE = 0.5
# The same for an exit, and their last machine.
EXIT_RATE = 0.1
# This share of an entry's visits must begin a product, and of an end's visits finish one.
CLEAR_SHARE = 0.9
# A plant has entries only if this share of ids begin at them.
ENTERED_SHARE = 0.25
# The lead time is this quantile of how long a use of an id lasts.
LEAD_TIME_QUANTILE = 0.9
# A return follows a long rest after so many lead times, counted in rows.
LONG_REST_LEAD_TIMES = 2
# Returns from which reuse can be the rule: if they follow a long rest, and if they come at once or anywhere.
FEWEST_RETURNS = 3
FEWEST_LAPS = 20
# Where it is the rule, a return is a new product after this share of a rest at this quantile.
SHORT_REST_SHARE = 0.5
SHORT_REST_QUANTILE = 0.1
# Where it is not, a return is a new product after so many lead times, and at least this long.
LONE_RETURN_LEAD_TIMES = 3
LONE_RETURN_S = DAY
# The least where returns are mostly sooner than that, and so are rework.
LONE_RETURN_WITH_REWORK_S = 30 * DAY
# Ids go in laps, as pallets do, if each returns so many times on average,
RETURNS_PER_PALLET = 2
# less than this share of the visits in one lap repeat a step,
REPEATS_IN_A_LAP = 0.2
# and the median id is in use for this share of the log.
PALLET_STAY_SHARE = 0.5
# Without entries, a long absence parts two uses. It lasts at least this long,
SHORTEST_ABSENCE_S = HOUR
# there is one for every so many ids,
IDS_PER_ABSENCE = 5
# gaps of at least half its length are at most this many times as many,
ABSENCE_CLEARNESS = 1.05
# a use has so many moves on average,
FEWEST_MOVES_PER_USE = 2
# and uses begin and end where ids do: their shares of each machine overlap by this much.
ALIKE_MACHINES = 0.7
