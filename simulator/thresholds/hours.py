"""Thresholds for learning working hours. Unless a comment says otherwise, each is by judgement."""

from simulator.units import DAY, HOUR, MINUTE, WEEK

# Hours are learnt to this precision. It must divide an hour.
SLOT_S = 5 * MINUTE

# Closed stretches that recur. The first six were set by looking at a real machine shop, and at a simulated
# wafer fab that never closes.
# Days or weeks in which a closed stretch must have been seen.
FEWEST_REPEATS = 3
# Nats that a stretch must earn. A job's start and end go together, so they are worth half.
CLOSED_EVIDENCE = 20.0
# The usual rate of starts and ends outside hours, as a share of that within.
WORK_WHEN_CLOSED = 0.03
# Below this share of the usual rate, a stretch is closed even where jobs lie across it: they rest.
SILENT_SHARE = 0.05
# Starts and ends that it must lack for that, as a machine may well run a long job unattended.
MISSED_EVENTS = 40
# Up to this share of the usual rate, a stretch is closed if it is also this empty of jobs.
QUIET_SHARE = 0.25
# Jobs rest only in a stretch this many times as long as a job at this quantile of the times.
REST_IN_SHORT_JOBS = 1.5
SHORT_JOB_QUANTILE = 0.25
# No slot is expected to hold a start or an end on more than this share of days.
HIGHEST_EVENT_RATE = 0.9
# Slots in the shortest closed stretch.
SHORTEST_CLOSED_SLOTS = 3
# Hours change, so a long history is learnt in parts of at least this many weeks and rows.
SEASON_WEEKS = 9
SEASON_ROWS = 500
# Days or weeks that it takes to give one machine of a pool shorter hours than the rest.
OWN_HOURS_REPEATS = 8
# Rows that a pool needs to show all its closed hours by itself. With fewer it also closes with the plant.
ROWS_FOR_OWN_HOURS = 200
# A machine records dates and no times if this share of its rows, and at least so many, begin at 00:00.
DATES_ONLY_SHARE = 0.9
FEWEST_DATES = 10

# Silences of the whole plant.
# The shortest that is a break, in a log too short to show what recurs.
SHORTEST_BREAK_S = 20 * MINUTE
# The shortest that is a closure in a longer log. A shorter one that does not recur is a stoppage.
SHORTEST_CLOSURE_S = 4 * HOUR
# It must also last this many usual gaps between rows, both of the log and of so many gaps on each side,
SILENCE_IN_GAPS = 20
NEIGHBOURING_GAPS = 20
# and this many jobs at this quantile of the times.
SILENCE_IN_LONG_JOBS = 3
LONG_JOB_QUANTILE = 0.9

# Machines out of service.
# A machine first seen after this much working time was not in service before.
COMMISSIONED_AFTER_S = DAY
# A machine is retired this long after its last row.
RETIRED_AFTER_S = WEEK

# Overtime.
# A job lies across a closed period if it covers this share, as it may be booked a little after closing time.
ACROSS_SHARE = 0.85
# It rested there if it is longer than this quantile of the other jobs.
RESTING_JOB_QUANTILE = 0.99
# Where jobs lie across less than this share of the closed periods, it must be this many times longer still.
SELDOM_ACROSS = 0.15
SELDOM_FACTOR = 2

# The working week that is shown, and used in forecasts.
# It is learnt from this much of the latest history.
RECENT_WEEKS_S = 8 * WEEK
# Work is regular if this share of it recurs in most weeks.
REGULAR_SHARE = 0.6
# If it is not, the week is the busiest hours that hold this share of the work.
BUSIEST_HOURS_SHARE = 0.9
# A shorter stop is a break, and not the end of the day's last shift.
SHORTEST_NIGHT_MINUTES = 180
