"""The calls behind `import mccf` that run jobs. The command uses them too."""
