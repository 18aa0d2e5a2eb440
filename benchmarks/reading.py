"""Time and memory that it takes to read a log, without start-up.

python benchmarks/reading.py LOG [PRODUCTS]
"""

import resource
import sys
import time

from simulator.reading import read_log


def main() -> None:
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    wall, processor = time.perf_counter(), time.process_time()
    reading = read_log(sys.argv[1], sys.argv[2] if len(sys.argv) == 3 else None)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(
        f"{reading.rows_read:,} rows and {len(reading.log.products):,} products in {wall:.1f} s "
        f"({processor:.1f} s of processor time); peak memory {peak_gb:.2f} GB"
    )


if __name__ == "__main__":
    main()
