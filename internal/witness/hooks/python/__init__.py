"""The hooks for pytest and unittest, which boot.py loads without a place on sys.path."""
