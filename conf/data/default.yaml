path: null  # class folders, a manifest or an ImageCLEF folder, or a list of them; null is the drawn demo set
label: label  # the manifest's column to learn
group: auto  # what keeps figures on one side of a split: all that shows a group, or one column, or none
image: null  # the manifest's columns, where they have none of the usual names
caption: null
fulltext: null
encoding: null  # of a manifest that is not Unicode, such as cp1251 or gbk
layout: auto
test_share: 0.2  # held out for testing where the data gives no split
val_share: 0
drawn: 0  # so many drawn examples of each of ten ImageCLEF classes are added to the training figures
