"""What each command returns. `to_dict()` is the JSON; the other reports are views of the same fields."""
