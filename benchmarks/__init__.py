"""Time each feature through each interface, beside its peers: python -m benchmarks --help"""
