from dataclasses import replace

import numpy as np
import pandas as pd

from simulator.flow.batches import group_batches
from simulator.history import History
from simulator.plant.doors import door_products


def test_without_a_batch_column_alike_neighbours_are_a_batch_whatever_their_swing():
    products = door_products(3000)
    true, inferred = group_batches(products), group_batches(replace(products, batch=None))
    assert inferred.flipping == true.flipping == ("swing",)
    assert inferred.of_product.tolist() == true.of_product.tolist()


def test_blank_cells_do_not_cut_a_batch():
    products = door_products(3000)
    blanked = products.attributes.mask(np.random.default_rng(0).random(products.attributes.shape) < 0.1)
    inferred = group_batches(replace(products, batch=None, attributes=blanked))
    assert len(inferred) < 1.05 * len(group_batches(products))


def test_a_shuffled_products_file_is_batched_in_order_of_time(doors):
    order = np.random.default_rng(0).permutation(len(doors.products))
    products = replace(doors.products.take(order), batch=None)
    shuffled = replace(doors, products=products, product=np.argsort(order)[doors.product])
    assert len(History(shuffled).batches) / len(History(doors).batches) < 1.01


def test_a_run_takes_the_lower_median_of_its_pieces(doors_analysis):
    machine = doors_analysis.history.machines["milling"]
    medians = pd.Series(machine.work_s).groupby(machine.runs.of_visit).quantile(0.5, interpolation="lower")
    assert machine.runs.work_s.tolist() == medians.tolist()
