"""The model contract and the methods that fill it."""
