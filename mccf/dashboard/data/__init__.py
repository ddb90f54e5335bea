"""The Data page: a data set at a glance, the upload form, and changes to kept data sets."""
