"""`Edge2Node`, which predicts links by classifying nodes that represent them."""
