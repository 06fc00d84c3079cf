"""The estimate stage: from a crop's features to a posterior over its viewpoint."""
