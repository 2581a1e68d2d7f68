defaults: [svm, _self_]

reduce: {kind: nmf, penalty: 0.1}
