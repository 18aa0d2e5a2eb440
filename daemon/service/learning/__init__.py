"""The slow work, done in a child process: mining and forecasts. Also people's verdicts on its results."""
