"""Association rules: finding them, reviewing them, and filling blanks from them."""
