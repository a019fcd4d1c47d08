"""Tables in text, as programs write them and as spreadsheets save them again: for flow files and learning curves."""
