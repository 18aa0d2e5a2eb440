"""Judging the batches of a plan by what was learnt."""
