"""A model of exact objects: their templates, and any decoders that training adds."""
