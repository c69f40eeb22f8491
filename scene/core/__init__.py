"""What every job needs of Blender: transactions, sampling, versions, units and caches."""
