"""Classification based on associations (CBA; Liu, Hsu and Ma 1998)."""
