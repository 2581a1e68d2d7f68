# The paper's own sets: train on 2016's training set and all of 2013, and test on 2016's test set.
defaults: [default, _self_]

path: ???  # the folder that holds them
layout: imageclef2016
