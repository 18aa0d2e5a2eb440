"""Every number that shapes a result, with what it decides and how it was chosen. A module for each step.

Numbers that only set a pace, such as the size of a chunk, stay beside their code. A compiled kernel takes a
threshold as an argument, because numba's cache would keep the old value of one that it imported.
"""
