"""Lengths of time, in seconds."""

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86400, 7 * 86400

SPREADSHEET_DAY_OF_1970 = 25_569  # spreadsheets count days from the end of 1899
