"""CAD files to HDF5 shards of labelled views, and the reader of those shards."""
