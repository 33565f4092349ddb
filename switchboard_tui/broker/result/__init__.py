"""From the end of a turn to a verdict, a repair, a review and a landing."""
