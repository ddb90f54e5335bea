"""Methods from the literature that a comparison is expected to include. They run only when named.

`multi-task`
    Source: He et al., WWW 2017; Nassar et al., Journal of Big Data 2020. An unseen user gets: A vector that is
    learned by hiding one id in twenty. `--tune` searches: `embedding_size`, `layers`, `penalty`, `weight_decay`,
    `criteria_share`, `learning_rate`.
`tensor`
    Source: The CP (CANDECOMP/PARAFAC) decomposition, with biases. An unseen user gets: The mean and the item's
    biases. `--tune` searches: `n_factors`, `penalty`, `user_penalty`, `item_penalty`, `criteria_share`.
`criteria-knn`
    Source: Adomavicius and Kwon, IEEE Intelligent Systems 2007. An unseen user gets: The mean and the item's bias.
    `--tune` searches: `k`, `distance`, `centred`, `amplification`, `shrinkage`, `damping`, `user_penalty`,
    `item_penalty`.
`ease`
    Source: Steck, WWW 2019. An unseen user gets: The most rated items. `--tune` searches: `ridge`, `rating_power`.
`ca-gf`
    Source: Park, Yoo and Shin, WWW 2025. An unseen user gets: The most rated items. `--tune` searches: `filters`
    and their three powers.
`lightgcn`
    Source: He et al., SIGIR 2020. An unseen user gets: The most rated items. `--tune` searches: `n_layers`,
    `penalty`, `learning_rate`, `epochs`.
`cpa-lgc`
    Source: Park et al., KDD 2023. An unseen user gets: The most rated items. `--tune` searches: The same.

`multi-task` shares its user and item vectors between the product and the MLP, whereas NeuMF has separate ones.
`weight_decay` pulls the weights on the product toward 1, which gives a plain dot product, and the others toward 0.
The learning rate falls by 15% each epoch. The model finds its best number of epochs on a tenth of the training rows
(at most 5,000), and then trains again on all of them.

`tensor` gives each factor one weight for each criterion. Don't cite it as MCRecKit's MCTF, which is a Tucker
decomposition with a full core tensor and no biases. mccf has no Tucker model.

`lightgcn` and `cpa-lgc` train for a fixed number of epochs, at ten times their papers' learning rate of 0.001. For
`cpa-lgc`, a rating is an edge from the middle of its scale up.

`ease` counts every rating as 1, as its paper does, unless `rating_power` is above 0.

`criteria-knn` averages the `manhattan`, `euclidean` or `chebyshev` distance over the items that two users share.
Ties go to the lower id, and repeat ratings are averaged. A user is their own nearest neighbour, so a prediction for
a training pair is close to its rating. For its paper's behaviour, set `centred=false`, `amplification=1`,
`shrinkage=0` and `damping=0`. Two differences remain: neighbours adjust a baseline of user and item biases instead
of the user's mean, and a distance is a mean over the criteria that both rated instead of a sum over all.
"""
