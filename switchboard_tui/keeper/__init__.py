"""The small process that holds the ptys, so that agents outlive the broker."""
