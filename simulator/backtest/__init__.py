"""How the flags would have done on a log, had each batch been judged by what was known before it."""

from simulator.backtest.trial import Backtest, backtest

__all__ = ["Backtest", "backtest"]
