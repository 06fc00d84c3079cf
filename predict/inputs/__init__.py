"""What there is to predict: photos and clips in folders and lists, and boxes from other tools."""
