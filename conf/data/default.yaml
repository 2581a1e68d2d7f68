path: null  # class folders, a manifest or an ImageCLEF folder, or a list of them; null is the drawn demo set
label: label  # the manifest's column to learn
layout: auto
test_share: 0.2  # held out for testing where the data gives no split
val_share: 0
