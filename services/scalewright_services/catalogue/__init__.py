"""The service without a model: data sets, jobs, collections and tiles."""
