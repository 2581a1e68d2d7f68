# The paper's own sets: train on 2016's training set and all of 2013, and test on 2016's test set.
# data.path is the folder that holds them.
defaults: [default, _self_]

layout: imageclef2016
