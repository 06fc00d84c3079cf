"""What there is to predict: photos in folders and lists, and boxes from other tools."""
