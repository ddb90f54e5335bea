"""The flagship: effects and tastes make features, and a head turns them into a probability for each level."""
