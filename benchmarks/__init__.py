"""Speed measurements. Run one with `python dev.py bench NAME`, on a quiet machine."""
