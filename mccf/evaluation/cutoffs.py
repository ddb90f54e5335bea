from mccf.evaluation.variants import AtK, Ks, at_each_k, at_k, config_for  # noqa: F401
