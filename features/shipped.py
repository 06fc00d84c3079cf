"""When the shipped vehicle encoder is the backbone."""

from contextlib import closing

import numpy as np

from features.categories import Categories
from features.encoding import encode_views
from features.recipe import Recipe
from predict.model import SHIPPED_MODEL, Model
from render.shard import Shard
from viewpoint.errors import SvpError
from viewpoint.running.parallel import core_count, map_in_order

DIMENSIONS = 32
# A CAD model is a vehicle if the median logit of presence, over so many of its renders, is above this.
# Vehicles score about 6, and aeroplanes, which it would get wrong, up to 4.
VIEWS_A_MODEL, LEAST_PRESENCE = 4, 4.5
LEAST_VEHICLE_SHARE = 0.75


def is_chosen(recipe: Recipe, categories: Categories) -> bool:
    """By name, or by `auto` where most CAD models of every category are vehicles."""
    name, is_for_torch = recipe.backbone.lower(), bool(recipe.layer or recipe.weights or recipe.size)
    if name == "shipped" and is_for_torch:
        raise SvpError("the shipped backbone has its own weights, layer and size; leave those options out")
    if name != "auto" or is_for_torch:
        return name == "shipped"
    with closing(Model(SHIPPED_MODEL)) as model:
        encoder, crop = model.encoder(), model.description.crop

    def is_vehicle(shard: Shard) -> bool:
        rows = np.random.default_rng(0).permutation(shard.header.view_count)[:VIEWS_A_MODEL].tolist()
        presences = [features["presence"] for features in encode_views(encoder, crop, shard, rows)]
        return bool(np.median(presences) > LEAST_PRESENCE)

    for shards in categories.values():
        firsts = [shard for shard in shards if shard.header.first_view == 0]
        if np.mean(list(map_in_order(is_vehicle, firsts, core_count()))) < LEAST_VEHICLE_SHARE:
            return False
    return True
