"""A first log, brought in through the browser: shown as it is understood, corrected, loaded and mined."""
